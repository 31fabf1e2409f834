"""numpy's legacy random functions, which give C's `long`. Its code needs the 32-bit default, and gets it here."""

import functools
from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np

from ...hooks import replace_method
from .arrays import serves_user, widen

_COUNTS = "binomial geometric hypergeometric logseries multinomial negative_binomial poisson random_integers zipf"
_PICKS = ("choice", "permutation")


def patch(random: ModuleType) -> None:
    state = random.RandomState
    methods = {name: _widened(getattr(state, name)) for name in (*_COUNTS.split(), *_PICKS)}
    for name, method in {**methods, "randint": _randint(state.randint)}.items():
        replace_method(state, name, method)
        setattr(random, name, getattr(random.mtrand._rand, name))


def _widened(native: Callable[..., Any]) -> Callable[..., Any]:
    picks = native.__name__ in _PICKS

    @functools.wraps(native)
    def draw(self: object, *arguments: Any, **options: Any) -> Any:
        drawn = native(self, *arguments, **options)
        keeps_dtype = picks and arguments and isinstance(arguments[0], np.ndarray)
        return widen(drawn) if not keeps_dtype and serves_user() else drawn

    return draw


def _randint(native: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(native)
    def randint(self: object, low: Any, high: Any = None, size: Any = None, dtype: Any = int) -> Any:
        if dtype is not int or not serves_user():
            return native(self, low, high, size, dtype)
        drawn = native(self, low, high, size, np.int64)
        return drawn if isinstance(drawn, np.ndarray) else int(drawn)

    return randint
