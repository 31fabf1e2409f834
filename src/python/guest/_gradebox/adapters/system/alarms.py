"""This process's signal handlers and timers. The scheduler decides when `deliver` runs."""

import _signal
from collections.abc import Callable
from math import inf
from time import monotonic, process_time
from types import FrameType
from typing import Any, NamedTuple, NoReturn

from _gradebox import host

SIGALRM: int = _signal.SIGALRM
_IGNORED_BY_DEFAULT = {_signal.SIGCHLD, _signal.SIGCONT, _signal.SIGURG, _signal.SIGWINCH}


class Timer(NamedTuple):
    clock: Callable[[], float]
    due: float
    interval: float

    def left(self) -> float:
        return self.due - self.clock()


handlers: dict[int, Any] = {_signal.SIGINT: _signal.default_int_handler, _signal.SIGPIPE: _signal.SIG_IGN}
#: By the signal that each raises.
timers: dict[int, Timer] = {}
pending: list[int] = []
delivered = 0
#: The time spent waiting, which the C library counts as CPU time.
idle = 0.0


def cpu_time() -> float:
    return process_time() - idle


def set_timer(signal: int, seconds: float, interval: float = 0.0) -> None:
    """Raise `signal` after this long: real time for `SIGALRM`, and CPU time for the others."""
    clock = monotonic if signal == SIGALRM else cpu_time
    timers[signal] = Timer(clock, clock() + seconds, interval)


def time_to_next() -> float:
    return 0.0 if pending else min(map(Timer.left, timers.values())) if timers else inf


def is_delivered() -> bool:
    return not pending


def deliver(frame: FrameType | None) -> None:
    """Run the handlers of the signals that are due."""
    global delivered
    for signal, timer in list(timers.items()):
        if timer.left() <= 0:
            del timers[signal]
            if timer.interval:
                set_timer(signal, timer.interval, timer.interval)
            pending.append(signal)
    while pending:
        signal = pending.pop(0)
        handler = handlers.get(signal, _signal.SIG_DFL)
        if callable(handler):
            delivered += 1
            handler(signal, frame)
        elif handler == _signal.SIG_DFL and signal not in _IGNORED_BY_DEFAULT:
            die(signal)


def die(signal: int) -> NoReturn:
    """End as a process that `signal` killed. The host reads the number back from this message."""
    host.finish(b"Xit was ended by signal %d" % signal)
