"""`multiprocessing.Value` and `Array`: numbers of a C type, kept in a list of the `manager`'s."""

import array as arrays
import multiprocessing
from typing import Any, Self

from _gradebox import host

from .manager import ListProxy


class _Typed:
    """Items of a C type, with the lock that guards them if there is one."""

    def __init__(self, typecode: object, items: Any, lock: Any) -> None:
        typecode = getattr(typecode, "_type_", typecode)
        if not isinstance(typecode, str) or typecode not in "?bBhHiIlLqQfd":
            host.unsupported(f"a shared `Value` or `Array` of type {typecode!r}; numbers work")
        # A C `long` has 64 bits on Linux.
        self._typecode = {"l": "q", "L": "Q"}.get(typecode, typecode)
        self._items = ListProxy._of(list, [self._stored(item) for item in items])
        self._lock = multiprocessing.RLock() if lock is True else lock
        if self._lock:
            self.acquire, self.release = self._lock.acquire, self._lock.release

    def _stored(self, item: Any) -> Any:
        if self._typecode == "?":
            return bool(item)
        if self._typecode in "fd":
            return arrays.array(self._typecode, [item])[0]
        span = 1 << 8 * arrays.array(self._typecode).itemsize
        lowest = -span // 2 if self._typecode.islower() else 0
        return (range(item).stop - lowest) % span + lowest

    def get_lock(self) -> Any:
        return self._lock

    def get_obj(self) -> Self:
        return self

    def __enter__(self) -> bool:
        return bool(self.acquire())

    def __exit__(self, *_: object) -> None:
        self.release()


class Synchronized(_Typed):
    @property
    def value(self) -> Any:
        return self._items[0]

    @value.setter
    def value(self, item: Any) -> None:
        self._items[0] = self._stored(item)


class SynchronizedArray(_Typed):
    def __len__(self) -> int:
        return len(self._items)

    def __getitem__(self, at: int | slice) -> Any:
        return self._items[at]

    def __setitem__(self, at: int | slice, new: Any) -> None:
        if isinstance(at, slice) and len(new) != len(self[at]):
            raise ValueError("Can only assign sequence of same size")
        self._items[at] = [self._stored(item) for item in new] if isinstance(at, slice) else self._stored(new)


def value(typecode_or_type: object, initial: Any = 0, *, lock: Any = True) -> Synchronized:
    return Synchronized(typecode_or_type, [initial], lock)


def array(typecode_or_type: object, size_or_initializer: Any, *, lock: Any = True) -> SynchronizedArray:
    items = [0] * size_or_initializer if isinstance(size_or_initializer, int) else size_or_initializer
    return SynchronizedArray(typecode_or_type, items, lock)


def raw_value(typecode_or_type: object, initial: Any = 0) -> Synchronized:
    return value(typecode_or_type, initial, lock=False)


def raw_array(typecode_or_type: object, size_or_initializer: Any) -> SynchronizedArray:
    return array(typecode_or_type, size_or_initializer, lock=False)
