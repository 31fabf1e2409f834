"""Python's own 64-bit sizes."""

import bisect
import collections
import csv
import functools
import io
import itertools
import random
import re
import sys

OUTPUTS = r"""
sys.maxsize, min(sys.maxsize, 5 * 10**9), -sys.maxsize - 1
"a b c".split(None, sys.maxsize), "a,b".rsplit(",", sys.maxsize), b"aa".replace(b"a", b"b", sys.maxsize)
list(itertools.islice("abc", 1, sys.maxsize)), list(itertools.islice("abc", 10**12))
csv.field_size_limit(sys.maxsize); len(next(csv.reader(["x" * 200_000]))[0])
re.sub("a", "b", "aa", count=sys.maxsize), re.compile("b").search("ab", 0, sys.maxsize).span()
list(collections.deque("ab", maxlen=sys.maxsize)), functools.lru_cache(sys.maxsize)(abs)(-1)
io.StringIO("text").read(sys.maxsize), "abc".find("c", 0, sys.maxsize), [1, 2][:sys.maxsize]
import bz2, gzip, lzma; [it.open(io.BytesIO(it.compress(b"text"))).read() for it in (bz2, gzip, lzma)]
items = [1]; items.insert(sys.maxsize, 2); items
next(itertools.count(sys.maxsize)), next(enumerate("a", sys.maxsize)), next(iter(range(sys.maxsize)))
r = random.Random(3); r.sample(range(10**15), 3), r.choice(range(5, 10**12, 7)), r.choices(range(10**11), k=2)
r = random.Random(4); r.randint(0, sys.maxsize), r.randint(1, 1e6), r.randrange(1e3), r.sample("abcdef", 2)
random.randint(1, 2.5)
random.choice(range(0))
bisect.bisect_left(range(10**18), 10**30, key=lambda n: n * n), bisect.bisect(range(0, 10**12, 5), 10**11)
bisect.bisect_left([1, 2, 2, 3], 2), bisect.bisect_right(range(9), 20, 1, 4), bisect.bisect([3, 2], -2, key=int.__neg__)
""".strip().splitlines()
REFUSED = ["len(range(10**10))", "import array; array.array('l', [2**40])[0]"]


def grade(sample, item):
    *statements, last = sample["output_text"].split("; ")
    scope = dict(globals())
    exec("\n".join(statements), scope)
    return {"score": 1, "reason": repr(eval(last, scope))}
