"""Other ways to keep rows apart. Each takes a grader's source and gives a function from a row's line to its score.

As a script, `peers.py PEER GRADER` prints the seconds for each row and the scores, as JSON.
"""

import gc
import json
import os
import struct
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import rows

Score = Callable[[str], float]

# The same work that gradebox does around `grade`.
_DRIVER = """
import json
def score_line(line):
    row = json.loads(line)
    sample = row["sample"]
    sample["output_json"] = json.loads(sample["output_text"])
    return float(grade(sample, row["item"]))
"""


def fork(source: str) -> Score:
    """A native interpreter, warmed on real rows and forked for each one. It is no sandbox."""
    module: dict[str, Any] = {}
    exec(source + _DRIVER, module)
    for line in rows.make(50):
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


def bwrap(source: str) -> Score:
    """A new native interpreter in bubblewrap."""
    command = ["bwrap", "--unshare-all", "--ro-bind", "/", "/", sys.executable, "-c"]
    command.append(f"{source}{_DRIVER}print(score_line(input()))")
    return lambda line: float(subprocess.check_output(command, input=line.encode()))


def eryx(source: str) -> Score:
    """CPython in wasmtime, from a snapshot that holds the grader."""
    from eryx import SandboxFactory

    factory = SandboxFactory(imports=["json", "re"], setup_code=source + _DRIVER)
    return lambda line: float(factory.create_sandbox().execute(f"print(score_line({line!r}))").stdout)


def monty(source: str) -> Score:
    """An interpreter in Rust for a subset of Python, with no packages."""
    from pydantic_monty import Monty

    pool = Monty().__enter__()

    def score(line: str) -> float:
        with pool.checkout() as fresh:
            return float(fresh.feed_run(f"{source}{_DRIVER}score_line(line)", inputs={"line": line}))

    return score


PEERS = {peer.__name__: peer for peer in (fork, bwrap, eryx, monty)}


def main(peer: str, grader: str) -> None:
    score = PEERS[peer](Path(grader).read_text())
    lines = list(rows.make(5000))
    score(lines[0])
    scores: list[float] = []
    began = time.perf_counter()
    while len(scores) < len(lines) and time.perf_counter() - began < 1:
        scores.append(score(lines[len(scores)]))
    print(json.dumps([(time.perf_counter() - began) / len(scores), scores]))


if __name__ == "__main__":
    main(*sys.argv[1:])
