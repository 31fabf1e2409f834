"""The stages of a Python grader: `prepare`, `run_body` and `grade`. Each returns a reply for the host."""

import ast
import gc
import inspect
import os
import sys
from collections.abc import Callable
from importlib.machinery import SourceFileLoader
from importlib.util import module_from_spec, spec_from_loader
from types import CodeType
from typing import Any

from . import replies
from .adapters.versions.scopes import keep_locals
from .preload import preload
from .reads import ignores_output_json

_MODULE = "grader"

_path: str
_code: CodeType
_grade: Callable[[Any, Any], object]


class _BadGraderError(Exception):
    """The module ran, but is not a grader."""


def prepare(path: str) -> bytes:
    """Compile the grader and import what it names.

    The value is a line that says whether the grader needs `output_json`, and then the warnings, one to a line.
    """
    global _path, _code
    _path = path
    try:
        with open(path, encoding="utf-8-sig") as file:
            source = file.read()
        tree = ast.parse(source, path)
        needs = "text" if ignores_output_json(source, tree) else "json"
        if "exec" in source:
            keep_locals(tree)
        _code = compile(tree, path, "exec", dont_inherit=True)
        sys.argv[:] = [path]
        warnings = preload(tree, path)
        # Only now, so that no library's import runs the user's code, and last, so that `json.py` hides nothing.
        sys.path += [os.path.dirname(path), "/tmp"]
    except BaseException as error:
        return replies.failure(error)
    gc.freeze()
    return replies.value("\n".join([needs, *warnings]))


def run_body() -> bytes:
    global _grade
    spec = spec_from_loader(_MODULE, SourceFileLoader(_MODULE, _path))
    assert spec is not None
    module = sys.modules[_MODULE] = module_from_spec(spec)
    try:
        exec(_code, module.__dict__)
        _grade = _find_grade(module.__dict__)
    except _BadGraderError as error:
        return replies.message(f"{os.path.basename(_path)}: {error}")
    except BaseException as error:
        return replies.failure(error)
    gc.freeze()
    return replies.value("")


def grade(sample: Any, item: object, *output_json: object) -> bytes:
    try:
        if output_json:
            (sample["output_json"],) = output_json
        return replies.score(_grade(sample, item))
    except BaseException as error:
        return replies.failure(error)


def _find_grade(names: dict[str, Any]) -> Callable[[Any, Any], object]:
    function: Callable[..., object] | None = names.get("grade")
    if function is None and (classes := sys.modules.get("openai_evals")):
        function = classes._grade_function(names)
        if isinstance(function, str):
            raise _BadGraderError(function)
    if not callable(function):
        raise _BadGraderError("it must define a function `grade(sample, item)`")
    signature = inspect.signature(function, follow_wrapped=False)
    place = f"line {function.__code__.co_firstlineno}: " if inspect.isfunction(function) else ""
    if inspect.iscoroutinefunction(function):
        raise _BadGraderError(f"{place}`grade(sample, item)` must not be `async`; call `asyncio.run` inside it")
    # Published graders swap the two, and decorators hide them.
    declared = inspect.signature(function).parameters
    if declared.keys() == {"sample", "item"} and any(it.kind is it.KEYWORD_ONLY for it in declared.values()):
        return lambda sample, item: function(sample=sample, item=item)
    try:
        signature.bind(None, None)
    except TypeError:
        raise _BadGraderError(f"{place}`grade{signature}` must take two arguments, `sample` and `item`") from None
    if list(declared)[:2] == ["item", "sample"]:
        return lambda sample, item: function(item, sample)
    return function
