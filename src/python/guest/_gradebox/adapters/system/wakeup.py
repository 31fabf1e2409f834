"""The host's one alarm, which brings the scheduler back from code that never blocks."""

import contextlib
from collections.abc import Iterator
from math import inf

from _gradebox import host

from .tasks import now

SOON = 0.001
_due = inf


def within(seconds: float) -> None:
    global _due
    # An alarm that comes early does no harm, and keeping it saves a call of the host.
    if (at := now() + seconds) < _due - SOON:
        _due = at
        host.alarm(seconds)


def cancel() -> None:
    if _due < inf:
        forget()
        host.alarm(None)


def forget() -> None:
    """The host has no alarm: it has fired, or this is a forked child."""
    global _due
    _due = inf


@contextlib.contextmanager
def suspended() -> Iterator[None]:
    global _due
    _due = -inf
    try:
        yield
    finally:
        forget()
