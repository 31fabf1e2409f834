"""WebAssembly has no floating-point flags, so numpy never notices a division by zero or an overflow.

The values are right all the same. Only users' code that asks for an exception would score differently.
"""

import dis
import functools
import sys
import warnings
from collections.abc import Callable
from types import CodeType, FunctionType, ModuleType
from typing import Any

from ...hooks import is_users
from .. import gaps

_SUBSCRIPT = next(it.arg for it in dis.get_instructions(lambda a, b: a[b]) if it.opname == "BINARY_OP")
_HARMLESS_MODULES = {"json", "re", "random", "_random", "decimal"}
_HARMLESS_NAMES = {"seterr", "geterr", "set_printoptions", "get_printoptions", "len", "isinstance", "print"}


def patch(numpy: ModuleType) -> None:
    vars(numpy)["seterr"] = _noticing(numpy.seterr, _acts_on_errors, _refuse_next_computation)
    numpy.errstate.__init__ = _noticing(numpy.errstate.__init__, _acts_on_errors, lambda: _refuse("`numpy.errstate`"))
    for name in ("simplefilter", "filterwarnings"):
        refuse = functools.partial(_refuse, "turning warnings into errors")
        setattr(warnings, name, _noticing(getattr(warnings, name), _raises_warnings, refuse))


def _refuse(what: str) -> None:
    gaps.refuse(f"numpy cannot detect floating-point errors here, so {what} would miss them")


def _refuse_next_computation() -> None:
    """`seterr` often heads a file, so it spoils only rows that go on to anything that numpy may have a part in."""
    monitoring = sys.monitoring  # type: ignore[attr-defined]
    events = monitoring.events

    def on_instruction(code: CodeType, offset: int) -> object:
        operation, kind = code.co_code[offset : offset + 2]
        if is_users(code.co_filename) and dis.opname[operation] == "BINARY_OP" and kind != _SUBSCRIPT:
            _refuse("`numpy.seterr`")
        return monitoring.DISABLE

    def on_call(code: CodeType, offset: int, function: Any, first: object) -> object:
        if not is_users(code.co_filename):
            return monitoring.DISABLE
        if not _is_harmless(function):
            _refuse("`numpy.seterr`")
        return None

    monitoring.register_callback(gaps.MONITOR, events.INSTRUCTION, on_instruction)
    monitoring.register_callback(gaps.MONITOR, events.CALL, on_call)
    monitoring.set_events(gaps.MONITOR, monitoring.get_events(gaps.MONITOR) | events.INSTRUCTION | events.CALL)


def _is_harmless(function: Any) -> bool:
    if isinstance(function, FunctionType) and is_users(function.__code__.co_filename):
        return True
    owner = getattr(function, "__objclass__", type(getattr(function, "__self__", None)))
    module = getattr(function, "__module__", None) or owner.__module__
    return owner in (str, dict) or module in _HARMLESS_MODULES or getattr(function, "__name__", "") in _HARMLESS_NAMES


def _acts_on_errors(*arguments: object, **options: object) -> bool:
    return any(mode in ("raise", "call", "log") for mode in (*arguments, *options.values()))


def _raises_warnings(action: object = None, *arguments: object, **options: object) -> bool:
    category = next((it for it in (*arguments, *options.values()) if isinstance(it, type)), Warning)
    return action == "error" and issubclass(RuntimeWarning, category)


def _noticing(native: Callable[..., Any], matters: Callable[..., bool], act: Callable[[], None]) -> Callable[..., Any]:
    @functools.wraps(native)
    def call(*arguments: Any, **options: Any) -> Any:
        if gaps.called_by_user() and matters(*arguments, **options):
            act()
        return native(*arguments, **options)

    return call
