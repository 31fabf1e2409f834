"""Applies pytest's marks and fixtures to a `unittest` case, whichever runner it is given to."""

import contextlib
import sys
from collections.abc import Callable, Iterator
from typing import Any

from _gradebox import host

from . import fixtures, marks


def marks_of(case: Any) -> list[marks.Mark]:
    return marks.marks_of(getattr(case, case._testMethodName, None), type(case))


class Adapter:
    def __init__(self, defined: Callable[[], dict[str, Any]], scopes: dict[str, fixtures.Scope]) -> None:
        self._defined, self._scopes = defined, scopes
        self._classes: dict[type, fixtures.Scope] = {}

    def adapt(self, case: Any, *_: object) -> None:
        """Before it runs. The two steps that this wraps are those that asynchronous cases have too."""
        if "pytest" not in sys.modules:
            return
        own, kind = marks_of(case), type(case)
        if marks.is_parametrized(own):
            host.unsupported("pytest's `parametrize` on a `unittest.TestCase`")
        if marks.expected_failure(own):
            # It would report the failure before the mark saw it.
            case.subTest = lambda *_, **__: contextlib.nullcontext()

        def set_up() -> None:
            if marks.is_skipped(own):
                case.skipTest("it is marked so")
            with _skipping(case):
                wider = {**self._scopes, "class": self._scope_of(kind)}
                fixtures.Supply(self._defined(), case, case.enterContext(fixtures.Scope()), wider).set_up(own)
                kind._callSetUp(case)

        def call(method: object) -> None:
            with _skipping(case), marks.judged_by(own):
                kind._callTestMethod(case, method)

        case._callSetUp, case._callTestMethod = set_up, call

    def _scope_of(self, kind: Any) -> fixtures.Scope:
        if kind not in self._classes:
            self._classes[kind] = kind.enterClassContext(fixtures.Scope())
            kind.addClassCleanup(self._classes.pop, kind)
        return self._classes[kind]


@contextlib.contextmanager
def _skipping(case: Any) -> Iterator[None]:
    try:
        yield
    except marks.Skipped as skip:
        case.skipTest(str(skip))
