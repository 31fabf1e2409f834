"""CPU time per pair of each text metric, beside the Python library that defines it.

    NLTK_DATA=FOLDER python benches/metrics.py target/release/gradebox

Needs rapidfuzz, nltk and rouge-score. FOLDER is the `nltk_data` folder in gradebox's cache. The texts are
WordNet's definitions. A whole row includes reading and writing; the metric alone is that less a `string_check` row.
"""

import json
import random
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from nltk.data import find

sys.path.insert(0, str(Path(__file__).parents[1] / "tests/fixtures/similarity"))
from oracle import METRICS

# Words in a text, pairs, and how often gradebox repeats them to be measurable.
SIZES = [(20, 500, 100), (10_000, 1, 40)]

Pair = tuple[str, str]


def make_pairs(size: int, count: int) -> list[Pair]:
    """References, each with a candidate in which three words in ten are replaced."""
    rng = random.Random(0)
    lines = Path(find("corpora/wordnet/data.verb")).read_text().splitlines()
    words = " ".join(line.partition("| ")[2].strip().capitalize() + "." for line in lines if "|" in line).split()
    references = [words[start : start + size] for start in rng.sample(range(len(words) - size), count)]
    return [
        (" ".join(word if rng.random() < 0.7 else rng.choice(words) for word in reference), " ".join(reference))
        for reference in references
    ]


def run(binary: str, config: dict[str, str], pairs: list[Pair]) -> tuple[float, list[float]]:
    """gradebox's CPU seconds, and its scores."""
    templates = {"input": "{{ item.a }}", "reference": "{{ item.b }}"}
    rows = "".join(json.dumps({"a": a, "b": b}) + "\n" for a, b in pairs)
    with tempfile.TemporaryDirectory() as folder:
        grader = Path(folder, "grader.json")
        grader.write_text(json.dumps(config | templates))
        command = [binary, "run", str(grader), "-", "--out", "-", "--jobs", "1"]
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        results = subprocess.run(command, input=rows, text=True, capture_output=True, check=True).stdout
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return seconds, [json.loads(line)["score"] for line in results.splitlines()]


def per_row(binary: str, config: dict[str, str], pairs: list[Pair]) -> tuple[float, list[float]]:
    start_up, _ = run(binary, config, [("a", "b")])
    seconds, scores = run(binary, config, pairs)
    return (seconds - start_up) / len(pairs), scores


def main(binary: str) -> None:
    print("| Words | Metric | Whole row (µs) | Metric alone (µs) | Library (µs) | Ratio |\n" + "|---" * 6 + "|")
    for size, count, repeats in SIZES:
        pairs = make_pairs(size, count)
        overhead, _ = per_row(binary, {"type": "string_check", "operation": "eq"}, pairs * repeats)
        for metric, library in METRICS.items():
            library("load the", "data")
            began = time.process_time()
            expected = [library(*pair) for pair in pairs]
            theirs = (time.process_time() - began) / count
            row, scores = per_row(binary, {"type": "text_similarity", "evaluation_metric": metric}, pairs * repeats)
            if scores[:count] != expected:
                sys.exit(f"{metric} differs from its library")
            times = " | ".join(f"{seconds * 1e6:.1f}" for seconds in (row, row - overhead, theirs))
            print(f"| {size} | {metric} | {times} | {theirs / (row - overhead):.1f} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
