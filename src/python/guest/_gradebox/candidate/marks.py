"""pytest's marks, and what `skip`, `skipif` and `xfail` make of a case."""

import contextlib
import sys
from collections.abc import Iterator
from typing import Any, NamedTuple

from _gradebox import host

from .handles import is_handle


class Skipped(BaseException):
    """Ends one case, with no verdict. A candidate cannot raise it, since only an `Exception` crosses."""


class Failed(BaseException):
    """A failed assertion that `except Exception` does not catch."""


class Mark(NamedTuple):
    name: str
    args: tuple[Any, ...] = ()
    kwargs: dict[str, Any] = {}  # noqa: RUF012

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if len(args) == 1 and not kwargs and callable(args[0]) and not is_handle(args[0]):
            args[0].pytestmark = [*getattr(args[0], "pytestmark", ()), self]
            return args[0]
        return Mark(self.name, self.args + args, self.kwargs | kwargs)

    def holds(self) -> bool:
        conditions = (*self.args, *(it for name, it in self.kwargs.items() if name == "condition"))
        if any(isinstance(it, str) for it in conditions):
            host.unsupported(f"a condition of `pytest.mark.{self.name}` that is a string")
        return not conditions or any(conditions)


def marks_of(*owners: object) -> list[Mark]:
    """Of a test function and its class, and then of the tests' module."""
    if any(type(owner) is Mark for owner in owners):
        # The mark took the function for an argument, and now stands in its place.
        host.unsupported("a pytest mark on a function that the candidate has wrapped")
    found = [getattr(owner, "pytestmark", []) for owner in (*owners, sys.modules["__main__"])]
    return [mark for it in found for mark in (it if isinstance(it, list) else [it])]


def is_parametrized(marks: list[Mark]) -> bool:
    return any(mark.name == "parametrize" for mark in marks)


def expected_failure(marks: list[Mark]) -> Mark | None:
    return next((mark for mark in marks if mark.name == "xfail" and mark.holds()), None)


def is_skipped(marks: list[Mark]) -> bool:
    if any(mark.name == "skip" or (mark.name == "skipif" and mark.holds()) for mark in marks):
        return True
    xfail = expected_failure(marks)
    return xfail is not None and not xfail.kwargs.get("run", True)


@contextlib.contextmanager
def judged_by(marks: list[Mark]) -> Iterator[None]:
    """Around a case. One that is free to fail or pass decides nothing, so it counts as skipped."""
    xfail = expected_failure(marks)
    if xfail is None:
        yield
        return
    is_strict, expected = xfail.kwargs.get("strict"), xfail.kwargs.get("raises")
    try:
        yield
    except (Exception, Failed) as error:
        if expected is not None and not isinstance(error, expected):
            raise
    else:
        if is_strict:
            raise Failed("a case passed that is marked `xfail(strict=True)`")
    if not is_strict:
        raise Skipped("it is marked `xfail`")
