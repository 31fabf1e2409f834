"""What a test gets as `pytest`: the parts that describe tests. `discovery` runs them."""

import cmath
import re
import sys
from collections.abc import Callable, Mapping
from decimal import Decimal
from numbers import Number
from typing import Any, NoReturn, Self

from _gradebox import host

from . import fixtures
from .marks import Failed, Mark, Skipped

#: Arguments of `main` that change which cases run, or what passes.
_DECIDING = re.compile(r"-[kmoW]|--(deselect|runxfail|doctest|override-ini)|.*::")


def __getattr__(name: str) -> NoReturn:
    if name.startswith("_"):
        raise AttributeError(name)
    host.unsupported(f"`pytest.{name}`")


def fail(reason: str = "", pytrace: bool = True) -> NoReturn:
    raise Failed(reason)


def skip(reason: str = "", **_: object) -> NoReturn:
    raise Skipped(reason)


xfail = skip


def main(args: Any = None, plugins: object = None) -> int:
    """The cases run once the test has ended."""
    if plugins:
        host.unsupported("`pytest.main(plugins=)`")
    for argument in filter(_DECIDING.match, map(str, args or ())):
        host.unsupported(f"the argument `{argument}` of `pytest.main`")
    return 0


class _Marks:
    def __getattr__(self, name: str) -> Mark:
        return Mark(name)


mark = _Marks()


def param(*values: object, marks: Any = (), id: object = None) -> fixtures.Param:
    return fixtures.Param(values, [marks] if type(marks) is Mark else list(marks))


def fixture(
    function: Any = None, *, scope: str = "function", autouse: bool = False, name: str | None = None, **rest: object
) -> Any:
    if rest:
        host.unsupported(f"`pytest.fixture({next(iter(rest))}=)`")

    def declare(function: Callable[..., Any]) -> fixtures.Fixture:
        return fixtures.Fixture(function, name or function.__name__, scope, autouse)

    return declare if function is None else declare(function)


class _Raised:
    type: Any
    value: BaseException

    def __init__(self, expected: Any, match: Any = None) -> None:
        self._expected, self._pattern = expected if isinstance(expected, tuple) else (expected,), match
        # Any other object of the candidate's could claim whatever was raised.
        if not all(issubclass(type(it), type) and issubclass(it, BaseException) for it in self._expected):
            raise TypeError("`raises` takes exception classes")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: Any, error: BaseException | None, _: object) -> bool:
        if error is None:
            fail(f"it did not raise {' or '.join(it.__name__ for it in self._expected)}")
        if not issubclass(kind, self._expected):
            return False
        self.type, self.typename, self.value = kind, kind.__name__, error
        return self._pattern is None or self.match(self._pattern)

    def match(self, pattern: Any) -> bool:
        if not re.search(pattern, str(self.value)):
            raise AssertionError(f"{str(self.value)!r} does not match {pattern!r}")
        return True


def raises(expected_exception: Any, *call: Any, **options: Any) -> _Raised:
    if not call:
        return _Raised(expected_exception, **options)
    with _Raised(expected_exception) as raised:
        call[0](*call[1:], **options)
    return raised


class approx:
    #: So that an array on the left does not compare item by item.
    __array_ufunc__ = None

    def __init__(self, expected: Any, rel: Any = None, abs: Any = None, nan_ok: bool = False) -> None:
        self._expected, self._nan_ok = expected, nan_ok
        self._relative = rel if rel is not None else 1e-6 if abs is None else 0
        self._absolute = 1e-12 if abs is None else abs

    def __repr__(self) -> str:
        return f"approx({self._expected!r})"

    def __eq__(self, actual: object) -> bool:
        return self._is_close(actual, self._expected)

    def _is_close(self, actual: Any, expected: Any) -> bool:
        expected = expected.tolist() if _is_array(expected) else expected
        if _is_array(actual):
            if actual.ndim and _is_number(expected):
                return actual.size > 0 and all(self._is_close(it, expected) for it in actual.flat)
            actual = actual.tolist()
        if isinstance(expected, Mapping):
            is_alike = isinstance(actual, Mapping) and set(actual) == set(expected)
            return is_alike and all(self._is_close(actual[key], it) for key, it in expected.items())
        if isinstance(expected, (list, tuple)):
            is_alike = hasattr(type(actual), "__len__") and len(items := list(actual)) == len(expected)
            return is_alike and all(map(self._is_close, items, expected))
        if not (_is_number(actual) and _is_number(expected)):
            return isinstance(actual, bool) == isinstance(expected, bool) and bool(actual == expected)
        if actual == expected:
            return True
        if not cmath.isfinite(expected):
            return self._nan_ok and cmath.isnan(expected) and cmath.isnan(actual)
        relative = Decimal(self._relative) if isinstance(expected, Decimal) else self._relative
        return bool(abs(expected - actual) <= max(relative * abs(expected), self._absolute))


def _is_number(value: object) -> bool:
    return isinstance(value, Number) and not isinstance(value, bool)


def _is_array(value: object) -> bool:
    numpy = sys.modules.get("numpy")
    return bool(numpy and issubclass(type(value), (numpy.ndarray, numpy.generic)))
