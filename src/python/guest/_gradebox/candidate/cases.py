"""Sees that a test's `unittest` cases each run, and that no failure is lost with a runner that does not exit."""

import sys
from collections.abc import Callable, Iterable
from typing import Any


def is_test_case(kind: Any) -> bool:
    unittest = sys.modules.get("unittest")
    return bool(unittest and issubclass(type(kind), type) and issubclass(kind, unittest.TestCase))


class Outcomes:
    """Of the cases that anything runs between `watch` and `close`."""

    def __init__(self) -> None:
        self._originals: dict[str, Any] = {}
        self._passed: set[str] = set()
        self._problems: list[BaseException] = []
        self._skips: list[str] = []

    def watch(self) -> None:
        if self._originals:
            return
        self._listen("addSuccess", lambda case: self._passed.add(case.id()))
        self._listen("addExpectedFailure", lambda case, _: self._passed.add(case.id()))
        self._listen("addSkip", lambda _, reason: self._skips.append(reason))
        self._listen("addUnexpectedSuccess", lambda _: self._problems.append(AssertionError("an unexpected success")))
        for name in ("addError", "addFailure", "addSubTest"):
            self._listen(name, lambda *parts: self._problems.extend([parts[-1][1]] if parts[-1] else []))

    def _listen(self, name: str, note: Callable[..., object]) -> None:
        from unittest import TestResult

        original = self._originals[name] = getattr(TestResult, name)

        def noting(result: object, *parts: object) -> None:
            note(*parts)
            original(result, *parts)

        setattr(TestResult, name, noting)

    def run_the_rest(self, defined: Iterable[Any]) -> None:
        """Raises the first problem that any case had."""
        import unittest

        self.watch()
        for kind in [it for it in defined if is_test_case(it) and it.__module__ == "__main__"]:
            if not self._problems:
                cases: Any = unittest.defaultTestLoader.loadTestsFromTestCase(kind)
                unittest.TestSuite(it for it in cases if it.id() not in self._passed).run(unittest.TestResult())
        if self._problems:
            raise self._problems[0]
        if self._skips and not self._passed:
            raise AssertionError(f"every test case was skipped: {self._skips[0]}")

    def close(self) -> None:
        for name, original in self._originals.items():
            setattr(sys.modules["unittest"].TestResult, name, original)
