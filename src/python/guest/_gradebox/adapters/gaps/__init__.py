"""Ends a row as `unsupported` when users' code meets something that the hosted service had and we lack.

Such a gap shows as an exception, which a broad `except` would turn into a quiet score. So each exception is
looked at as it reaches a frame of users' code. What a library probes for and handles itself never gets there.
"""

import functools
import importlib.util
import re
import sys
from importlib.machinery import ModuleSpec
from types import CodeType

from ... import host
from ...hooks import is_users
from . import missing

#: Off while no row is being graded, and a gap must not end the guest.
watching = True

# The `sys.monitoring` tool that is set aside for an optimiser, which no script is.
MONITOR = 5
_SUSPECTS = (ImportError, AttributeError, TypeError, ValueError, OverflowError, OSError, RuntimeError)
_UNKNOWN_ARGUMENT = re.compile(r"([\w.]+)\(\) got an unexpected keyword argument '(\w+)'")
# Gaps that show only in how an error's message starts. Further on it may quote a model's output.
_MESSAGES = {
    "it needs a 64-bit interpreter": [
        r"Python int too large to convert to C (ssize_t|long|unsigned long)$",
        r"Buffer dtype mismatch, expected '[\w ]+' but got 'long long'",
        r"(Cannot cast|Iterator operand) .{,60}from dtype\('int64'\) to dtype\('int32'\) according to the rule 'safe'",
    ],
    "the hosted numpy allowed this": [
        r"Calling np\.sum\(generator\)",
        r"Both input arrays must be \(arrays of\) 3-dimensional vectors",
    ],
    "the hosted pandas allowed this": [
        r"(Invalid frequency: .{,90})?'\w+' is no longer supported for offsets",
        r"Invalid frequency: .{,200}Did you mean (h|min|s|ms|us|ns|Y)\?",
        r"invalid error value specified",
        r"Invalid value '.{,200}' for dtype '(int64|float64|bool)'",
        r"(assignment destination|(underlying|sort|output) array) is read-only",
    ],
    "Python 3.11 allowed this": [
        r"cannot pickle 'itertools\.\w+' object",
        r"NotImplemented should not be used in a boolean context",
    ],
    "it needs OpenSSL": [r"unsupported hash algorithm (ripemd|rmd160|sha2?-?512[-_/]2|sm3|md5-sha1)"],
    "it needs an operating system": [r"mmap is unavailable", r"unable to start watchdog thread"],
}
# One group for each cause, so that a message is matched once.
_KNOWN_MESSAGE = re.compile("|".join(f"(?P<_{n}>{'|'.join(starts)})" for n, starts in enumerate(_MESSAGES.values())))


def install() -> None:
    monitoring = sys.monitoring  # type: ignore[attr-defined]
    monitoring.use_tool_id(MONITOR, "gradebox")
    monitoring.register_callback(MONITOR, monitoring.events.RAISE, _on_raise)
    monitoring.set_events(MONITOR, monitoring.events.RAISE)
    importlib.util.find_spec = _find_spec


def refuse(cause: str) -> None:
    """End the row, naming the line of users' code that is running. With no such code, do nothing."""
    frame = sys._getframe()
    while frame.f_back and not is_users(frame.f_code.co_filename):
        frame = frame.f_back
    if watching and is_users(name := frame.f_code.co_filename):
        host.unsupported(f"{name.removeprefix('/grader/')}, line {frame.f_lineno}: {cause}")


def called_by_user() -> bool:
    """Whether users' code directly called the function that asks."""
    return is_users(sys._getframe(2).f_code.co_filename)


def cause_of(error: BaseException) -> str | None:
    """The gap that this exception comes from, if it does."""
    if isinstance(error, ImportError):
        if member := getattr(error, "name_from", None):
            return missing.member(sys.modules.get(error.name or ""), member)
        return missing.module(error.name or "")
    if isinstance(error, AttributeError):
        if error.name == "__annotations__" and _has_annotations(type(error.obj)):
            return "Python 3.11 let an instance read its class's `__annotations__`"
        return missing.member(error.obj, error.name or "")
    # Not `str(error)`, which can run users' code.
    message = error.args[0] if error.args else None
    if type(message) is not str:
        return None
    if found := _UNKNOWN_ARGUMENT.match(message):
        return missing.argument(*found.groups())
    if (found := _KNOWN_MESSAGE.match(message)) and found.lastgroup:
        return f"{[*_MESSAGES][int(found.lastgroup[1:])]} ({message})"
    return None


def _has_annotations(kind: type) -> bool:
    return any(getattr(base, "__annotate__", None) for base in kind.__mro__)


def _on_raise(code: CodeType, offset: int, error: BaseException) -> None:
    if isinstance(error, _SUSPECTS) and is_users(code.co_filename) and (cause := cause_of(error)):
        refuse(cause)


_native_find_spec = importlib.util.find_spec


@functools.wraps(_native_find_spec)
def _find_spec(name: str, package: str | None = None) -> ModuleSpec | None:
    spec = _native_find_spec(name, package)
    if spec is None and called_by_user() and (cause := missing.module(name)):
        refuse(cause)
    return spec
