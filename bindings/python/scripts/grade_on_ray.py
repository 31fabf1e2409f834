"""Grades rows on a local Ray cluster of two workers, then again while one is killed, and compares the scores with
those of `gradebox run`. It needs `ray[data]`."""

import argparse
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

# Ray reads these on import. The second keeps it to the loopback address on any system.
os.environ.update(RAY_USAGE_STATS_ENABLED="0", RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0")

import psutil
import ray
from gradebox.ray import grade_dataset

# The score is random, so it shows that a row is seeded alike on every worker.
GRADER = """
import random
def grade(sample, item):
    return (int(sample["output_text"]) == item["answer"]) + random.random() / 4
"""


def start_cluster(folder: Path) -> None:
    # Even with reporting off, Ray asks the clouds' metadata servers where it is, unless this file is in its home.
    (folder / "ray_bootstrap_config.yaml").write_text("provider: {type: local}")
    for caches in (".cache", "Library"):
        (folder / caches).symlink_to(Path.home() / caches)
    os.environ["HOME"] = str(folder)
    # With a count of TPUs given, it asks nothing about those either.
    ray.init("local", num_cpus=3, resources={"TPU": 0}, include_dashboard=False)
    ray.data.DataContext.get_current().enable_progress_bars = False


def grading_workers() -> list[psutil.Process]:
    children = psutil.Process().children(recursive=True)
    alive = [child for child in children if child.is_running() and child.status() != psutil.STATUS_ZOMBIE]
    return [child for child in alive if "_Grading" in " ".join(child.cmdline())]


def scores_on_ray(grader: Path, lines: list[str], *, kill: bool) -> dict[int, float | None]:
    began = time.perf_counter()
    dataset = ray.data.from_items([{"text": line} for line in lines], override_num_blocks=50)
    graded = grade_dataset(dataset, grader, json_column="text", actors=2)
    scores: dict[int, float | None] = {}
    count = 0
    for batch in graded.iter_batches(batch_size=None, batch_format="pyarrow", prefetch_batches=0):
        count += len(batch)
        scores.update((json.loads(row["text"])["id"], row["grade_score"]) for row in batch.to_pylist())
        if kill:
            workers = grading_workers()
            workers[0].send_signal(signal.SIGKILL)
            print(f"Killed one of {len(workers)} workers after {count:,} rows")
            kill = False
    if count != len(lines):
        sys.exit(f"Ray gave {count:,} results for {len(lines):,} rows")
    print(f"Ray graded {count:,} rows in {time.perf_counter() - began:.1f} s")
    return scores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    rows = range(parser.parse_args().rows)
    lines = [json.dumps({"id": n, "answer": n % 3, "output": str(n % 5) if n % 1000 else "no idea"}) for n in rows]
    with tempfile.TemporaryDirectory() as folder:
        grader = Path(folder, "grader.py")
        grader.write_text(GRADER)
        command = [sys.executable, "-m", "gradebox", "run", str(grader), "-", "--out", "-"]
        done = subprocess.run(command, input="\n".join(lines), stdout=subprocess.PIPE, text=True, check=False)
        expected = {result["id"]: result["score"] for result in map(json.loads, done.stdout.splitlines())}
        start_cluster(Path(folder))
        try:
            for kill in (False, True):
                if scores_on_ray(grader, lines, kill=kill) != expected:
                    sys.exit("The scores differ from those of `gradebox run`")
                print("The scores are those of `gradebox run`")
        finally:
            ray.shutdown()


if __name__ == "__main__":
    main()
