"""Lets `random` and `bisect` work on a `range` that is too long for `len` here."""

import bisect
import functools
import random
from collections.abc import Callable, Sized
from typing import Any


def install() -> None:
    vars(random)["len"] = _length
    vars(bisect)["bisect_left"] = _for_any_length(bisect.bisect_left, lambda found, wanted: found < wanted)
    right = _for_any_length(bisect.bisect_right, lambda found, wanted: not wanted < found)
    vars(bisect).update(bisect=right, bisect_right=right)


def _length(items: Sized) -> int:
    if type(items) is range and items:
        return (items[-1] - items[0]) // items.step + 1
    return len(items)


def _for_any_length(native: Callable[..., int], lies_before: Callable[[Any, Any], bool]) -> Callable[..., int]:
    @functools.wraps(native)
    def search(a: Any, x: Any, lo: int = 0, hi: int | None = None, *, key: Any = None) -> int:
        if type(a) is not range or lo < 0:
            return native(a, x, lo, hi, key=key)
        hi = _length(a) if hi is None else hi
        while lo < hi:
            middle = (lo + hi) // 2
            if lies_before(a[middle] if key is None else key(a[middle]), x):
                lo = middle + 1
            else:
                hi = middle
        return lo

    return search
