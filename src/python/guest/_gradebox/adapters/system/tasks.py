"""The scheduler's records: a `Task` is a thread, and a `Wait` is what one is waiting for."""

import itertools
from collections.abc import Callable, Sequence
from contextvars import Context
from math import inf
from time import monotonic
from typing import Any

from _gradebox import host

from .continuation import Continuation

#: A shorter timeout is taken for polling, and not for the most that a thread may take.
_POLLING = 0.1
#: How long a thread may compute while another is polling or sleeping.
_POLLED_BUDGET = 1.0

_idents = itertools.count(1000)


class Clock:
    """Monotonic time, less the time for which one thread has held others up."""

    def __init__(self) -> None:
        self._offset = 0.0

    def __call__(self) -> float:
        return monotonic() + self._offset

    def shift(self, seconds: float) -> None:
        self._offset += seconds


now = Clock()


class Wait:
    """It is over when `ready` says so or `timeout` has passed."""

    read: Sequence[int] = ()
    write: Sequence[int] = ()
    children: Sequence[int] = ()
    #: Whether it is for something outside this process, which the host can wait for.
    external = False
    #: Whether other threads have been offered a turn.
    served = False
    #: Whether a thread was given up during it.
    dropped_thread = False
    #: When it was first seen to be over.
    noticed = inf

    def __init__(self, ready: Callable[[], object] | None = None, timeout: float | None = None) -> None:
        self.ready = ready or bool
        self.is_sleep = ready is None
        self.timeout = inf if timeout is None else timeout
        self.deadline = inf if timeout is None else now() + timeout

    def is_over(self) -> bool:
        return self.has_expired() or bool(self.ready())

    def has_expired(self) -> bool:
        return self.deadline < inf and now() >= self.deadline

    def is_limit(self) -> bool:
        """Whether its expiry means that the waiter has given up."""
        return not self.is_sleep and self.timeout >= _POLLING

    def budget(self) -> float:
        """How long a thread may compute on top of it, once it has expired."""
        return self.timeout if self.is_limit() else max(self.timeout, _POLLED_BUDGET)


class HostWait(Wait):
    """A wait for descriptors or child sandboxes. `found` holds those that were ready."""

    external = True

    def __init__(
        self, timeout: float | None, read: Sequence[int] = (), write: Sequence[int] = (), children: Sequence[int] = ()
    ) -> None:
        super().__init__(self._poll, timeout)
        self.read, self.write, self.children = read, write, children
        self.found: tuple[list[int], list[int], list[int]] = [], [], []

    def _poll(self) -> bool:
        try:
            self.found = host.wait(self.read, self.write, self.children, 0)
        except InterruptedError:
            return False
        except OSError:
            # Another thread closed it or collected it, which the waiter finds out when it goes on.
            self.found = [*self.read], [*self.write], [*self.children]
        return any(self.found)


class Task:
    """A thread. Subclasses say what happens when it fails or ends."""

    done = False
    #: What it waits for, unless it is computing.
    wait: Wait | None = None
    continuation: Continuation | None = None
    #: Set by `body` before it returns, to be called in a later turn.
    sequel: Callable[[], object] | None = None
    #: When it last began to compute.
    since = 0.0
    #: For one that could not be kept: how long it had run, and whether its waiter gave up on it.
    ran = 0.0
    given_up = False

    def __init__(self, body: Callable[[], object], name: str, context: Context | None = None) -> None:
        self.body, self.name = body, name
        self.context = Context() if context is None else context
        self.ident = next(_idents)
        #: Its `__dict__` of each `threading.local`, while another thread runs.
        self.locals: dict[object, dict[str, Any]] = {}

    def is_done(self) -> bool:
        return self.done

    def can_go_on(self) -> bool:
        return self.wait is None or self.wait.is_over()

    def fail(self) -> None:
        """Report the exception that is being handled."""

    def end(self) -> None:
        self.done = True
