"""Encodes what a stage gave, in the form that the host's `reply` module reads."""

import numbers
import struct
import sys
import traceback
from decimal import Decimal
from typing import Any

_pack_score = struct.Struct("<cd").pack
_FRAMES_SHOWN = 20
_LONGEST_MESSAGE = 16_000


def value(text: str) -> bytes:
    return b"V" + _encode(text)


def message(text: str) -> bytes:
    """An exception that needs no traceback."""
    return b"X" + _encode(text)


def score(result: Any) -> bytes:
    if type(result) is float:
        return _pack_score(b"S", result)
    reason = b""
    number = result
    if isinstance(result, dict) and "score" in result:
        number = result["score"]
        if result.get("reason") is not None:
            reason = b"R" + _encode(str(result["reason"]))
    if _is_number(number):
        try:
            return _pack_score(b"S", float(number)) + reason
        except (OverflowError, ValueError):
            return b"Ithe score is not a finite number"
    found = "a dict with no `score`" if isinstance(number, dict) else _describe(number)
    where = "`grade` returned" if number is result else "the `score` that `grade` returned is"
    return b"I" + _encode(f"{where} {found}, not a number, a bool or a dict with such a `score`")


def failure(error: BaseException) -> bytes:
    # Sizes that do not fit in 32 bits fail before any memory is asked for.
    too_large = isinstance(error, OverflowError) and "index-sized" in str(error)
    too_large |= isinstance(error, ValueError) and str(error).startswith(("array is too big", "Maximum allowed"))
    kind = b"M" if too_large or isinstance(error, MemoryError) else b"X"
    frames = error.__traceback__
    while frames and frames.tb_frame.f_code.co_filename.startswith(("/opt/gradebox/", "<frozen")):
        frames = frames.tb_next
    if isinstance(error, SyntaxError) and frames and frames.tb_frame.f_globals.get("__name__") == "ast":
        frames = None
    text = "".join(traceback.format_exception(type(error), error, frames, limit=-_FRAMES_SHOWN)).rstrip()
    if len(text) > _LONGEST_MESSAGE:
        text = f"{text[: _LONGEST_MESSAGE // 2]}\n...\n{text[-_LONGEST_MESSAGE // 2 :]}"
    return kind + _encode(text)


def _is_number(number: Any) -> bool:
    if isinstance(number, (int, float, numbers.Real, Decimal)):
        return True
    numpy = sys.modules.get("numpy")
    if numpy and isinstance(number, (numpy.generic, numpy.ndarray)):
        return bool(number.ndim == 0 and number.dtype.kind in "biuf")
    return False


def _describe(thing: object) -> str:
    if thing is None:
        return "None"
    return f"the string {thing[:40]!r}" if isinstance(thing, str) else f"a value of type {type(thing).__name__}"


def _encode(text: str) -> bytes:
    return text.encode(errors="backslashreplace")
