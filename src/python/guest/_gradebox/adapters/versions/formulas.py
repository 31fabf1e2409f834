"""SymPy splits a formula with `tokenize`, which has changed since Python 3.11.

The newer one takes any character outside ASCII for a letter, so that a root sign or a degree sign becomes a
variable. It also refuses `007` and a stray `$` with another exception than the one that graders catch.
"""

import re
import tokenize
from collections.abc import Callable, Iterator
from types import ModuleType

_TOKEN = re.compile(
    r"[ \f\t]*(?:\\\r?\n|\Z|(?P<COMMENT>#[^\r\n]*)|(?P<NEWLINE>\r?\n)"
    rf"|(?P<NUMBER>{tokenize.Number})|(?P<OP>!=|(?!!){tokenize.Special})|(?P<STRING>{tokenize.String})|(?P<NAME>\w+))"
    r"|(?P<ERRORTOKEN>.)"
)
_NESTING = {**dict.fromkeys("([{", 1), **dict.fromkeys(")]}", -1)}


def patch(parser: ModuleType) -> None:
    vars(parser)["generate_tokens"] = _with_places


def _with_places(readline: Callable[[], str]) -> Iterator[tuple[int, str, None, None, None]]:
    """SymPy does not look at where a token is."""
    return ((kind, text, None, None, None) for kind, text in _tokens("".join(iter(readline, ""))))


def _tokens(formula: str) -> Iterator[tuple[int, str]]:
    depth = 0
    for found in _TOKEN.finditer(formula):
        if not found.lastgroup:
            continue
        kind, text = getattr(tokenize, found.lastgroup), found[found.lastgroup]
        depth += _NESTING.get(text, 0)
        if kind == tokenize.NAME and not text[0].isidentifier():
            kind = tokenize.OP
        yield tokenize.NL if kind == tokenize.NEWLINE and depth > 0 else kind, text
    if depth:
        raise tokenize.TokenError("EOF in multi-line statement", (formula.count("\n") + 2, 0))
    if formula:
        yield tokenize.NEWLINE, ""
    yield tokenize.ENDMARKER, ""
