"""Other ways to grade. Each takes a grader's source and some rows, and gives a function from a row's line to its score.

`measure` runs one in a process of its own, so that no other's imports slow its forks.
"""

import gc
import json
import math
import os
import struct
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

Score = Callable[[str], float]

# The same work that gradebox does around `grade`.
_DRIVER = """
import json
def score_line(line):
    row = json.loads(line)
    sample = row["sample"]
    try:
        sample["output_json"] = json.loads(sample["output_text"])
    except ValueError:
        pass
    return float(grade(sample, row["item"]))
"""


def loop(source: str, _: list[str]) -> Score:
    """A plain native loop that reads a row and writes a score, for graders that need no sandbox."""
    module: dict[str, Any] = {}
    exec(source, module)

    def score(line: str) -> float:
        row = json.loads(line)
        result = float(module["grade"](row["sample"], row["item"]))
        json.dumps({"score": result})
        return result

    return score


def fork(source: str, lines: list[str]) -> Score:
    """A native interpreter, warmed on real rows and forked for each one. It is no sandbox."""
    module: dict[str, Any] = {}
    exec(source + _DRIVER, module)
    for line in lines[:50]:
        module["score_line"](line)
    gc.freeze()
    reader, writer = os.pipe()

    def score(line: str) -> float:
        child = os.fork()
        if child == 0:
            os.write(writer, struct.pack("d", module["score_line"](line)))
            os._exit(0)
        if os.waitpid(child, 0)[1]:
            raise RuntimeError("the grader failed")
        return float(struct.unpack("d", os.read(reader, 8))[0])

    return score


def bwrap(source: str, _: list[str]) -> Score:
    """A new native interpreter in bubblewrap."""
    command = ["bwrap", "--unshare-all", "--ro-bind", "/", "/", sys.executable, "-c"]
    command.append(f"{source}{_DRIVER}print(score_line(input()))")
    return lambda line: float(subprocess.check_output(command, input=line.encode()))


def eryx(source: str, _: list[str]) -> Score:
    """CPython in wasmtime, from a snapshot that holds the grader."""
    from eryx import SandboxFactory

    factory = SandboxFactory(imports=["json", "re"], setup_code=source + _DRIVER)
    return lambda line: float(factory.create_sandbox().execute(f"print(score_line({line!r}))").stdout)


def monty(source: str, _: list[str]) -> Score:
    """An interpreter in Rust for a subset of Python, with no packages."""
    from pydantic_monty import Monty

    pool = Monty().__enter__()

    def score(line: str) -> float:
        with pool.checkout() as fresh:
            return float(fresh.feed_run(f"{source}{_DRIVER}score_line(line)", inputs={"line": line}))

    return score


PEERS = {peer.__name__: peer for peer in (loop, fork, bwrap, eryx, monty)}


def measure(peer: str, source: str, lines: list[str], ours: list[float], python: str = sys.executable) -> float | None:
    """The seconds for each row, unless the peer cannot run this grader. Its scores must be `ours`."""
    task = json.dumps([peer, source, lines]).encode()
    done = subprocess.run([python, __file__], input=task, capture_output=True, check=False)
    if done.returncode:
        return None
    seconds, theirs = json.loads(done.stdout)
    if not all(math.isclose(a, b, abs_tol=1e-9) for a, b in zip(ours, theirs, strict=False)):
        sys.exit(f"the scores differ from those of {peer} for this grader:\n{source}")
    return float(seconds)


def _main() -> None:
    peer, source, lines = json.load(sys.stdin)
    score = PEERS[peer](source, lines)
    score(lines[0])
    scores: list[float] = []
    began = time.perf_counter()
    while time.perf_counter() - began < 1:
        scores.append(score(lines[len(scores) % len(lines)]))
    print(json.dumps([(time.perf_counter() - began) / len(scores), scores[: len(lines)]]))


if __name__ == "__main__":
    _main()
