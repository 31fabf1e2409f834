"""Pure interpretation. Run as a script, or as a grader on any one row, it prints the milliseconds of each part."""

import difflib
import json
import re
import statistics
import time
from collections import Counter
from collections.abc import Callable


def calls(depth: int = 20) -> int:
    return calls(depth - 1) + calls(depth - 1) if depth else 1


def sieve() -> object:
    composite = [False] * 1_000_000
    for prime in range(2, 1000):
        for multiple in range(prime * prime, len(composite), prime):
            composite[multiple] = True
    return composite


def text() -> object:
    words = " ".join(f"w{n * n % 1009}" for n in range(200_000))
    return Counter(re.findall(r"\w+", words)), json.loads(json.dumps(words.split()))


def matching() -> object:
    return difflib.SequenceMatcher(None, "grade the rows " * 60, "rate those rows " * 60, autojunk=False).ratio()


def milliseconds(part: Callable[[], object]) -> float:
    began = time.process_time()
    part()
    return (time.process_time() - began) * 1e3


def grade(sample: object, item: object) -> float:
    best = {part.__name__: min(milliseconds(part) for _ in range(3)) for part in (calls, sieve, text, matching)}
    print({name: round(took) for name, took in best.items()})
    return statistics.geometric_mean(best.values())


if __name__ == "__main__":
    print(grade({}, {}))
