"""numpy's names for its default integer, and the indices and counts that it gives to users' code."""

import functools
import sys
from collections.abc import Callable
from types import FrameType, ModuleType
from typing import Any

import numpy as np
from numpy._core import arrayprint

from ...hooks import is_users, replace_method

_INDEX_METHODS = ("argmax", "argmin", "argpartition", "argsort", "nonzero", "searchsorted")
_INDEX_FUNCTIONS = ("bincount", "lexsort", "ravel_multi_index", "unravel_index")
_INTP = np.dtype(np.intp)
_PASSED_THROUGH = (np.__path__[0] + "/", __file__.rpartition("/")[0] + "/")


def patch(numpy: ModuleType) -> None:
    for name in _INDEX_METHODS:
        replace_method(np.ndarray, name, giving(widen, getattr(np.ndarray, name)))
    changes: dict[str, Callable[[Any], Any]] = {
        **dict.fromkeys(_INDEX_FUNCTIONS, widen),
        "where": lambda found: widen(found) if type(found) is tuple else found,
        "count_nonzero": lambda count: int(count) if np.ndim(count) == 0 else widen(count),
        "histogram": lambda found: (widen(found[0]), found[1]),
        "unique": lambda found: (found[0], *widen(found[1:])) if type(found) is tuple else found,
    }
    for name, change in changes.items():
        setattr(numpy, name, giving(change, getattr(numpy, name)))
    np.sctypeDict.update(int=np.int64, int_=np.int64, uint=np.uint64)
    _follow_default(numpy)
    # The types that an array's `repr` does not name.
    unnamed = vars(arrayprint)["_typelessdata"]
    unnamed[unnamed.index(np.int32)] = np.int64


def widen(found: Any) -> Any:
    if type(found) is tuple:
        return tuple(map(widen, found))
    return found.astype(np.int64) if getattr(found, "dtype", None) is _INTP else found


def serves_user() -> bool:
    """Whether the function that asks was called by users' code, directly or through numpy."""
    frame: FrameType | None = sys._getframe(1).f_back
    while frame and (answer := _ends_at_user(frame.f_code.co_filename)) is None:
        frame = frame.f_back
    return bool(frame and answer)


@functools.cache
def _ends_at_user(filename: str) -> bool | None:
    # The warming scripts stand in for users.
    return None if filename.startswith(_PASSED_THROUGH) else is_users(filename) or "/_gradebox/warm/" in filename


def giving(change: Callable[[Any], Any], native: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(native)
    def call(*arguments: Any, **options: Any) -> Any:
        found = native(*arguments, **options)
        return change(found) if serves_user() and options.get("out") is None else found

    return call


def _follow_default(numpy: ModuleType) -> None:
    """Make `int_` and `uint` as wide as the default integer is for the code that names them."""
    names, native = vars(numpy), numpy.__getattr__
    del names["int_"], names["uint"]

    def find(name: str) -> Any:
        if name in ("int_", "uint"):
            return np.dtype(f"{name[0]}{np.dtype(int).itemsize}").type
        return native(name)

    names["__getattr__"] = find
