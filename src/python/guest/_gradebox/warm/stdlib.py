"""The standard library's most used modules, and gradebox's own. Every layer starts from this one."""

import ast
import collections
import contextlib
import csv
import dataclasses
import datetime
import decimal
import difflib
import fractions
import io
import json
import re
import statistics
import sys
from importlib import import_module

from _gradebox import entry, preload, replies, script

_IMPORTED = """
    __future__ array base64 bisect cmath copy encodings.ascii encodings.latin_1 encodings.utf_8_sig enum functools
    hashlib heapq html itertools logging math operator pathlib random string textwrap time typing unicodedata
    _gradebox.host
"""

for _name in _IMPORTED.split():
    import_module(_name)
for _name in ("prepare", "run_body", "grade"):
    entry.find(f"_gradebox.script:{_name}")
for _name, _fd in (("stdout", 1), ("stderr", 2)):
    # Unbuffered, since what a grader printed must reach its logs even if it is stopped.
    _raw = io.FileIO(_fd, "w", closefd=False)
    _stream = io.TextIOWrapper(_raw, "utf-8", "backslashreplace", write_through=True)
    setattr(sys, _name, _stream)
    setattr(sys, f"__{_name}__", _stream)


@dataclasses.dataclass
class _Answer:
    text: str


def exercise() -> None:
    text = 'The answer is {"total": 12.5, "items": ["a", "b"]} on 2024-03-05.'
    for _ in range(8):
        found = json.loads(re.findall(r"\{.*\}", text)[0])
        json.dumps(found, sort_keys=True)
        re.search(r"\d+", text), re.match(r"\w+", text), re.fullmatch(r".*", text, re.DOTALL)
        re.sub(r"\s+", " ", text), re.split(r"\W", text)
        with contextlib.suppress(ValueError):
            json.loads(text)
        collections.Counter(text.split()).most_common(2)
        (collections.Counter(text) & collections.Counter("answer")).total()
        difflib.SequenceMatcher(None, text, text.lower()).ratio()
        for result in (0.5, 1, True, {"score": 1, "reason": "right"}):
            script._grade = lambda sample, item, result=result: result  # type: ignore[misc]
            entry.enter(("_gradebox.script:grade", {}, {}))
    list(csv.DictReader(io.StringIO("a,b\n1,2\n")))
    datetime.datetime.strptime("2024-03-05", "%Y-%m-%d").strftime("%B %d")
    fractions.Fraction("3/4") + fractions.Fraction(decimal.Decimal("0.25"))
    statistics.mean([1, 2.5]), statistics.stdev([1, 2, 4]), dataclasses.asdict(_Answer(text))
    ast.literal_eval("[1, {'a': 2}]")
    preload.preload(ast.parse("import re\ndef grade(sample, item):\n    re.search('a', sample, re.I)"), "/grader/a.py")
    script._find_grade({"grade": lambda sample, item: 0})
    try:
        found["missing"]
    except KeyError as error:
        replies.failure(error.with_traceback(None))
    try:
        exec(compile("def f(x):\n    return x.missing + 1\nf(1)", __file__.replace("/opt/", "/opt/./"), "exec"), {})
    except AttributeError as error:
        replies.failure(error)
