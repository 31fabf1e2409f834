"""A `Handle` stands for an object in the other sandbox.

Each kind of object gets a subclass with the special methods that its own class has, so that `callable`, `iter`
and the abstract base classes see it as it is. A *guarded* handle stands for an object of the candidate's: it is
never asked to compare itself with the tests' data.
"""

import re
import sys
import types
from collections.abc import Callable
from functools import cache
from typing import Any, NoReturn, Protocol

from .verdicts import Failure

_ARITHMETIC = "add sub mul matmul truediv floordiv mod pow lshift rshift and or xor"
_EQUALITY = ("__eq__", "__ne__")
_COMPARISONS = frozenset(f"__{name}__" for name in ("eq", "ne", "lt", "le", "gt", "ge"))
_BINARY = frozenset(
    [f"__{side}{name}__" for name in _ARITHMETIC.split() for side in ("", "r", "i")]
    + [*_COMPARISONS, "__divmod__", "__rdivmod__"]
)
_OTHER = """
    call iter next reversed len getitem setitem delitem contains bool hash repr str format int float complex index
    round trunc floor ceil neg pos abs invert enter exit instancecheck subclasscheck
"""
#: The special methods that a handle passes on.
SPECIAL = _BINARY | {f"__{name}__" for name in _OTHER.split()}
# Libraries trust other such names: numpy would take a raw address from `__array_interface__`.
_READABLE = frozenset(["__name__", "__qualname__", "__doc__", "__dict__", "__wrapped__"])
# Comparisons that sets and data frames spell as methods. `assertSetEqual` relies on one.
_COMPARING_METHODS = frozenset(["difference", "symmetric_difference", "issubset", "issuperset", "isdisjoint", "equals"])
_VIEWS: tuple[object, ...] = ({}.keys(), {}.values(), {}.items())
_FAMILIAR = {
    kind.__name__: kind
    for kind in (
        *(types.GeneratorType, types.FunctionType, re.Match, re.Pattern, map, filter, zip, enumerate),
        *map(type, _VIEWS),
    )
}


class Owner(Protocol):
    def ask(self, operation: str, number: int, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any: ...

    def fail(self, failure: Failure) -> NoReturn: ...


class Handle:
    __slots__ = ("__weakref__", "_gradebox_place")
    _gradebox_place: tuple[Owner, int]
    #: What `isinstance` takes it for, if that is a class of this side.
    _gradebox_twin: type | None = None

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") and name not in _READABLE:
            raise AttributeError(name)
        return _ask(self, "getattr", name)

    def __setattr__(self, name: str, value: object) -> None:
        _ask(self, "setattr", name, value)

    def __delattr__(self, name: str) -> None:
        _ask(self, "delattr", name)

    def __copy__(self) -> Any:
        return _ask(self, "copy")

    def __deepcopy__(self, memo: object) -> Any:
        return _ask(self, "deepcopy")

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return self._gradebox_twin or type(self)


def _ask(handle: Handle, operation: str, /, *arguments: object) -> Any:
    owner, number = handle._gradebox_place
    return owner.ask(operation, number, arguments, {})


def is_handle(value: object) -> bool:
    return issubclass(type(value), Handle)


@cache
def describe(kind: type) -> str:
    """The special methods of a class, and the names of it and its bases, for `make` on the other side."""
    bases = kind.__mro__[:-1]
    methods = {name for base in bases for name in SPECIAL.intersection(vars(base)) if getattr(kind, name) is not None}
    return " ".join(sorted(methods)) + "\n" + "\n".join(base.__name__ for base in kind.__mro__)


def make(owner: Owner, number: int, description: str, shared: dict[str, type], guarded: bool) -> Handle:
    methods, *names = description.split("\n")
    twin = next((shared[name] for name in names if name in shared), _FAMILIAR.get(names[0]))
    handle = object.__new__(_subclass(names[0], methods, twin, guarded))
    object.__setattr__(handle, "_gradebox_place", (owner, number))
    return handle


@cache
def _subclass(name: str, methods: str, twin: type | None, guarded: bool) -> type[Handle]:
    own = SPECIAL.intersection(methods.split())
    members: dict[str, Any] = {method: _passing_on(method) for method in own}
    members.setdefault("__hash__", object.__hash__)
    if twin is types.FunctionType:
        members["__get__"] = lambda self, instance, _=None: (
            self if instance is None else types.MethodType(self, instance)
        )
    if guarded:
        # Without it, `in` iterates on this side.
        members.pop("__contains__", None)
        members |= {"__getattr__": _guarded_attribute, "__module__": "solution"}
        members |= {method: _guarding(method, method in own) for method in _BINARY}
        members |= {method: _GUARDS[method] for method in own.intersection(_GUARDS)}
    fixed = {"__slots__": (), "__doc__": property(lambda self: _ask(self, "getattr", "__doc__"))}
    return type(name, (Handle,), {**members, **fixed, "_gradebox_twin": twin})


@cache
def _passing_on(method: str) -> Callable[..., Any]:
    def pass_on(self: Handle, /, *arguments: object, **keywords: object) -> Any:
        owner, number = self._gradebox_place
        # A traceback is the third argument of `__exit__`.
        return owner.ask(method, number, (*arguments[:2], None) if method == "__exit__" else arguments, keywords)

    return pass_on


@cache
def _guarding(method: str, is_defined: bool) -> Callable[..., Any]:
    def guard(self: Handle, other: object) -> Any:
        if other is None and method in _EQUALITY:
            return method == "__ne__"
        if _are_neighbours(self, other):
            if is_defined:
                return _ask(self, method, other)
            return object.__ne__(self, other) if method == "__ne__" else NotImplemented
        if method in _EQUALITY and type(other) is self._gradebox_twin:
            # The tests' own copy of the class may decide, by reading attributes.
            verdict = other.__eq__(self)
            if verdict is not NotImplemented:
                return bool(verdict) == (method == "__eq__")
        _refuse(self, other)

    return guard


def _refuse(handle: Handle, other: object) -> NoReturn:
    found, wanted = type(handle).__name__, type(other).__name__
    message = (
        f"the candidate's `{found}` is not plain data, so it cannot be compared or combined with the test's `{wanted}`"
    )
    handle._gradebox_place[0].fail(Failure("wrong_answer", message))


def _guarded_attribute(self: Handle, name: str) -> Any:
    """A method is not shown the tests' data if it would then decide a comparison."""
    value = Handle.__getattr__(self, name)
    if not (is_handle(value) and callable(value)):
        return value
    is_comparing = _is_comparing()
    if not is_comparing and name not in _COMPARING_METHODS:
        return value

    def method(*arguments: object, **keywords: object) -> Any:
        for other in (*arguments, *keywords.values()):
            is_collection = isinstance(other, (set, frozenset)) or type(other).__module__.startswith("pandas")
            if (is_comparing or is_collection) and not _are_neighbours(self, other):
                _refuse(self, other)
        return value(*arguments, **keywords)

    return method


def _is_comparing() -> bool:
    """Whether a comparison that one of this side's classes defines is under way."""
    frame: types.FrameType | None = sys._getframe()
    while frame and frame.f_code.co_name not in _COMPARISONS:
        frame = frame.f_back
    return bool(frame)


def _are_neighbours(handle: Handle, other: Any) -> bool:
    return is_handle(other) and other._gradebox_place[0] is handle._gradebox_place[0]


def _exit(self: Handle, *problem: object) -> None:
    """A candidate's context manager cannot swallow a failed assertion."""
    _passing_on("__exit__")(self, *problem)


def _is_instance(self: Handle, value: object) -> bool:
    if _are_neighbours(self, value):
        return bool(_ask(self, "__instancecheck__", value))
    return isinstance(value, tuple) and hasattr(value, "_fields") and type(value).__name__ == self.__name__


_GUARDS = {"__exit__": _exit, "__instancecheck__": _is_instance}
