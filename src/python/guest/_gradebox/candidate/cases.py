"""Sees that no failure is lost with a runner that does not exit, and that a test's `unittest` cases each run."""

import sys
import threading
from collections.abc import Callable, Iterable
from typing import Any

from . import marked_cases, marks


def is_test_case(kind: Any) -> bool:
    unittest = sys.modules.get("unittest")
    return bool(unittest and issubclass(type(kind), type) and issubclass(kind, unittest.TestCase))


class Outcomes:
    """Of the cases, examples and threads that anything runs before `close`."""

    def __init__(self, mentioned: set[str], adapter: marked_cases.Adapter) -> None:
        """`mentioned` holds the names in the test's code."""
        self._adapter = adapter
        self.passed: set[object] = set()
        self.skips: list[str] = []
        self._problems: list[BaseException] = []
        self._originals: list[tuple[object, str, object]] = []
        self._watches_unittest = False
        if "unittest" in sys.modules or "unittest" in mentioned:
            self._watch_unittest()
        if "doctest" in sys.modules or "doctest" in mentioned:
            self._watch_doctest()
        self._listen(threading, "excepthook", self._note_thread)

    def _watch_unittest(self) -> None:
        from unittest import TestCase, TestResult

        self._watches_unittest = True
        self._listen(TestCase, "run", self._adapter.adapt)
        for name in ("addSuccess", "addExpectedFailure"):
            self._listen(TestResult, name, lambda _, case, *__: self.passed.add(case.id()))
        self._listen(TestResult, "addSkip", lambda *parts: self.skips.append(parts[-1]))
        self._listen(TestResult, "addUnexpectedSuccess", lambda *_: self._note("an unexpected success"))
        for name in ("addError", "addFailure", "addSubTest"):
            self._listen(TestResult, name, lambda *parts: self._problems.extend([parts[-1][1]] if parts[-1] else []))

    def _watch_doctest(self) -> None:
        from doctest import DocTestRunner

        for name in ("report_failure", "report_unexpected_exception"):
            self._listen(
                DocTestRunner, name, lambda *parts: self._note(f"the example `{parts[3].source.strip()}` failed")
            )

    def _note(self, problem: str) -> None:
        self._problems.append(AssertionError(problem))

    def _note_thread(self, ending: Any) -> None:
        # Any error counts, or a candidate could raise one to keep the thread from its assertion.
        if not isinstance(ending.exc_value, (SystemExit, marks.Skipped)):
            self._problems.append(ending.exc_value)

    def _listen(self, owner: object, name: str, note: Callable[..., object]) -> None:
        original = getattr(owner, name)
        self._originals.append((owner, name, original))

        def noting(*parts: object, **options: object) -> object:
            note(*parts)
            return original(*parts, **options)

        setattr(owner, name, noting)

    def run_the_rest(self, defined: Iterable[Any]) -> None:
        import unittest

        if not self._watches_unittest:
            self._watch_unittest()
        for kind in [it for it in defined if is_test_case(it) and it.__module__ == "__main__"]:
            if not self._problems:
                cases: Any = unittest.defaultTestLoader.loadTestsFromTestCase(kind)
                unittest.TestSuite(filter(self._is_due, cases)).run(unittest.TestResult())

    def _is_due(self, case: Any) -> bool:
        # Leaving it out keeps a skipped class from being set up.
        if marks.is_skipped(marked_cases.marks_of(case)):
            self.skips.append("it is marked so")
            return False
        return case.id() not in self.passed

    def raise_problem(self) -> None:
        """The first that any case had, or else that none ran."""
        if self._problems:
            raise self._problems[0]
        if self.skips and not self.passed:
            raise AssertionError(f"every test case was skipped: {self.skips[0]}")

    def close(self) -> None:
        for owner, name, original in self._originals:
            setattr(owner, name, original)
