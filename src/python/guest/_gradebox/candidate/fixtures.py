"""Gives a test function its arguments as pytest does: from `parametrize` marks and from fixtures."""

import contextlib
import inspect
import io
import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from _gradebox import host

from .marks import Mark


class Param(NamedTuple):
    values: tuple[Any, ...]
    marks: list[Mark]


class Fixture(NamedTuple):
    function: Callable[..., Any]
    name: str
    scope: str = "function"
    autouse: bool = False


class Case(NamedTuple):
    """One call of a test function."""

    given: dict[str, Any]
    marks: list[Mark]


def cases(marks: list[Mark]) -> Iterator[Case]:
    for rows in itertools.product(*(_table(*it.args, **it.kwargs) for it in marks if it.name == "parametrize")):
        given = {name: value for row in rows for name, value in row.given.items()}
        yield Case(given, marks + [mark for row in rows for mark in row.marks])


def _table(argnames: Any, argvalues: Iterable[Any], indirect: object = False, **_: object) -> list[Case]:
    if indirect:
        host.unsupported("pytest's `parametrize(indirect=)`")
    is_text = isinstance(argnames, str)
    names = argnames.replace(",", " ").split() if is_text else argnames
    rows = [it if type(it) is Param else Param((it,) if is_text and len(names) == 1 else it, []) for it in argvalues]
    if not rows:
        raise AssertionError(f"`parametrize` has no values for {argnames}")
    return [Case(dict(zip(names, row.values, strict=True)), row.marks) for row in rows]


def required(function: Any) -> list[str]:
    """The parameters that whoever calls `function` must supply."""
    # Any other decorator may supply arguments too, so only its outermost function counts.
    patches = getattr(function, "patchings", ())
    parameters = inspect.signature(function, follow_wrapped=bool(patches)).parameters.values()
    names = [it.name for it in parameters if it.default is it.empty and it.kind is it.POSITIONAL_OR_KEYWORD]
    return names[sum(not it.attribute_name and getattr(it.new, "name", None) == "DEFAULT" for it in patches) :]


class Scope(contextlib.ExitStack):
    """The values of fixtures, which are torn down when it closes."""

    def __init__(self) -> None:
        super().__init__()
        self.values: dict[object, Any] = {}


class Supply:
    """The fixtures of one case. Those that outlive it go in the `Scope` that `wider` has for them."""

    def __init__(self, names: dict[str, Any], instance: object, own: Scope, wider: dict[str, Scope]) -> None:
        self._own, self._wider = own, wider
        self._known = {it.name: (it, it.function) for it in names.values() if type(it) is Fixture}
        members = (it for base in reversed(type(instance).__mro__) for it in vars(base).values())
        self._known |= {it.name: (it, it.function.__get__(instance)) for it in members if type(it) is Fixture}

    def has(self, name: str) -> bool:
        return name in self._own.values or name in self._known or name in _BUILT_IN

    def set_up(self, marks: list[Mark]) -> None:
        """Run the fixtures that a test uses without taking them."""
        automatic = [name for name, (fixture, _) in self._known.items() if fixture.autouse]
        for name in automatic + [name for mark in marks if mark.name == "usefixtures" for name in mark.args]:
            self.get(name)

    def get(self, name: str) -> Any:
        if not self.has(name):
            host.unsupported(f"the test needs a fixture `{name}`, which it does not define and gradebox lacks")
        if name in self._own.values:
            return self._own.values[name]
        fixture, function = self._known.get(name) or (_BUILT_IN[name], _BUILT_IN[name].function)
        scope = self._wider.get(fixture.scope, self._own)
        if fixture not in scope.values:
            value = function(**{it: self.get(it) for it in required(function)})
            if inspect.isgeneratorfunction(function):
                scope.callback(next, value, None)
                value = next(value)
            scope.values[fixture] = value
        return scope.values[fixture]


class _Printed(NamedTuple):
    out: str
    err: str


class _Capture:
    def __init__(self) -> None:
        self.streams = io.StringIO(), io.StringIO()

    def readouterr(self) -> _Printed:
        printed = _Printed(*(it.getvalue() for it in self.streams))
        for stream in self.streams:
            stream.truncate(stream.seek(0))
        return printed


def _capsys() -> Iterator[_Capture]:
    capture = _Capture()
    with contextlib.redirect_stdout(capture.streams[0]), contextlib.redirect_stderr(capture.streams[1]):
        yield capture


class _Patches(contextlib.ExitStack):
    def setattr(self, target: Any, *rest: Any, raising: bool = True) -> None:
        from unittest.mock import patch

        self.enter_context((patch if len(rest) == 1 else patch.object)(target, *rest, create=not raising))

    def __getattr__(self, name: str) -> Any:
        host.unsupported(f"pytest's `monkeypatch.{name}`")


def _monkeypatch() -> Iterator[_Patches]:
    with _Patches() as patches:
        yield patches


_BUILT_IN = {
    name: Fixture(function, name)
    for name, function in (("capsys", _capsys), ("capfd", _capsys), ("monkeypatch", _monkeypatch))
}
