"""Takes a thread's frames off the one real stack, and puts them back where that can be done exactly.

`unwind` leaves frames without running their `except`, `finally` or `with` clauses. A `Continuation` rebuilds
them: it calls each function again, restores its variables and jumps to the line of the call that it was in.
Python cannot jump into a `for` or a `with`, so `capture` refuses such frames.
"""

import dis
import functools
import inspect
import sys
import warnings
from collections.abc import Callable, Iterable
from contextvars import Context
from types import CodeType, FrameType, FunctionType
from typing import Any, NamedTuple, NoReturn

from _gradebox import host

_monitoring: Any = sys.monitoring  # type: ignore[attr-defined]
_EVENTS = _monitoring.events
# Python reserves neither of these for a kind of tool.
_UNWINDER, _REPLAYER = 3, 4

# These keep the books of exception handling, and must run.
_BOOKKEEPING = {dis.opmap[name] for name in ("PUSH_EXC_INFO", "POP_EXCEPT", "RERAISE", "COPY", "SWAP")}
_CALLS = {"CALL", "CALL_KW", "CALL_FUNCTION_EX"}
_HARMLESS = ("LOAD_", "BUILD_", "COPY", "LIST_", "DICT_", "PUSH_NULL", "SWAP", "NOP", "NOT_TAKEN", "EXTENDED_ARG")
_HARMLESS_TOO = ("RESUME", "MAKE_CELL", "CALL_INTRINSIC_1", "UNARY_")
_SUSPENDS = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR

#: Library functions that have changed nothing when they block, so that they can start again.
restartable: set[CodeType] = set()
_doomed: set[FrameType] = set()


class Unwinding(BaseException):
    """Carries a thread off the stack."""


def unwind(frames: Iterable[FrameType]) -> NoReturn:
    # An import must release its lock and forget its half-run module.
    _doomed.update(frame for frame in frames if not frame.f_code.co_filename.startswith("<frozen importlib"))
    _watch(_UNWINDER, (frame.f_code for frame in _doomed), _EVENTS.INSTRUCTION)
    raise Unwinding


def is_unwinding() -> bool:
    return bool(_doomed)


def end_unwinding() -> None:
    _watch(_UNWINDER, (frame.f_code for frame in _doomed), 0)
    _doomed.clear()


def _on_instruction(code: CodeType, offset: int) -> None:
    if sys._getframe(1) in _doomed and code.co_code[offset] not in _BOOKKEEPING:
        raise Unwinding


def _watch(tool: int, codes: Iterable[CodeType], events: int) -> None:
    for code in {id(code): code for code in codes}.values():
        _monitoring.set_local_events(tool, code, events)


class _Call(NamedTuple):
    """A frame that is in the middle of a call."""

    code: CodeType
    line: int
    offset: int
    names: dict[str, Any]


class Continuation:
    def __init__(self, calls: list[FrameType], last: list[FrameType]) -> None:
        self._calls = [_Call(it.f_code, it.f_lineno, it.f_lasti, dict(it.f_locals)) for it in reversed(calls)]
        #: The function that starts again.
        self._last = last[0].f_code
        self._timed = last[0].f_locals.get("timeout") is not None
        self._waiters = [dict(it.f_locals) for it in last if it.f_code.co_qualname == "Condition.wait"]
        self._watched = [call.code for call in self._calls] + [self._last]
        self._rebuilding: FrameType | None = None
        self._time_left = 0.0
        self._on_arrival: Callable[[], None]

    def prepare(self, time_left: float, on_arrival: Callable[[], None]) -> None:
        """Make the next call of the thread's first function lead to where it stood."""
        self._time_left, self._on_arrival = time_left, on_arrival
        for names in self._waiters:
            if names["waiter"] in names["self"]._waiters:
                names["self"]._waiters.remove(names["waiter"])
        _monitoring.register_callback(_REPLAYER, _EVENTS.LINE, self._on_line)
        _monitoring.register_callback(_REPLAYER, _EVENTS.CALL, self._on_call)
        _watch(_REPLAYER, self._watched, _EVENTS.LINE | _EVENTS.CALL)

    def _on_line(self, code: CodeType, line: int) -> None:
        frame = sys._getframe(1)
        if self._rebuilding or code is not self._next_code():
            return
        if not self._calls:
            if self._timed:
                frame.f_locals["timeout"] = self._time_left
            _watch(_REPLAYER, self._watched, 0)
            self._on_arrival()
            return
        self._rebuilding, call = frame, self._calls[-1]
        frame.f_locals.update({name: value for name, value in call.names.items() if name not in code.co_freevars})
        # Python warns that it binds the unbound variables.
        with warnings.catch_warnings(action="ignore"):
            try:
                frame.f_lineno = call.line  # type: ignore[misc]
            except ValueError:
                _cannot_continue(call)

    def _on_call(self, code: CodeType, offset: int, callee: object, argument: object) -> None:
        if sys._getframe(1) is self._rebuilding:
            self._rebuilding, call = None, self._calls.pop()
            if offset != call.offset or _code_of(callee, argument) is not self._next_code():
                _cannot_continue(call)

    def _next_code(self) -> CodeType:
        return self._calls[-1].code if self._calls else self._last


def capture(first: object, frames: list[FrameType]) -> Continuation | None:
    """What rebuilds `frames`, outermost first, which began with a call of `first`."""
    if _code_of(first, None) is not frames[0].f_code:
        return None
    for depth, frame in enumerate(frames):
        if frame.f_code in restartable and all(map(is_library, frames[depth:])):
            return Continuation(frames[:depth], frames[depth:])
        if not _can_reenter(frame.f_code, frame.f_lasti):
            break
    return None


def is_library(frame: FrameType) -> bool:
    return str(frame.f_globals.get("__file__")).startswith(("/usr/", "/opt/"))


def _cannot_continue(call: _Call) -> NoReturn:
    host.unsupported(f"a thread cannot be continued at {call.code.co_filename}, line {call.line}")


def _code_of(callee: Any, argument: object) -> CodeType | None:
    """The code that calling `callee` leads straight to."""
    if isinstance(callee, functools.partial):
        return _code_of(callee.func, callee.args[0] if callee.args else argument)
    if isinstance(getattr(callee, "__self__", None), Context):
        return _code_of(argument, None)
    for function in (callee, getattr(callee, "__func__", None), type(callee).__call__):
        if isinstance(function, FunctionType):
            return function.__code__
    return None


@functools.cache
def _can_reenter(code: CodeType, offset: int) -> bool:
    """Whether running the line of the call at `offset` again does nothing before that call."""
    if code.co_flags & _SUSPENDS or not code.co_flags & inspect.CO_OPTIMIZED or code.co_name == "__init__":
        return False
    # Closures made so far would keep the old frame's variables.
    if code.co_cellvars and any(isinstance(it, CodeType) and it.co_name != "<genexpr>" for it in code.co_consts):
        return False
    bytecode: Any = dis.Bytecode(code)
    *before, call = (it for it in bytecode if it.offset <= offset)
    if call.opname not in _CALLS or any(it.opname == "FOR_ITER" and it.argval > offset for it in before):
        return False
    if any(entry.start <= offset < entry.end and entry.depth for entry in bytecode.exception_entries):
        return False
    for step in reversed(before):
        if (step.line_number or call.line_number) < call.line_number:
            break
        computes = step.opname == "BINARY_OP" and "=" not in step.argrepr
        if not computes and not step.opname.startswith(_HARMLESS + _HARMLESS_TOO):
            return False
    return True


_monitoring.use_tool_id(_UNWINDER, "gradebox")
_monitoring.use_tool_id(_REPLAYER, "gradebox")
_monitoring.register_callback(_UNWINDER, _EVENTS.INSTRUCTION, _on_instruction)
