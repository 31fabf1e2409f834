"""How a run scales: with jobs, with rows, and with rows that break limits. Linux only."""

import argparse
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Iterable
from itertools import chain, cycle, islice
from pathlib import Path

import rows

JSON_FIELDS = (Path(__file__).parent / "graders/json_fields.py").read_text()
SLOW_FIRST_ROW = f"""{JSON_FIELDS}
quick = grade
def grade(sample, item):
    if "slow" in item:
        import time
        time.sleep(3)
        return 1
    return quick(sample, item)
"""
UNRULY = """
import functools, os, sys
def grade(sample, item):
    sys.setrecursionlimit(10**6)
    exec(item["code"], globals())
"""
LIMITS = 'time = "20ms"\nmemory = "128 MiB"\ndisk = "1 MiB"\nopen_files = 16'
BREAKS = [
    "while True: pass",
    "kept = [bytes(1 << 20) for _ in range(200)]",
    "open('big', 'wb').write(bytes(2 << 20))",
    "kept = [open(str(n), 'w') for n in range(50)]",
    "f = functools.cache(lambda n: f(n + 1)); f(0)",
    "os._exit(1)",
]


def run(gradebox: str, source: str, lines: Iterable[str], *options: str, limits: str = "") -> str:
    """Describes the run: its time, and the most memory and descriptors that it held."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "grader.py").write_text(source)
        Path(folder, "limits.toml").write_text(limits)
        with open(Path(folder, "rows.jsonl"), "w") as data:
            data.writelines(f"{line}\n" for line in lines)
        command = [gradebox, "run", "grader.py", "rows.jsonl", "--limits", "limits.toml", "--out", "-", *options]
        began, descriptors = time.perf_counter(), 0
        child = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        while not (ended := os.wait4(child.pid, os.WNOHANG))[0]:
            descriptors = max(descriptors, len(os.listdir(f"/proc/{child.pid}/fd")))
            time.sleep(0.02)
        took = time.perf_counter() - began
    _, status, usage = ended
    child.returncode = os.waitstatus_to_exitcode(status)
    return f"{took:.2f} s, {usage.ru_maxrss >> 10} MiB, {descriptors} descriptors, exit status {child.returncode}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gradebox", type=os.path.abspath)
    parser.add_argument("parts", nargs="+", choices=["jobs", "rows", "limits"])
    args = parser.parse_args()
    some = list(rows.make(1000))
    if "jobs" in args.parts:
        for jobs in "121212":
            print(f"{jobs} jobs:", run(args.gradebox, JSON_FIELDS, islice(cycle(some), 150_000), "--jobs", jobs))
    if "rows" in args.parts:
        for first in ([], ['{"item": {"slow": true}}']):
            for count in (100_000, 1_000_000):
                lines = islice(chain(first, cycle(some)), count)
                print(f"{count:,} rows, {len(first)} slow:", run(args.gradebox, SLOW_FIRST_ROW, lines))
    if "limits" in args.parts:
        for count in (600, 3000):
            lines = islice(cycle(json.dumps({"item": {"code": code}}) for code in BREAKS), count)
            print(f"{count:,} rows that break limits:", run(args.gradebox, UNRULY, lines, limits=LIMITS))


if __name__ == "__main__":
    main()
