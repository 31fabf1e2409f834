"""What the C library gives, and what Python 3.11 still had."""

import ast
import datetime
import hashlib
import importlib
import importlib.util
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
unittest.TestCase().assertDictContainsSubset({}, {})
""".strip().splitlines()


def grade(sample, item):
    *statements, last = sample["output_text"].split("; ")
    scope = dict(globals())
    exec("\n".join(statements), scope)
    return {"score": 1, "reason": repr(eval(last, scope))}
