"""Runs a test, and then the checks that it defined but left for a runner to call. Skipping one would be a pass."""

import dis
import inspect
import re
import sys
from collections.abc import Callable, Iterator
from itertools import pairwise
from types import CodeType, CoroutineType, FunctionType, GeneratorType
from typing import Any

from .cases import Outcomes, is_test_case
from .handles import is_handle

_monitoring: Any = sys.monitoring  # type: ignore[attr-defined]
_TOOL = 4
_is_test_name = re.compile("test(?![a-z])").match
_STORES = (dis.opmap["STORE_NAME"], dis.opmap["STORE_GLOBAL"])


def needs_entry_point(code: CodeType) -> bool:
    """Whether the test defines `check(candidate)` and never names it."""
    if not any(inner.co_qualname == "check" and inner.co_argcount for inner in _nested(code)):
        return False
    steps = (step for inner in (code, *_nested(code)) for step in dis.get_instructions(inner))
    return not any(step.argval == "check" and step.opname in ("LOAD_NAME", "LOAD_GLOBAL") for step in steps)


def assigns(code: CodeType, name: str) -> bool:
    """Whether `name` is a variable of the test's own: one that it sets before reading, and not by an import."""
    return any(name in inner.co_names and _sets_first(inner, name) for inner in (code, *_nested(code)))


def _sets_first(code: CodeType, name: str) -> bool:
    # Disassembling is slow, and most names are only read.
    if not any(bytes([store, code.co_names.index(name) & 0xFF]) in code.co_code for store in _STORES):
        return False
    # In the source's order, since the compiler moves `except` blocks to the end.
    uses = []
    for before, step in pairwise(it for it in dis.get_instructions(code) if it.opname != "EXTENDED_ARG"):
        if step.argval == name and step.opname in ("LOAD_NAME", "LOAD_GLOBAL"):
            uses.append((_end(step), False))
        elif step.argval == name and step.opcode in _STORES:
            uses.append((max(_end(before), _end(step)), not before.opname.startswith("IMPORT")))
    return bool(uses) and min(uses)[1]


def _end(step: dis.Instruction) -> tuple[int, int]:
    place = step.positions or dis.Positions()
    return place.end_lineno or 0, place.end_col_offset or 0


def run(
    code: CodeType,
    names: dict[str, Any],
    defined: Callable[[], dict[str, Any]],
    entry: Callable[[], Any] | None,
    used_entry: Callable[[], bool],
) -> None:
    parts = list(_nested(code))
    runner = _Runner(parts, entry)
    helper = defined().get("check")
    outcomes = Outcomes()
    try:
        if "unittest" in sys.modules or any("unittest" in part.co_names for part in (code, *parts)):
            outcomes.watch()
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
            if is_uncalled or (entry and not used_entry() and len(_required(check)) < 2):
                _call(check, entry, optional_too=True)
        if "unittest" in sys.modules:
            outcomes.run_the_rest(names.values())
    finally:
        outcomes.close()
    if parts:
        runner.run_the_rest(names)


class _Runner:
    """Calls the test functions and methods that a test defined and did not call, much as pytest would."""

    def __init__(self, parts: list[CodeType], entry: Callable[[], Any] | None) -> None:
        #: The qualified names of the test's functions and classes.
        self.own = {part.co_qualname for part in parts}
        self.started: set[str] = set()
        self._entry = entry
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
        for name, it in names.items():
            is_suite = self._is_suite(it)
            if is_suite or self._is_due(name, it, called):
                _call_hook(set_up, sys.modules["__main__"])
                set_up = None
                if is_suite:
                    self._run_class(it, called)
                else:
                    self._run(it, names.get("setup_function"), names.get("teardown_function"))

    def _is_due(self, name: str, function: Any, called: set[str]) -> bool:
        if not _is_test_name(name):
            return False
        if name in self.own:
            # One test function may have called another.
            return name not in self.started
        return type(function) is FunctionType and function.__qualname__ in self.own - called and not _required(function)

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
            if _is_test_name(name) and callable(getattr(kind, name)) and f"{base.__qualname__}.{name}" not in called
        ]
        if methods:
            _call_hook(getattr(kind, "setup_class", None), kind)
            for name in methods:
                instance = kind()
                hooks = [getattr(instance, hook, None) for hook in ("setup_method", "teardown_method")]
                self._run(getattr(instance, name), *hooks)
            _call_hook(getattr(kind, "teardown_class", None), kind)
        for inner in list(vars(kind).values()):
            if self._is_suite(inner):
                self._run_class(inner, called)

    def _run(self, test: Any, before: Any, after: Any) -> None:
        _call_hook(before, test)
        _call(test, self._entry)
        _call_hook(after, test)


def _nested(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if type(constant) is CodeType:
            yield constant
            yield from _nested(constant)


def _parameters(function: Any) -> list[inspect.Parameter]:
    # A decorator such as `mock.patch` supplies arguments itself, so only the outermost function counts.
    return list(inspect.signature(function, follow_wrapped=False).parameters.values())


def _required(function: Any) -> list[inspect.Parameter]:
    return [it for it in _parameters(function) if it.default is it.empty and it.kind is it.POSITIONAL_OR_KEYWORD]


def _call_hook(hook: Any, argument: object) -> None:
    if hook:
        _call(hook, lambda: argument)


def _call(function: Any, argument: Callable[[], Any] | None, optional_too: bool = False) -> None:
    result = function(argument()) if argument and (_parameters if optional_too else _required)(function) else function()
    if type(result) is CoroutineType:
        import asyncio

        asyncio.run(result)
    elif type(result) is GeneratorType:
        list(result)
