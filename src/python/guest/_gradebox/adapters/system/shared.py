"""Objects that processes share: those of `multiprocessing.Manager()`, and `Value` and `Array`.

There is no server. A `_Journal` is a file of changes, which each process replays on its own copies of the
objects. Appending is atomic, so all see one order, and a process that is killed holds nobody up.
"""

import array as arrays
import copy
import itertools
import multiprocessing
import os
import pickle
import queue
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from os import fstat, pread, write
from types import SimpleNamespace
from typing import Any, Self

from _gradebox import host

from . import processes

_POLL = 0.002
_HEADER = 4
_READS = {"__contains__", "__getitem__", "__len__", "__str__", "__add__", "__mul__", "__getattribute__", "__copy__"}
_READS |= {"copy", "count", "index", "get", "items", "keys", "values", "qsize", "empty", "full", "is_set"}
_VIEWS: tuple[Any, ...] = (type({}.keys()), type({}.values()), type({}.items()))
_serials = itertools.count()


def _unique() -> tuple[int, int]:
    return processes.get_pid(), next(_serials)


class _Journal:
    def __init__(self, path: str) -> None:
        self.path = path
        self._file = open(path, "ab+", buffering=0)  # noqa: SIM115
        self._replayed = 0
        self._objects: dict[object, Any] = {}

    def call(self, key: object, method: str, *args: Any, **kwargs: Any) -> Any:
        """Call a method of the object `key`, or make that object if `method` is empty."""
        if method in _READS:
            self._replay(None)
            result = getattr(self._objects[key], method)(*args, **kwargs)
        else:
            ticket = _unique()
            record = pickle.dumps((ticket, key, method, args, kwargs))
            write(self._file.fileno(), len(record).to_bytes(_HEADER) + record)
            result = self._replay(ticket)
        return copy.deepcopy(list(result) if isinstance(result, _VIEWS) else result)

    def _replay(self, last: object) -> Any:
        fd = self._file.fileno()
        while self._replayed < fstat(fd).st_size:
            size = int.from_bytes(pread(fd, _HEADER, self._replayed))
            record = pread(fd, size, self._replayed + _HEADER)
            self._replayed += _HEADER + size
            ticket, key, method, args, kwargs = pickle.loads(record)
            try:
                if method:
                    result = getattr(self._objects[key], method)(*args, **kwargs)
                else:
                    self._objects[key], result = args[0](*args[1:], **kwargs), None
            except Exception:
                if ticket == last:
                    raise
            if ticket == last:
                return result
        return None


_journals: dict[str, _Journal] = {}


def _journal(path: str | None = None) -> _Journal:
    """The one at `path`, or else one that this process has, or else a new one."""
    if path is None and not (path := next(iter(_journals), None)):
        fd, path = tempfile.mkstemp(prefix="pymp-", dir="/tmp")
        os.close(fd)
    if path not in _journals:
        _journals[path] = _Journal(path)
    return _journals[path]


class _Proxy:
    """It names its object, so it can be pickled."""

    _path: str
    _key: object

    @classmethod
    def _of(cls, kind: Callable[..., object], /, *args: Any, **kwargs: Any) -> Self:
        proxy = cls()
        vars(proxy).update(_path=_journal().path, _key=_unique())
        proxy._call("", kind, *args, **kwargs)
        return proxy

    def _call(self, method: str, /, *args: Any, **kwargs: Any) -> Any:
        return _journal(self._path).call(self._key, method, *args, **kwargs)

    def __str__(self) -> str:
        return str(self._call("__str__"))


def _forwarding(name: str, methods: str, base: type[_Proxy] = _Proxy) -> Any:
    def forward(method: str) -> Callable[..., Any]:
        return lambda self, /, *args, **kwargs: self._call(method, *args, **kwargs)

    return type(name, (base,), {"__module__": __name__} | {method: forward(method) for method in methods.split()})


class _Collection(_Proxy):
    def __iter__(self) -> Iterator[Any]:
        yield from self._getvalue()

    def _getvalue(self) -> Any:
        return self._call("copy")


class _List(_Collection):
    def __iadd__(self, items: Any) -> Self:
        self._call("extend", items)
        return self


_ITEMS = "__contains__ __delitem__ __getitem__ __len__ __setitem__ pop"
ListProxy = _forwarding(
    "ListProxy", f"{_ITEMS} __add__ __mul__ append count extend index insert remove reverse sort", _List
)
DictProxy = _forwarding(
    "DictProxy", f"{_ITEMS} clear copy get items keys popitem setdefault update values", _Collection
)


class NamespaceProxy(_Proxy):
    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return self._call("__getattribute__", name)

    def __setattr__(self, name: str, value: object) -> None:
        self._call("__setattr__", name, value)

    def __delattr__(self, name: str) -> None:
        self._call("__delattr__", name)


class ValueProxy(_Proxy):
    def get(self) -> Any:
        return self._call("__getitem__", 0)

    def set(self, value: object) -> None:
        self._call("__setitem__", 0, value)

    value = property(get, set)


def _poll(ready: Callable[[], object], block: bool, timeout: float | None) -> bool:
    end = None if timeout is None or timeout < 0 else time.monotonic() + timeout
    while not ready():
        if not block or (end is not None and time.monotonic() >= end):
            return False
        time.sleep(_POLL)
    return True


class _Queue(_Proxy):
    def _retry(self, stuck: str, error: type[Exception], block: bool, timeout: float | None, *call: Any) -> Any:
        while _poll(lambda: not self._call(stuck), block, timeout):
            try:
                return self._call(*call)
            except error:
                pass
        raise error

    def put(self, item: object, block: bool = True, timeout: float | None = None) -> None:
        self._retry("full", queue.Full, block, timeout, "put_nowait", item)

    def get(self, block: bool = True, timeout: float | None = None) -> Any:
        return self._retry("empty", queue.Empty, block, timeout, "get_nowait")

    def join(self) -> None:
        _poll(lambda: not self._call("__getattribute__", "unfinished_tasks"), True, None)


QueueProxy = _forwarding("QueueProxy", "put_nowait get_nowait qsize empty full task_done", _Queue)


class _Event(_Proxy):
    def wait(self, timeout: float | None = None) -> bool:
        return _poll(lambda: self._call("is_set"), True, timeout)


EventProxy = _forwarding("EventProxy", "set clear is_set", _Event)


class AcquirerProxy(_Proxy):
    def acquire(self, blocking: bool = True, timeout: float | None = None) -> bool:
        return _poll(lambda: self._call("acquire", False), blocking, timeout)

    def release(self, *_: object) -> None:
        self._call("release")

    __enter__, __exit__ = acquire, release


class Manager:
    def __enter__(self) -> Self:
        return self

    def shutdown(self, *_: object) -> None:
        """There is no server to stop."""

    __exit__ = join = shutdown

    def __getattr__(self, name: str) -> Any:
        if name in ("RLock", "Condition", "Barrier", "Pool"):
            host.unsupported(f"`{name}` of a `multiprocessing` manager")
        if name not in _MANAGED:
            raise AttributeError(f"'SyncManager' object has no attribute {name!r}")
        return _MANAGED[name]


def _maker(proxy: Any, kind: Callable[..., object]) -> Callable[..., Any]:
    return lambda *args, **kwargs: proxy._of(kind, *args, **kwargs)


_MANAGED: dict[str, Callable[..., Any]] = {
    "list": _maker(ListProxy, list),
    "dict": _maker(DictProxy, dict),
    "Namespace": _maker(NamespaceProxy, SimpleNamespace),
    "Queue": _maker(QueueProxy, queue.Queue),
    "JoinableQueue": _maker(QueueProxy, queue.Queue),
    "Event": _maker(EventProxy, threading.Event),
    "Lock": _maker(AcquirerProxy, threading.Lock),
    "Semaphore": _maker(AcquirerProxy, threading.Semaphore),
    "BoundedSemaphore": _maker(AcquirerProxy, threading.BoundedSemaphore),
    "Value": lambda typecode, value, lock=True: ValueProxy._of(list, [value]),
    "Array": lambda typecode, sequence, lock=True: ListProxy._of(list, arrays.array(typecode, sequence)),
}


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
