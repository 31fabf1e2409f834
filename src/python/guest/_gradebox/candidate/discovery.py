"""Runs a test, and then the checks that it defined but left for a runner to call. Skipping one would be a pass."""

import dis
import inspect
import sys
from collections.abc import Callable, Iterator
from types import CodeType, CoroutineType, GeneratorType
from typing import Any

from .handles import is_handle

_monitoring: Any = sys.monitoring  # type: ignore[attr-defined]
_TOOL = 4


def needs_entry_point(code: CodeType) -> bool:
    """Whether the test defines `check(candidate)` and never names it."""
    if not any(inner.co_qualname == "check" and inner.co_argcount for inner in _nested(code)):
        return False
    steps = (step for inner in (code, *_nested(code)) for step in dis.get_instructions(inner))
    return not any(step.argval == "check" and step.opname in ("LOAD_NAME", "LOAD_GLOBAL") for step in steps)


def run(
    code: CodeType,
    names: dict[str, Any],
    defined: Callable[[], dict[str, Any]],
    entry: Callable[[], Any] | None,
    used_entry: Callable[[], bool],
) -> None:
    uncalled = {
        inner.co_qualname: inner
        for inner in _nested(code)
        if inner.co_qualname == "check" or (inner.co_name.startswith("test_") and "<locals>" not in inner.co_qualname)
    }
    if uncalled:
        _forget_when_called(uncalled)
    helper = defined().get("check")
    try:
        exec(code, names)
        exited = False
    except SystemExit as end:
        # As `unittest.main` does. A candidate's exit never arrives as an exception.
        if end.code not in (None, 0):
            raise
        exited = True
    names = defined()
    check = names.get("check")
    is_new = check is not helper and callable(check) and not is_handle(check)
    if is_new and ("check" in uncalled or (entry and not used_entry())):
        _call(check, entry, optional_too=True)
    if "unittest" in sys.modules and not exited:
        _run_test_cases(names)
    for name in list(uncalled):
        # One test function may have called another.
        if name in uncalled and name != "check":
            _run_function(name, names, entry)


def _run_function(name: str, names: dict[str, Any], entry: Callable[[], Any] | None) -> None:
    owner, _, method = name.rpartition(".")
    if name in names:
        _call(names[name], entry)
    elif owner.startswith("Test") and owner in names and not _is_test_case(names[owner]):
        instance = names[owner]()
        test = getattr(instance, method)
        if hasattr(instance, "setup_method"):
            _call(instance.setup_method, lambda: test)
        _call(test, entry)


def _nested(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if type(constant) is CodeType:
            yield constant
            yield from _nested(constant)


def _forget_when_called(uncalled: dict[str, CodeType]) -> None:
    def started(code: CodeType, _: int) -> object:
        uncalled.pop(code.co_qualname, None)
        return _monitoring.DISABLE

    if not _monitoring.get_tool(_TOOL):
        _monitoring.use_tool_id(_TOOL, "gradebox")
    _monitoring.register_callback(_TOOL, _monitoring.events.PY_START, started)
    for code in uncalled.values():
        _monitoring.set_local_events(_TOOL, code, _monitoring.events.PY_START)


def _takes_argument(function: Any, optional_too: bool) -> bool:
    # A decorator such as `mock.patch` supplies arguments itself, so only the outermost function counts.
    parameters = inspect.signature(function, follow_wrapped=False).parameters.values()
    return any(optional_too or (it.default is it.empty and it.kind is it.POSITIONAL_OR_KEYWORD) for it in parameters)


def _call(function: Any, argument: Callable[[], Any] | None, optional_too: bool = False) -> None:
    result = function(argument()) if argument and _takes_argument(function, optional_too) else function()
    if type(result) is CoroutineType:
        import asyncio

        asyncio.run(result)
    elif type(result) is GeneratorType:
        list(result)


def _is_test_case(kind: object) -> bool:
    unittest = sys.modules.get("unittest")
    return bool(unittest and issubclass(type(kind), type) and issubclass(kind, unittest.TestCase))  # type: ignore[arg-type]


def _run_test_cases(names: dict[str, Any]) -> None:
    """Even if the test ran them: a runner that does not exit hides their failures."""
    import unittest

    problems: list[BaseException] = []

    class Result(unittest.TestResult):
        def addError(self, test: object, err: Any) -> None:
            problems.append(err[1])

        addFailure = addError

        def addSubTest(self, test: object, subtest: object, err: Any) -> None:
            problems.extend([err[1]] if err else [])

    for kind in [it for it in names.values() if _is_test_case(it) and it.__module__ == "__main__"]:
        unittest.defaultTestLoader.loadTestsFromTestCase(kind).run(Result())
        if problems:
            raise problems[0]
