"""The positions that pandas gives to users' code, and a `dtype=int` that it would resolve in 32 bits."""

import functools
from types import ModuleType
from typing import Any

import numpy as np

from .arrays import giving, widen


def patch(pandas: ModuleType) -> None:
    for name in ("argmax", "argmin", "argsort", "searchsorted"):
        setattr(pandas.Series, name, giving(widen, getattr(pandas.Series, name)))
    native = pandas.DataFrame.to_numpy

    @functools.wraps(native)
    def to_numpy(self: object, dtype: Any = None, *arguments: Any, **options: Any) -> Any:
        return native(self, np.dtype(int) if dtype is int else dtype, *arguments, **options)

    pandas.DataFrame.to_numpy = to_numpy
