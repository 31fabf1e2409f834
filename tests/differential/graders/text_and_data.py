"""Parts of the standard library that lean on C, the platform or data files."""

import base64
import calendar
import csv
import ctypes
import datetime
import decimal
import difflib
import hashlib
import hmac
import io
import json
import math
import pathlib
import pickle
import random
import re
import sqlite3
import statistics
import struct
import tempfile
import unicodedata
import uuid
import zipfile
import zlib
import zoneinfo
from xml.etree import ElementTree

OUTPUTS = r"""
json.loads("[1e400, 12345678901234567890, -0.0]"), json.dumps({"é": 0.1 + 0.2}), round(2.675, 2), f"{1e22:,.0f}"
decimal.Decimal("2.665").quantize(decimal.Decimal("0.01"), decimal.ROUND_HALF_UP), decimal.Decimal(2).sqrt()
math.comb(70, 35), math.isqrt(10**30), math.ldexp(1, 40), math.fsum([0.1] * 10), math.prod([2**20] * 3), sum([2**31] * 3)
statistics.median([1, 2]), statistics.stdev([1, 2, 4]), statistics.mode("abb"), statistics.quantiles(range(9))
r = random.Random("seed"); r.random(), r.getrandbits(70), r.choices("abc", [1, 2, 3], k=3), round(r.gauss(0, 1), 12)
unicodedata.normalize("NFKD", "ﬁé½"), "Straße".casefold(), re.findall(r"\w+", "東京 naïve ٣"), "é".encode("cp1252")
difflib.get_close_matches("colour", ["color", "cool"]), list(csv.reader(['a,"b,""c"" d"'])), base64.b85encode(b"text")
datetime.datetime(2050, 7, 1, tzinfo=zoneinfo.ZoneInfo("Europe/Oslo")).timestamp(), calendar.timegm((2200, 1, 1, 0, 0, 0))
datetime.datetime.fromtimestamp(2**33, datetime.UTC).isoformat(), datetime.timedelta(milliseconds=2**40).days
hashlib.md5(b"a").hexdigest(), hmac.digest(b"k", b"m", "sha256").hex(), zlib.crc32(b"a"), uuid.uuid5(uuid.NAMESPACE_DNS, "a")
struct.pack("<qL", -2**40, 2**32 - 1), pickle.loads(pickle.dumps(2**40)), int.from_bytes(b"\xff" * 8), (1 << 63).bit_length()
sqlite3.connect(":memory:").execute("select ? * 2, json_extract('[7]', '$[0]'), round(2.5)", [2**40]).fetchall()
ElementTree.fromstring("<a><b c='1'/></a>").find("b[@c]").attrib
path = pathlib.Path(tempfile.mkdtemp(), "a.zip"); z = zipfile.ZipFile(path, "w", 8); z.writestr("a", "b"); z.close(); zipfile.ZipFile(path).read("a")
ctypes.c_int32(2**31).value, ctypes.c_int64(2**40).value, ctypes.c_uint8(-1).value
int("1" * 5000)
""".strip().splitlines()


def grade(sample, item):
    *statements, last = sample["output_text"].split("; ")
    scope = dict(globals())
    exec("\n".join(statements), scope)
    return {"score": 1, "reason": repr(eval(last, scope))}
