"""WebAssembly has no floating-point flags, so numpy never notices a division by zero or an overflow.

The values are right all the same. Only users' code that sets a *trap*, by asking numpy or `warnings` for an
exception, would score differently. So while one is set, any step that numpy may have a part in is refused. Python
does not show an operator's operands, so every operator counts, and every call but those known to do no arithmetic.
"""

import dis
import functools
import sys
import warnings
from collections.abc import Callable
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from ...hooks import is_users
from .. import gaps

_monitoring: Any = sys.monitoring  # type: ignore[attr-defined]
_SUBSCRIPT = next(it.arg for it in dis.get_instructions(lambda a, b: a[b]) if it.opname == "BINARY_OP")
_ACTING_MODES = ("raise", "call", "log")
#: Classes and modules whose functions do no arithmetic on their arguments, and other such functions.
_HARMLESS_OWNERS = {str, dict, list, np.errstate, warnings.catch_warnings}
_HARMLESS_MODULES = {"ast", "decimal", "json", "random", "_random", "re", "warnings", "_py_warnings"}
_HARMLESS = {
    *(bool, compile, float, isinstance, len, print, repr, str),
    *(np.errstate, np.geterr, np.seterr, np.get_printoptions, np.set_printoptions),
}


def patch(numpy: ModuleType) -> None:
    vars(numpy)["seterr"] = _watching_after(numpy.seterr, _acts_on_errors)
    _HARMLESS.add(numpy.seterr)
    numpy.errstate.__init__ = _watching_after(numpy.errstate.__init__, _acts_on_errors)
    for owner, name in (
        (warnings, "simplefilter"),
        (warnings, "filterwarnings"),
        (warnings.catch_warnings, "__init__"),
    ):
        setattr(owner, name, _watching_after(getattr(owner, name), _raises_warnings))
    # The filter may have come before the import.
    if _trap():
        _watch()


def _acts_on_errors(*arguments: object) -> bool:
    return any(mode in _ACTING_MODES for mode in arguments)


def _raises_warnings(*arguments: object) -> bool:
    category = next((it for it in arguments if isinstance(it, type)), Warning)
    return "error" in arguments and issubclass(RuntimeWarning, category)


def _watching_after(native: Callable[..., Any], sets_trap: Callable[..., bool]) -> Callable[..., Any]:
    @functools.wraps(native)
    def call(*arguments: Any, **options: Any) -> Any:
        if gaps.called_by_user() and sets_trap(*arguments, *options.values()):
            _watch()
        return native(*arguments, **options)

    return call


def _watch() -> None:
    events = _monitoring.events
    _monitoring.register_callback(gaps.MONITOR, events.INSTRUCTION, _on_instruction)
    _monitoring.register_callback(gaps.MONITOR, events.CALL, _on_call)
    _monitoring.set_events(gaps.MONITOR, _monitoring.get_events(gaps.MONITOR) | events.INSTRUCTION | events.CALL)


def _on_instruction(code: CodeType, offset: int) -> object:
    operation, kind = code.co_code[offset : offset + 2]
    if not is_users(code.co_filename) or dis.opname[operation] != "BINARY_OP" or kind == _SUBSCRIPT:
        return _monitoring.DISABLE
    _refuse_if_trapped()
    return None


def _on_call(code: CodeType, offset: int, function: Any, first: object) -> object:
    if not is_users(code.co_filename):
        return _monitoring.DISABLE
    if not _is_harmless(function):
        _refuse_if_trapped()
    return None


def _is_harmless(function: Any) -> bool:
    if isinstance(function, FunctionType):
        if is_users(function.__code__.co_filename):
            return True
        # A `with` calls its object's methods unbound.
        if function in (np.errstate.__enter__, np.errstate.__exit__):
            return True
    owner = getattr(function, "__objclass__", type(getattr(function, "__self__", None)))
    module = getattr(function, "__module__", None) or owner.__module__
    return owner in _HARMLESS_OWNERS or module in _HARMLESS_MODULES or any(function is it for it in _HARMLESS)


def _trap() -> str | None:
    """The one that is set now, if any."""
    if _acts_on_errors(*np.geterr().values()):
        return "`numpy.seterr` or `numpy.errstate`"
    return "turning warnings into errors" if any(_raises_warnings(*it) for it in warnings.filters) else None


def _refuse_if_trapped() -> None:
    if trap := _trap():
        gaps.refuse(f"numpy cannot detect floating-point errors here, so {trap} would miss them")
