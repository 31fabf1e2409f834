"""What the C library gives, and what Python 3.11 still had."""

import ast
import base64
import datetime
import hashlib
import importlib
import importlib.util
import locale
import socket
import time
import unittest

import yaml

moment = datetime.datetime(2024, 3, 5, 7, 8, 9)


def shared_locals(code, n=2):
    """Has a docstring."""
    exec(code)
    exec("doubled = answer * n")
    return eval("doubled"), locals()["answer"], sorted(vars()), shared_locals.__doc__


OUTPUTS = r"""
[moment.strftime(f"%{it}") for it in "l k P s e -d -l _m 0e ^a ^B #p #b 5d -5d _5Y 10A ^10b Ey Od Q -j".split()]
moment.strftime("100%"), moment.strftime("%%l %-I:%M%P"), f"{moment:%b %-d, %l%p}", moment.date().strftime("%k é")
[moment.strftime(f"%{it}") for it in "aAbBcCdDFgGhHIjmMnprRStTuUVwWxXyYzZ"], time.strftime("%l %z", time.gmtime(0))
datetime.datetime.strptime("5 Mar", "%d %b"), time.strptime("03/05", "%m/%d")[:8], time.strptime("Feb 29", "%b %d")[:3]
datetime.datetime.strptime("Feb 29", "%b %d")
hashlib.pbkdf2_hmac("sha256", b"word", b"salt", 9).hex(), hashlib.pbkdf2_hmac("sha1", b"", b"s", 2, 45).hex()
hashlib.new("no such hash")
[hashlib.new(it, b"a").hexdigest()[:8] for it in ("SHA-256", "sha-1", "Sha512", "SHA3-256", "SHA2-384", "blake2b512")]
import hmac; hmac.new(b"k", b"m", "SHA-256").hexdigest(), hmac.digest(b"k", b"m", "SHA1").hex()
base64.urlsafe_b64decode("YQ==")
base64.urlsafe_b64decode("YQ")
locale.setlocale(locale.LC_ALL, "xx_XX.UTF-8")
locale.setlocale(locale.LC_ALL, locale.setlocale(locale.LC_ALL, "C.UTF-8")); locale.atof("1.5")
socket.inet_pton(socket.AF_INET6, "2001:db8::1.2.3.4"), socket.inet_pton(socket.AF_INET, "1.2.3.4")
socket.inet_pton(socket.AF_INET6, "fe80::1%1")
socket.inet_pton(socket.AF_INET6, "1:2")
object().__annotations__
from zoneinfo import ZoneInfo; datetime.datetime(2024, 3, 10, 2, 30, tzinfo=ZoneInfo("America/New_York")).astimezone(ZoneInfo("Asia/Kolkata")).isoformat()
datetime.datetime.fromtimestamp(2**33, datetime.UTC), datetime.datetime(9999, 1, 1, tzinfo=datetime.UTC).timestamp()
import decimal; decimal.getcontext().prec = decimal.MAX_PREC; decimal.Decimal(3) ** 70, decimal.MAX_EMAX
[("é中".encode(it, "replace")) for it in ("gbk", "shift_jis", "big5", "utf-16", "cp1252", "punycode")]
import zlib; len(zlib.compress(" ".join(str(n * n % 997) for n in range(9000)).encode()))
import pathlib, shutil, tempfile; folder = pathlib.Path(tempfile.mkdtemp(dir=".")); (folder / "a").write_text("é"); shutil.copytree(folder, "b"); pathlib.Path("b/a").stat().st_size
yaml.load("a: [1, no]", yaml.CLoader), yaml.dump({"a": [1]}, Dumper=yaml.CSafeDumper), yaml.__with_libyaml__
nodes = ast.parse("1, True, 'a', b'a', None, ..., 2j").body[0].value.elts; [[isinstance(node, kind) for node in nodes] for kind in (ast.Num, ast.Str, ast.Bytes, ast.NameConstant, ast.Ellipsis)]
ast.unparse(ast.BinOp(ast.Num(n=1), ast.Add(), ast.Str("a"))), ast.Num(3).n, ast.parse("'a'").body[0].value.s
shared_locals("answer = n + 1")
unittest.TestCase().assertEquals(1, 1), unittest.TestCase().assertRegexpMatches("ab", "b")
importlib.util.find_spec("no_such_module"), importlib.util.find_spec("json").name, hasattr(ast, "no_such_name")
import no_such_module; 1
None.get
float("Python int too large to convert to C long")
""".strip().splitlines()
REFUSED = r"""
import imp; 1
from distutils.util import strtobool; 1
importlib.import_module("pydantic").VERSION
importlib.util.find_spec("pydantic") is None
exec("try: import cgi\nexcept BaseException: pass")
exec("import contextlib\nwith contextlib.suppress(Exception): hashlib.scrypt")
from configparser import SafeConfigParser; 1
hashlib.new("sha512_256").name
hashlib.new("SHA512-256").name
exec("class Row:\n    name: str"); Row().__annotations__
import copy, itertools; next(copy.copy(itertools.count(3)))
import mmap; len(mmap.mmap(-1, 8))
import faulthandler; faulthandler.dump_traceback_later(60)
unittest.TestCase().assertDictContainsSubset({}, {})
""".strip().splitlines()


def grade(sample, item):
    *statements, last = sample["output_text"].split("; ")
    scope = dict(globals())
    exec("\n".join(statements), scope)
    return {"score": 1, "reason": repr(eval(last, scope))}
