"""`code_exec` on one core, beside the usual ways of running a model's code.

    python benches/code_exec.py target/release/gradebox --humaneval HumanEval.jsonl.gz --contest programs.jsonl

HumanEval's canonical solutions are also run by `check_correctness` from the `human-eval` package. Contest rows
have `completion`, `inputs` and `outputs`, and are also run by one native `python` process for each test. Neither
peer is a sandbox, so give only code that you trust. Times for gradebox are of the whole command, start included.
"""

import argparse
import gzip
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

Row = dict[str, Any]
TIMEOUT = 5


def timed(work: Callable[[], list[float]]) -> tuple[list[float], float, float]:
    """The scores, the wall time and the CPU time, child processes included."""

    def cpu() -> float:
        return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    wall, used = time.perf_counter(), cpu()
    return work(), time.perf_counter() - wall, cpu() - used


def human_eval(row: Row) -> float:
    from human_eval.execution import check_correctness

    return float(check_correctness(row, row["completion"], TIMEOUT)["passed"])


def native(row: Row) -> float:
    def lines(text: str) -> list[str]:
        return [line.rstrip() for line in text.rstrip().splitlines()]

    passed = 0
    Path("main.py").write_text(row["completion"])
    for given, expected in zip(row["inputs"], row["outputs"], strict=True):
        try:
            done = subprocess.run(
                [sys.executable, "main.py"], input=given, capture_output=True, text=True, timeout=TIMEOUT
            )
        except subprocess.TimeoutExpired:
            continue
        passed += done.returncode == 0 and lines(done.stdout) == lines(expected)
    return passed / len(row["inputs"])


def compare(name: str, binary: Path, keys: Row, rows: list[Row], peer: Callable[[Row], float]) -> None:
    Path("grader.json").write_text(json.dumps({"type": "code_exec", "timeout": TIMEOUT, **keys}))
    Path("rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))

    def gradebox() -> list[float]:
        command = [str(binary), "run", "grader.json", "rows.jsonl", "--out", "-", "--jobs", "1"]
        results = subprocess.run(command, capture_output=True, check=True).stdout
        return [json.loads(line)["score"] for line in results.splitlines()]

    # The first run may have to warm the interpreter.
    gradebox()
    ours, our_wall, our_cpu = timed(gradebox)
    theirs, their_wall, their_cpu = timed(lambda: [peer(row) for row in rows])
    agreed = sum(a == b for a, b in zip(ours, theirs, strict=True))
    print(f"{name}: {len(rows)} rows, {agreed} with the same score")
    for clock, mine, other in (("wall", our_wall, their_wall), ("CPU", our_cpu, their_cpu)):
        print(f"  {clock:4}  gradebox {mine:.2f} s, {peer.__name__} {other:.2f} s, {other / mine:.1f}x")


def read(path: Path | None, every: int) -> list[Row]:
    if not path:
        return []
    with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
        return [json.loads(line) for line in file][::every]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("gradebox", type=Path)
    parser.add_argument("--humaneval", type=Path)
    parser.add_argument("--contest", type=Path)
    parser.add_argument("--every", type=int, default=1, help="take only every Nth row")
    args = parser.parse_args()
    binary, tasks, programs = args.gradebox.resolve(), read(args.humaneval, args.every), read(args.contest, args.every)
    if sys.platform == "linux":
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        if tasks:
            keys = {"tests_field": "test", "entry_point_field": "entry_point", "prompt_field": "prompt"}
            rows = [{**task, "completion": task["canonical_solution"]} for task in tasks]
            compare("HumanEval", binary, keys, rows, human_eval)
        if programs:
            compare("contest", binary, {"test_inputs_field": "inputs", "expected_field": "outputs"}, programs, native)


if __name__ == "__main__":
    main()
