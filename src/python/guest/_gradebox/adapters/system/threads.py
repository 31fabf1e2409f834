"""`threading` on the scheduler: starting and joining, and the lock that its other classes are built on."""

import _thread
import functools
import importlib._bootstrap
import sys
import threading
import time
from collections.abc import Callable
from types import ModuleType, SimpleNamespace
from typing import Any, NoReturn

from _gradebox import host

from . import continuation, dropped, scheduler, thread_state
from .supply import supply
from .tasks import Task, Wait, now

_threading: Any = threading
_SMALLEST_STACK = 32768
_stack_size = 0
#: The threads that a program waits for when it exits.
_joined_at_exit: dict["_Handle", None] = {}


class Lock:
    __slots__ = ("__weakref__", "_held")

    def __init__(self) -> None:
        self._held = False

    def acquire(self, blocking: bool = True, timeout: float = -1) -> bool:
        if timeout != -1 and (timeout < 0 or not blocking):
            raise ValueError("timeout must be a non-negative number, and only for a blocking call")
        if self._held:
            if not blocking or timeout == 0:
                return False
            wait = Wait(self._is_free, None if timeout == -1 else timeout)
            while self._held:
                if not scheduler.block(wait):
                    return False
        self._held = True
        return True

    __enter__ = acquire

    def release(self) -> None:
        if not self._held:
            raise RuntimeError("release unlocked lock")
        self._held = False

    def __exit__(self, *_: object) -> None:
        self.release()

    def locked(self) -> bool:
        return self._held

    def _is_free(self) -> bool:
        return not self._held

    _at_fork_reinit = __init__

    def __reduce__(self) -> NoReturn:
        raise TypeError("cannot pickle '_thread.lock' object")


class _Handle(Task):
    """A `Thread` as the scheduler sees it, and as `threading` expects to see the system's."""

    _timed_out = False

    def __init__(self, thread: Any) -> None:
        super().__init__(thread.run, thread.name, thread._context)
        self.thread = thread

    def join(self, timeout: float | None = None) -> None:
        if self._timed_out and self in dropped.tasks and self.can_go_on():
            dropped.refuse(self)
        wait = Wait(self.is_done, timeout)
        self._timed_out = not scheduler.block(wait)

    def _set_done(self) -> None:
        self.done = True

    def fail(self) -> None:
        self.thread._invoke_excepthook(self.thread)

    def end(self) -> None:
        self.done = True
        _threading._active.pop(self.ident, None)
        _joined_at_exit.pop(self, None)


class _BareTask(Task):
    def fail(self) -> None:
        if not isinstance(sys.exception(), SystemExit):
            sys.excepthook(*sys.exc_info())

    def end(self) -> None:
        self.done = True
        _threading._active.pop(self.ident, None)


def _start(thread: Any) -> None:
    if not thread._initialized:
        raise RuntimeError("thread.__init__() not called")
    if thread._started.is_set():
        raise RuntimeError("threads can only be started once")
    handle = thread._os_thread_handle = _Handle(thread)
    thread._ident = thread._native_id = handle.ident
    thread._started._flag = True
    _threading._active[handle.ident] = thread
    if not thread.daemon:
        _joined_at_exit[handle] = None
    if type(thread).run is threading.Timer.run:
        # Its time runs from now, and not from its first turn.
        handle.body, handle.wait = functools.partial(_fire, thread), Wait(thread.finished.is_set, thread.interval)
    scheduler.start(handle)


def _fire(timer: Any) -> None:
    if not timer.finished.is_set():
        timer.function(*timer.args, **timer.kwargs)
    timer.finished.set()


def _start_new_thread(function: Callable[..., object], args: tuple[Any, ...], kwargs: Any = None) -> int:
    task = _BareTask(functools.partial(function, *args, **kwargs or {}), getattr(function, "__name__", "?"))
    scheduler.start(task)
    return task.ident


def _wait_for_event(event: Any, timeout: float | None = None) -> bool:
    """`Event.wait` without a `with`, so that a thread can be continued in it."""
    if event._flag:
        return True
    waiter = Lock()
    waiter.acquire()
    event._cond._waiters.append(waiter)
    seconds = -1 if timeout is None else max(timeout, 0)
    if event._flag:
        # Another thread had a turn before the waiter was listed.
        seconds = 0
    was_set = waiter.acquire(True, seconds)
    if waiter in event._cond._waiters:
        event._cond._waiters.remove(waiter)
    return was_set or bool(event._flag)


def _join_all() -> None:
    while _joined_at_exit:
        next(iter(_joined_at_exit)).join()


def _get_ident() -> int:
    return scheduler.current.ident


def _set_stack_size(size: int = 0) -> int:
    """All threads share the one stack, which is as large as it can be."""
    global _stack_size
    if size and size < _SMALLEST_STACK:
        raise ValueError(f"size not valid: {size} bytes")
    previous, _stack_size = _stack_size, size.__index__()
    return previous


def _sleep(seconds: float) -> None:
    if not seconds >= 0:
        raise ValueError("sleep length must be non-negative")
    if seconds > threading.TIMEOUT_MAX:
        raise OverflowError("timestamp out of range for platform time_t")
    wait = Wait(None, float(seconds))
    scheduler.block(wait)


def after_fork() -> None:
    for task in [thread._os_thread_handle for thread in _threading._active.values()]:
        if task is not scheduler.current:
            task._set_done()
    scheduler.become_only_thread()
    _joined_at_exit.clear()
    _threading._after_fork()


def install() -> None:
    # Imports keep the C locks, which are faster and never block on one real thread.
    importlib._bootstrap._thread = SimpleNamespace(**vars(_thread))  # type: ignore[attr-defined]
    scheduler.main.ident = _thread.get_ident()
    for module in (_thread, threading):
        supply(module, get_ident=_get_ident, get_native_id=_get_ident, stack_size=_set_stack_size)
    supply(_thread, start_new_thread=_start_new_thread, start_new=_start_new_thread)
    supply(time, sleep=_sleep)
    vars(_thread).update(allocate_lock=Lock, allocate=Lock, LockType=Lock, _local=thread_state.local)
    vars(threading).update(Lock=Lock, _allocate_lock=Lock, _LockType=Lock, _CRLock=None, local=thread_state.local)
    _threading._thread_shutdown = _join_all
    _threading.Thread.start = _start
    _threading.Thread.native_id = _threading.Thread.ident
    _threading.Event.wait = _wait_for_event
    _threading._time = now
    _threading._main_thread._started._cond = threading.Condition(threading.Lock())
    continuation.restartable.add(threading.Semaphore.acquire.__code__)


def patch_queue(queue: ModuleType) -> None:
    vars(queue).update(SimpleQueue=queue._PySimpleQueue, time=now)
    continuation.restartable.update(it.__code__ for it in (queue.Queue.get, queue.Queue.put, queue.Queue.join))


class _PythonApi:
    @property
    def PyThreadState_SetAsyncExc(self) -> NoReturn:
        host.unsupported("raising an exception in another thread, with `PyThreadState_SetAsyncExc`")


def patch_ctypes(ctypes: ModuleType) -> None:
    vars(ctypes)["pythonapi"] = _PythonApi()
