"""What Python keeps for each thread: `threading.local` objects, and the running event loop.

Both are swapped when threads change turns, so using them costs nothing extra.
"""

import sys
import weakref
from typing import Any, NoReturn, Self

from .tasks import Task

_Arguments = tuple[tuple[Any, ...], dict[str, Any]]


class _Entry(weakref.ref["local"]):
    """Compares by identity, whatever its object does."""

    __hash__ = object.__hash__
    __eq__ = object.__eq__


_locals: dict[_Entry, _Arguments] = {}


class local:
    def __new__(cls, /, *args: Any, **kwargs: Any) -> Self:
        if (args or kwargs) and cls.__init__ is object.__init__:
            raise TypeError("Initialization arguments are not supported")
        self = super().__new__(cls)
        _locals[_Entry(self, _locals.pop)] = args, kwargs
        return self

    def __reduce__(self) -> NoReturn:
        raise TypeError("cannot pickle '_thread._local' object")


_names: Any = vars(local)["__dict__"]


def swap(old: Task, new: Task) -> None:
    fresh = []
    for entry, arguments in list(_locals.items()):
        if (it := entry()) is not None:
            old.locals[entry] = _names.__get__(it)
            names = new.locals.pop(entry, None)
            _names.__set__(it, {} if names is None else names)
            if names is None:
                fresh.append((it, arguments))
    for it, (args, kwargs) in fresh:
        type(it).__init__(it, *args, **kwargs)


def leave_loop() -> tuple[Any, Any] | None:
    """Hide the running event loop and its task from the thread that comes next."""
    asyncio = sys.modules.get("_asyncio")
    if not asyncio or (loop := asyncio._get_running_loop()) is None:
        return None
    task = asyncio._swap_current_task(loop, None)
    asyncio._set_running_loop(None)
    return loop, task


def return_to_loop(left: tuple[Any, Any] | None) -> None:
    leave_loop()
    if left:
        sys.modules["_asyncio"]._set_running_loop(left[0])
        sys.modules["_asyncio"]._swap_current_task(*left)
