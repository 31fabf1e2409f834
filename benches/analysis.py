"""Times `calibrate` and `compare` on 1,000,000 rows beside pandas reading one file, and the report on 100,000.

    python benches/analysis.py target/release/gradebox [ROWS]

Needs pandas, scikit-learn, SciPy, Playwright and Chromium. With pyarrow, pandas' other reader is timed too. The answers
are checked against scikit-learn and SciPy.
"""

import json
import math
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from pathlib import Path

GRADER = {
    "type": "text_similarity",
    "name": "similar",
    "input": "{{ sample.output_text }}",
    "reference": "{{ item.reference }}",
    "evaluation_metric": "fuzzy_match",
    "pass_threshold": 0.8,
}
WORDS = [f"{a}{b}{c}" for a in "bdfgklmnprst" for b in "aeiou" for c in ("n", "ly", "ster", "ck")]
REPORT_ROWS = 100_000


def make_rows(count: int, slips: float) -> Iterator[str]:
    """Rows whose outputs have a share of `slips` of their words wrong, and more if labelled fail."""
    cases, outputs = random.Random(0), random.Random(str(slips))
    for number in range(count):
        reference, label = cases.choices(WORDS, k=10), cases.random() < 0.6
        output = [word if outputs.random() > slips * (2 - label) else outputs.choice(WORDS) for word in reference]
        texts = {"reference": " ".join(reference), "output": " ".join(output)}
        yield json.dumps({"id": f"case-{number}", "topic": f"topic-{number % 12}", "label": label} | texts) + "\n"


def grade(binary: str, name: str, count: int, slips: float) -> None:
    with open("rows.jsonl", "w") as rows:
        rows.writelines(make_rows(count, slips))
    command = [binary, "run", "grader.json", "rows.jsonl", "--out", name, "--keep", "label", "--keep", "topic"]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def measure(name: str, command: list[str]) -> str:
    """Prints what a command took, and gives its output."""
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"{name} failed")
    wall, cpu = time.perf_counter() - started, usage.ru_utime + usage.ru_stime
    print(f"{name:<36}{wall:7.2f} s{cpu:7.2f} s of CPU{usage.ru_maxrss / 1024:7.0f} MiB", flush=True)
    return output


def check(calibration: str, comparison: str) -> None:
    from scipy.stats import ttest_rel
    from sklearn.metrics import cohen_kappa_score, roc_auc_score

    def read(name: str) -> list[tuple[float, bool]]:
        with open(name) as lines:
            return [(result["score"], result["fields"]["label"]) for result in map(json.loads, lines)]

    (before, labels), (after, _) = (zip(*read(name), strict=True) for name in ("a.jsonl", "b.jsonl"))
    fit, interval = json.loads(calibration), json.loads(comparison)["overall"]["mean"]["interval"]
    pairs = [
        (fit["auc"], roc_auc_score(labels, before)),
        (fit["best"]["kappa"], cohen_kappa_score(labels, [score >= fit["best"]["threshold"] for score in before])),
        *zip(interval, ttest_rel(after, before).confidence_interval(), strict=True),
    ]
    if not all(math.isclose(ours, theirs, rel_tol=1e-9) for ours, theirs in pairs):
        sys.exit(f"gradebox differs from scikit-learn or SciPy: {pairs}")
    print("AUC, kappa and the interval agree with scikit-learn and SciPy")


def time_page(path: Path) -> None:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
        launch = {"executable_path": shutil.which("chromium"), "chromium_sandbox": os.geteuid() != 0}
        page = playwright.chromium.launch(args=flags, **launch).new_page(offline=True)
        steps: dict[str, Callable[[], object]] = {
            f"open the {path.stat().st_size / 1e6:.0f} MB page": lambda: page.goto(path.as_uri()),
            "search every row": lambda: page.fill("#search", "case-9999"),
            "search again": lambda: page.fill("#search", "ster"),
            "sort by score": lambda: page.click("th button"),
        }
        for name, step in steps.items():
            started = time.perf_counter()
            step()
            page.wait_for_function("() => document.getElementById('rows').ariaBusy === 'false'")
            print(f"{name:<36}{time.perf_counter() - started:7.2f} s")


def main(binary: str, count: int) -> None:
    Path("grader.json").write_text(json.dumps(GRADER))
    for name, rows, slips in [("a.jsonl", count, 0.2), ("b.jsonl", count, 0.21), ("c.jsonl", REPORT_ROWS, 0.2)]:
        grade(binary, name, rows, slips)
    print(f"{count:,} rows, {Path('a.jsonl').stat().st_size / 1e6:.0f} MB a file")
    calibration = measure("calibrate", [binary, "calibrate", "a.jsonl", "--label", "label", "--by", "topic", "--json"])
    comparison = measure("compare, two files", [binary, "compare", "a.jsonl", "b.jsonl", "--by", "topic", "--json"])
    for engine in ["ujson", "pyarrow"] if find_spec("pyarrow") else ["ujson"]:
        code = f"import pandas; pandas.read_json('a.jsonl', lines=True, engine='{engine}')"
        measure(f"pandas.read_json, {engine}, one file", [sys.executable, "-c", code])
    measure(f"report, {REPORT_ROWS:,} rows", [binary, "report", "c.jsonl"])
    time_page(Path("c.html").resolve())
    # Last, since a child's peak memory starts from its parent's.
    check(calibration, comparison)


if __name__ == "__main__":
    gradebox = str(Path(sys.argv[1]).resolve())
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        main(gradebox, int(sys.argv[2]) if sys.argv[2:] else 1_000_000)
