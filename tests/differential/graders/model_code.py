"""Runs a model's function in the grader's own scope, as many published graders do."""

import contextlib
import os
import sys

sys.setrecursionlimit(12_000)

OUTPUTS = [
    "def total(n): return n * (n + 1) // 2",
    "def total(n): return n * n",
    "import functools\n@functools.cache\ndef total(n): return n and n + total(n - 1)",
    "def total(n): return n + total(n - 1)",
    "def total(n):\n    import numpy\n    print(n)\n    return (numpy.arange(n + 1) * 10**6).sum() // 10**6",
    "def total(n):\n    import sys\n    return min(sys.maxsize, 10**9 * sum(range(n + 1))) // 10**9",
    "def total(n): return " + "(" * 190 + "sum(range(n + 1))" + ")" * 190,
    "def total(n): return " + "(" * 300 + "n" + ")" * 300,
    "def total(n): return n.triangle",
    "def total(n) return n",
]
REFUSED = ["import sre_parse\ndef total(n): return 0"]


def grade(sample, item):
    try:
        with open(os.devnull, "w") as sink, contextlib.redirect_stdout(sink):
            exec(sample["output_text"], globals())
            exec("found = total(3000)")
        return locals()["found"] == 4_501_500
    except RecursionError:
        return -1
    except Exception as error:
        return {"score": 0, "reason": type(error).__name__}
