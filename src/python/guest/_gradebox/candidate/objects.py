"""`Objects` carries what is not plain data: exceptions by value, and everything else as a handle.

A class is found by the name that the other side gave only among those listed here and those that both sides define.
"""

import builtins
import sys
from enum import Enum
from types import CoroutineType
from typing import Any

from . import exposure, handles, plain
from .verdicts import text_of

_PLAIN_CLASSES = {**plain.CLASSES, "bool": bool, "NoneType": type(None), "object": object}
_ERRORS = {
    *(("builtins", name) for name, it in vars(builtins).items() if isinstance(it, type) and issubclass(it, Exception)),
    *(("decimal", name) for name in ("DecimalException", "InvalidOperation", "DivisionByZero", "Overflow", "Inexact")),
    *[("json.decoder", "JSONDecodeError"), ("re", "PatternError"), ("statistics", "StatisticsError")],
    *[("_queue", "Empty"), ("queue", "Full"), ("struct", "error"), ("binascii", "Error"), ("_csv", "Error")],
    *[("dataclasses", "FrozenInstanceError"), ("graphlib", "CycleError"), ("numpy.linalg", "LinAlgError")],
}
_TEXT = "_gradebox_text"


class Objects:
    def __init__(self, owner: handles.Owner, guarded: bool) -> None:
        self.shared: dict[str, type] = {}
        #: What the other side holds handles to, by number.
        self.lent: dict[int, Any] = {}
        self._owner = owner
        self.guarded = guarded
        self._lent_numbers: dict[int, int] = {}
        self._borrowed: dict[int, Any] = {}
        self._borrowed_numbers: dict[int, int] = {}

    def lend(self, value: object) -> int:
        number = self._lent_numbers.setdefault(id(value), len(self.lent))
        self.lent[number] = value
        return number

    def write(self, value: Any, exchange: plain.Exchange) -> list[Any]:
        kind: Any = type(value)
        if id(value) in self._borrowed_numbers:
            return ["yours", self._borrowed_numbers[id(value)]]
        if issubclass(kind, BaseException):
            attributes = {name: it for name, it in vars(value).items() if not name.startswith("_")}
            return [
                "error",
                self._write_error_class(kind),
                text_of(value),
                exchange.write_all([value.args, attributes]),
            ]
        if issubclass(kind, type):
            if issubclass(value, BaseException):
                return ["error class", self._write_error_class(value)]
            if _PLAIN_CLASSES.get(name := value.__name__) is value:
                return ["class", name]
        if self.guarded and exposure.is_internal(value):
            raise TypeError(f"a {kind.__name__} cannot be given to the candidate")
        if kind is CoroutineType:
            return ["coroutine", self.lend(value)]
        member = [kind.__name__, value.name] if issubclass(kind, Enum) else None
        return ["handle", self.lend(value), handles.describe(kind), member]

    def read(self, node: list[Any], exchange: plain.Exchange) -> object:
        match node:
            case ["handle", int(number), str(description), member]:
                if (
                    member
                    and issubclass(kind := self.shared.get(member[0], object), Enum)
                    and member[1] in kind.__members__
                ):
                    return kind[member[1]]
                if number not in self._borrowed:
                    self._borrow(number, handles.make(self._owner, number, description, self.shared, self.guarded))
                return self._borrowed[number]
            case ["yours", int(number)]:
                return self.lent[number]
            case ["class", str(name)]:
                return _PLAIN_CLASSES[name]
            case ["error", kind, str(text), parts]:
                return _error(self._read_error_class(kind), text, *exchange.read_all(parts))
            case ["error class", description]:
                kind = self._read_error_class(description)
                if self.guarded and not exchange.is_call and (kind.__module__, kind.__name__) in _ERRORS:
                    # With `Empty = Exception`, a test's `except Empty` would swallow its own failed assertion.
                    return type(kind.__name__, (kind,), {})
                return kind
            case ["coroutine", int(number)]:
                return self._awaited(number)
        raise ValueError("a node has an unknown form")

    async def _awaited(self, number: int) -> object:
        return self._owner.ask("await", number, (), {})

    def _borrow(self, number: int, stand_in: object) -> None:
        self._borrowed[number] = stand_in
        self._borrowed_numbers[id(stand_in)] = number

    def _write_error_class(self, kind: type) -> list[Any]:
        if id(kind) in self._borrowed_numbers:
            return [self._borrowed_numbers[id(kind)]]
        bases = [self._write_error_class(base) for base in kind.__bases__ if issubclass(base, Exception)]
        number = None if kind.__module__ == "builtins" else self.lend(kind)
        return [number, kind.__module__, kind.__name__, bases]

    def _read_error_class(self, description: list[Any]) -> type[Exception]:
        kind: Any
        if len(description) == 1:
            kind = self.lent[description[0]]
        else:
            number, module, name, bases = description
            if (module, name) in _ERRORS and module in sys.modules:
                kind = getattr(sys.modules[module], name)
            elif issubclass(self.shared.get(name, object), Exception):
                kind = self.shared[name]
            elif not (kind := self._borrowed.get(number)):
                parents = tuple(map(self._read_error_class, bases)) or (Exception,)
                kind = type(name, parents, {"__str__": _text})
                if number is not None:
                    self._borrow(number, kind)
        if not issubclass(type(kind), type) or not issubclass(kind, Exception):
            raise TypeError("an exception has no exception class")
        return kind  # type: ignore[no-any-return]


def _text(error: Exception) -> str:
    return vars(error).get(_TEXT) or Exception.__str__(error)


def _error(kind: type[Exception], text: str, arguments: tuple[Any, ...], attributes: dict[str, Any]) -> Exception:
    # The constructor of the nearest builtin class sets such attributes as `errno`. Others may take anything.
    builtin = next(base for base in kind.__mro__ if base.__module__ == "builtins")
    error: Exception = builtin.__new__(kind, *arguments)
    try:
        builtin.__init__(error, *arguments)  # type: ignore[misc]
    except TypeError:
        error.args = arguments
    vars(error).update({name: it for name, it in attributes.items() if not name.startswith("_")}, **{_TEXT: text})
    return error
