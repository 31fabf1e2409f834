"""Runs a test, and then the checks that it defined but left for a runner to call. Skipping one would be a pass."""

import inspect
import re
import sys
from collections.abc import Callable
from types import CodeType, CoroutineType, FunctionType, GeneratorType
from typing import Any

from . import bytecode, fixtures, marked_cases, marks
from .cases import Outcomes, is_test_case
from .handles import is_handle
from .link import run_coroutine

_monitoring: Any = sys.monitoring  # type: ignore[attr-defined]
_TOOL = 4
_is_test_name = re.compile("test(?![a-z])").match


def run(
    code: CodeType,
    names: dict[str, Any],
    defined: Callable[[], dict[str, Any]],
    entry: Callable[[], Any] | None,
    used_entry: Callable[[], bool],
) -> None:
    parts = list(bytecode.nested(code))
    whole = fixtures.Scope()
    scopes = dict.fromkeys(("module", "package", "session"), whole)
    mentioned = {name for part in (code, *parts) for name in part.co_names}
    outcomes = Outcomes(mentioned, marked_cases.Adapter(defined, scopes))
    runner = _Runner(parts, entry, outcomes, scopes)
    helper = defined().get("check")
    try:
        try:
            exec(code, names)
        except SystemExit as end:
            # As `unittest.main` does. A candidate's exit never arrives as an exception.
            if end.code not in (None, 0):
                raise
        names = defined()
        check = names.get("check")
        if check is not helper and callable(check) and not is_handle(check):
            is_uncalled = "check" in runner.own - runner.started
            if is_uncalled or (entry and not used_entry() and len(fixtures.required(check)) < 2):
                takes_entry = inspect.signature(check, follow_wrapped=False).parameters
                _finish(check(entry()) if entry and takes_entry else check())
        if "unittest" in sys.modules:
            outcomes.run_the_rest(names.values())
        if parts:
            runner.run_the_rest(names)
        whole.close()
        outcomes.raise_problem()
    finally:
        outcomes.close()


class _Runner:
    """Calls the test functions and methods that a test defined and did not call, much as pytest would."""

    def __init__(
        self,
        parts: list[CodeType],
        entry: Callable[[], Any] | None,
        outcomes: Outcomes,
        scopes: dict[str, fixtures.Scope],
    ) -> None:
        #: The qualified names of the test's functions and classes.
        self.own = {part.co_qualname for part in parts}
        self.started: set[str] = set()
        self._entry, self._outcomes = entry, outcomes
        self._names: dict[str, Any] = {}
        #: Where fixtures that outlive a case are kept, by pytest's names.
        self._scopes = scopes
        if parts:
            if not _monitoring.get_tool(_TOOL):
                _monitoring.use_tool_id(_TOOL, "gradebox")
            _monitoring.register_callback(_TOOL, _monitoring.events.PY_START, self._note_start)
        for part in parts:
            _monitoring.set_local_events(_TOOL, part, _monitoring.events.PY_START)

    def _note_start(self, code: CodeType, _: int) -> object:
        self.started.add(code.co_qualname)
        return _monitoring.DISABLE

    def run_the_rest(self, names: dict[str, Any]) -> None:
        # Code that several tests share, by inheritance or a factory, runs for each of them.
        called = set(self.started)
        set_up = names.get("setup_module")
        self._names = names
        for name, it in names.items():
            is_suite = self._is_suite(it)
            if is_suite or self._is_due(name, it, called):
                _call_hook(set_up, sys.modules["__main__"])
                set_up = None
                if is_suite:
                    self._run_class(it, called)
                else:
                    self._run_function(it)

    def _is_due(self, name: str, function: Any, called: set[str]) -> bool:
        if not _is_test_name(name) or type(function) is fixtures.Fixture:
            return False
        if (name in self.own or type(function) is FunctionType) and _has_table(function):
            return True
        if name in self.own:
            # One test function may have called another.
            return name not in self.started
        is_own = type(function) is FunctionType and function.__qualname__ in self.own - called
        return is_own and not fixtures.required(function)

    def _is_suite(self, kind: Any) -> bool:
        if not issubclass(type(kind), type):
            return False
        name = kind.__name__
        is_named = name.startswith("Test") or (name.endswith(("Test", "Tests")) and not kind.__subclasses__())
        return is_named and kind.__qualname__ in self.own and not is_test_case(kind)

    def _run_class(self, kind: type, called: set[str]) -> None:
        owners = {name: base for base in reversed(kind.__mro__) for name in vars(base)}
        methods = [
            name
            for name, base in owners.items()
            if _is_test_name(name)
            and callable(method := getattr(kind, name))
            and (f"{base.__qualname__}.{name}" not in called or _has_table(method, kind))
        ]
        if methods:
            _call_hook(getattr(kind, "setup_class", None), kind)
            with fixtures.Scope() as self._scopes["class"]:
                for name in methods:
                    self._run_method(kind, name)
            del self._scopes["class"]
            _call_hook(getattr(kind, "teardown_class", None), kind)
        for inner in list(vars(kind).values()):
            if self._is_suite(inner):
                self._run_class(inner, called)

    def _run_function(self, test: Any) -> None:
        hooks = [self._names.get(hook) for hook in ("setup_function", "teardown_function")]
        for case in fixtures.cases(marks.marks_of(test)):
            self._run(test, None, case, *hooks)

    def _run_method(self, kind: type, name: str) -> None:
        for case in fixtures.cases(marks.marks_of(getattr(kind, name), kind)):
            instance = kind()
            hooks = [getattr(instance, hook, None) for hook in ("setup_method", "teardown_method")]
            self._run(getattr(instance, name), instance, case, *hooks)

    def _run(self, test: Any, instance: object, case: fixtures.Case, before: Any, after: Any) -> None:
        try:
            if marks.is_skipped(case.marks):
                raise marks.Skipped("it is marked so")
            with marks.judged_by(case.marks), fixtures.Scope() as scope:
                _call_hook(before, test)
                scope.callback(_call_hook, after, test)
                scope.values.update(case.given)
                self._call_test(test, fixtures.Supply(self._names, instance, scope, self._scopes), case.marks)
            self._outcomes.passed.add(id(test))
        except marks.Skipped as skip:
            self._outcomes.skips.append(str(skip))

    def _call_test(self, test: Any, supply: fixtures.Supply, own: list[marks.Mark]) -> None:
        supply.set_up(own)
        names = fixtures.required(test)
        if self._entry and len(names) == 1 and not supply.has(names[0]):
            _finish(test(self._entry()))
        else:
            _finish(test(**{name: supply.get(name) for name in names}))


def _has_table(*owners: object) -> bool:
    """Such a test is always due, since a call by hand covers one row at most."""
    return marks.is_parametrized(marks.marks_of(*owners))


def _call_hook(hook: Any, argument: object) -> None:
    if hook:
        _wait_for(hook(argument) if fixtures.required(hook) else hook())


def _finish(result: object) -> None:
    """Take what a check returned."""
    if _wait_for(result) is False:
        raise AssertionError("a check returned False")


def _wait_for(result: object) -> object:
    if type(result) is CoroutineType:
        return run_coroutine(result)
    return list(result) if type(result) is GeneratorType else result
