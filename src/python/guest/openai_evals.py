"""What a grader written as a class builds on: it subclasses `Grader`, and returns a `Result`."""

import inspect
from collections.abc import Callable
from typing import Any

__all__ = ["Grader", "Result"]


class Result(dict[str, Any]):
    """A score, and why it was given."""

    def __init__(self, score: float, reason: str | None = None) -> None:
        super().__init__(score=score, reason=reason)
        # The entries are the attributes, so a change to `result.score` is what the host reads.
        self.__dict__ = self


class Grader:
    """The one subclass in a grader's file is made with no arguments, and grades every row."""

    def grade(self, case: dict[str, Any], response: str) -> Result | float:
        """Score `response`, the model's text, for `case`, the row's item."""
        raise NotImplementedError


def _grade_function(names: dict[str, Any]) -> Callable[[Any, Any], object] | str:
    """The `grade(sample, item)` that a module's class stands for, or else what is wrong with the module."""
    classes = {it for it in names.values() if isinstance(it, type) and issubclass(it, Grader)}
    classes = {it for it in classes if it.grade is not Grader.grade}
    classes = {it for it in classes if it.__module__ == names["__name__"]} or classes
    leaves = [it for it in classes if not any(it in other.__mro__[1:] for other in classes)]
    if len(leaves) != 1:
        found = ", ".join(sorted(it.__name__ for it in leaves)) or "none"
        return f"it must define one subclass of `Grader` with a method `grade(self, case, response)`, and has {found}"
    method = leaves[0]().grade
    signature = inspect.signature(method)
    try:
        signature.bind(None, None)
    except TypeError:
        return f"`{leaves[0].__name__}.grade` must take `self`, `case` and `response`"
    swapped = list(signature.parameters)[:2] == ["response", "case"]

    def grade(sample: Any, item: Any) -> object:
        if "output_text" not in sample:
            raise LookupError("the row has no output to give as `response`")
        return method(sample["output_text"], item) if swapped else method(item, sample["output_text"])

    return grade
