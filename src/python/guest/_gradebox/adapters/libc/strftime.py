"""glibc's extensions to `strftime`, for which WASI's gives an empty string. `datetime` formats through it too."""

import functools
import re
import time
from types import ModuleType
from typing import Any

_native = time.strftime
_DIRECTIVE = re.compile(r"%([-_0^#]*)(\d*)[EO]?(.?)", re.DOTALL)
_STANDARD = frozenset("aAbBcCdDeFgGhHIjmMnprRStTuUVwWxXyYzZ%")
_NUMBERS = frozenset("CdegGHIjklmMsSuUVwWyY")
_PADDING = {"-": "", "_": " ", "0": "0"}


def patch(module: ModuleType) -> None:
    vars(module)["strftime"] = strftime


@functools.wraps(_native)
def strftime(layout: str, *moment: Any) -> str:
    if not isinstance(layout, str) or _is_standard(layout):
        return _native(layout, *moment)
    fields = moment[0] if moment else time.localtime()
    return _DIRECTIVE.sub(lambda directive: _expand(directive, fields), layout)


@functools.lru_cache(maxsize=256)
def _is_standard(layout: str) -> bool:
    return all(found[0][1:] in _STANDARD for found in _DIRECTIVE.finditer(layout))


def _expand(directive: re.Match[str], fields: Any) -> str:
    flags, width, letter = directive.groups()
    if letter in ("k", "l"):
        text = f"{int(_native('%H' if letter == 'k' else '%I', fields)):2}"
    elif letter == "P":
        text = _native("%p", fields).lower()
    elif letter == "s":
        text = str(int(time.mktime(fields)))
    elif letter in _STANDARD:
        text = _native(f"%{letter}", fields)
    else:
        return directive[0]

    chosen = next((_PADDING[flag] for flag in reversed(flags) if flag in _PADDING), None)
    if letter in _NUMBERS:
        fill = (" " if letter in "ekls" else "0") if chosen is None else chosen
        return str(int(text)).rjust(max(len(text) if fill else 0, int(width or 0)), fill or " ")
    if "#" in flags and letter in "pZ":
        text = text.lower()
    elif ("^" in flags and letter != "P") or ("#" in flags and letter in "aAbBh"):
        text = text.upper()
    return text.rjust(int(width or 0), chosen or " ")
