"""Times Python graders for each row on one core, beside the peers, and checks that the scores agree."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import peers
import rows

HERE = Path(__file__).parent


def run(gradebox: str, grader: Path, count: int) -> tuple[float, list[float]]:
    with tempfile.NamedTemporaryFile("w", suffix=".jsonl") as data:
        print(*rows.make(count), sep="\n", file=data, flush=True)
        command = [gradebox, "run", str(grader), data.name, "--jobs", "1", "--out", "-"]
        with tempfile.TemporaryFile() as results:
            began = time.perf_counter()
            subprocess.run(command, stdout=results, stderr=subprocess.DEVNULL, check=True)
            took = time.perf_counter() - began
            results.seek(0)
            return took, [json.loads(line)["score"] for line in results]


def time_gradebox(gradebox: str, grader: Path) -> tuple[float, float, list[float]]:
    """The seconds of a one-row run, the seconds for each further row over about two seconds, and the scores."""
    one_row = min(run(gradebox, grader, 1)[0] for _ in range(4))
    count = 200
    while True:
        took, scores = run(gradebox, grader, count)
        if took - one_row > 1.5:
            return one_row, (took - one_row) / (count - 1), scores
        count = int(count * min(10, 2.5 / max(took - one_row, 0.01)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gradebox")
    parser.add_argument("graders", nargs="*", type=Path, default=sorted((HERE / "graders").rglob("*.py")))
    parser.add_argument("--peer", action="append", metavar="NAME[=PYTHON]", help="fork (default), bwrap, eryx or monty")
    args = parser.parse_args()
    chosen = {name: python or sys.executable for name, _, python in (it.partition("=") for it in args.peer or ["fork"])}
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})

    print("| Grader | One-row run, ms | Each row, µs |", " | ".join(f"{peer}, µs" for peer in chosen), "|")
    print("|---" + "|---:" * (len(chosen) + 2) + "|")
    for grader in args.graders:
        one_row, each, scores = time_gradebox(args.gradebox, grader)
        cells = [grader.stem, f"{one_row * 1e3:.0f}", f"{each * 1e6:,.0f}"]
        for peer, python in chosen.items():
            source = grader.read_text() if grader.suffix == ".py" else None
            theirs = source and peers.measure(peer, source, list(rows.make(1000)), scores, python)
            cells.append(f"{theirs * 1e6:,.0f} ({theirs / each:.1f}x)" if theirs else "cannot run it")
        print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
