"""Times a row through the Python package beside the command line, and checks that the scores agree.

Run it with a Python in which the wheel is installed. Each figure is the best of several rounds.
"""

import argparse
import asyncio
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import rows
from gradebox import Grader, Result

Scores = list[float | None]


def time_command(command: list[str], lines: list[str]) -> tuple[float, Scores]:
    with tempfile.NamedTemporaryFile("w", suffix=".jsonl") as data, tempfile.TemporaryFile() as results:
        print(*lines, sep="\n", file=data, flush=True)
        began = time.perf_counter()
        subprocess.run([*command, data.name, "--out", "-"], stdout=results, stderr=subprocess.DEVNULL, check=True)
        took = time.perf_counter() - began
        results.seek(0)
        return took, [json.loads(line)["score"] for line in results]


def time_call(call: Callable[[], list[Result]], expected: Scores) -> float:
    began = time.perf_counter()
    scores = [result.score for result in call()]
    took = time.perf_counter() - began
    if scores != expected:
        sys.exit("the scores differ from those of the command line")
    return took / len(scores)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gradebox", nargs="?", default=str(Path(sys.executable).with_name("gradebox")))
    parser.add_argument("--grader", type=Path, default=Path(__file__).parent / "graders/json_fields.py")
    parser.add_argument("--rows", type=int, default=30_000)
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    grader, lines = Grader(args.grader), list(rows.make(args.rows))
    data, cores = [json.loads(line) for line in lines], os.cpu_count() or 1

    def measure(jobs: int, calls: dict[str, Callable[[], list[Result]]]) -> None:
        command = [args.gradebox, "run", "--jobs", str(jobs), str(args.grader)]
        rounds = []
        for _ in range(args.rounds):
            # The command's start-up is left out: a run of a tenth of the rows has the same.
            few = len(lines) // 10
            short, (long, expected) = time_command(command, lines[:few])[0], time_command(command, lines)
            rounds.append([short, long, *(time_call(call, expected) for call in calls.values())])
        short, long, *best = map(min, zip(*rounds, strict=True))
        base = (long - short) / (len(lines) - few)
        for name, each in zip(["gradebox run", *calls], [base, *best], strict=True):
            print(f"| `{name}` | {jobs} | {each * 1e6:.1f} | {each / base:.2f}x | {base / each:.0%} |", flush=True)

    print("| Interface | Jobs | Each row, µs | Cost beside the command | Rate |\n|---|---:|---:|---:|---:|")
    measure(
        1, {"grade": lambda: [grader.grade(row) for row in data], "grade_many": lambda: grader.grade_many(data, jobs=1)}
    )
    measure(
        cores,
        {"grade_many": lambda: grader.grade_many(data), "agrade_many": lambda: asyncio.run(grader.agrade_many(data))},
    )


if __name__ == "__main__":
    main()
