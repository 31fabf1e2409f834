"""Shares objects between processes, with no server.

A `Journal` is a file of changes, which each process replays on its own copies of the objects. Appending is
atomic, so all see one order, and a process that is killed holds nobody up.
"""

import copy
import itertools
import os
import pickle
import tempfile
from os import fstat, pread, write
from typing import Any

from . import processes

_HEADER = 4
_READS = {"__contains__", "__getitem__", "__len__", "__str__", "__add__", "__mul__", "__getattribute__", "__copy__"}
_READS |= {"copy", "count", "index", "get", "items", "keys", "values", "qsize", "empty", "full", "is_set"}
_VIEWS: tuple[Any, ...] = (type({}.keys()), type({}.values()), type({}.items()))
_serials = itertools.count()


def unique() -> tuple[int, int]:
    return processes.get_pid(), next(_serials)


class Journal:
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
            ticket = unique()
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


_journals: dict[str, Journal] = {}


def find(path: str | None = None) -> Journal:
    """The one at `path`, or else one that this process has, or else a new one."""
    if path is None and not (path := next(iter(_journals), None)):
        fd, path = tempfile.mkstemp(prefix="pymp-", dir="/tmp")
        os.close(fd)
    if path not in _journals:
        _journals[path] = Journal(path)
    return _journals[path]
