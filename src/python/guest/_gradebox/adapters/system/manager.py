"""`multiprocessing.Manager()`: proxies for objects that are kept in a `journal`."""

import array
import queue
import threading
import time
from collections.abc import Callable, Iterator
from types import SimpleNamespace
from typing import Any, Self

from _gradebox import host

from . import journal

_POLL = 0.002


class _Proxy:
    """It names its object, so it can be pickled."""

    _path: str
    _key: object

    @classmethod
    def _of(cls, kind: Callable[..., object], /, *args: Any, **kwargs: Any) -> Self:
        proxy = cls()
        vars(proxy).update(_path=journal.find().path, _key=journal.unique())
        proxy._call("", kind, *args, **kwargs)
        return proxy

    def _call(self, method: str, /, *args: Any, **kwargs: Any) -> Any:
        return journal.find(self._path).call(self._key, method, *args, **kwargs)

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

    def __imul__(self, times: int) -> Self:
        self._call("__imul__", times)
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
    "Array": lambda typecode, sequence, lock=True: ListProxy._of(list, array.array(typecode, sequence)),
}
