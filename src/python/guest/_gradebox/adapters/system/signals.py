"""The `signal` module's functions, on the table and timers of `alarms`."""

import _signal
import _thread
import errno
import math
import sys
import time
from typing import Any

from . import alarms, scheduler
from .supply import supply
from .tasks import Wait

_TIMER_SIGNALS = {0: _signal.SIGALRM, 1: _signal.SIGVTALRM, 2: _signal.SIGPROF}


class ItimerError(OSError):
    pass


def _get_handler(signal: int) -> Any:
    if not 0 < signal < _signal.NSIG:
        raise ValueError("signal number out of range")
    return alarms.handlers.get(signal, _signal.SIG_DFL)


def _set_handler(signal: int, handler: Any) -> Any:
    if scheduler.current is not scheduler.main:
        raise ValueError("signal only works in main thread of the main interpreter")
    if not callable(handler) and handler not in (_signal.SIG_DFL, _signal.SIG_IGN):
        raise TypeError("signal handler must be signal.SIG_IGN, signal.SIG_DFL, or a callable object")
    if signal in (_signal.SIGKILL, _signal.SIGSTOP):
        raise OSError(errno.EINVAL, "Invalid argument")
    previous, alarms.handlers[signal] = _get_handler(signal), handler
    return previous


def _get_timer(which: int) -> tuple[float, float]:
    if which not in _TIMER_SIGNALS:
        raise ItimerError(errno.EINVAL, "Invalid argument")
    timer = alarms.timers.get(_TIMER_SIGNALS[which])
    return (max(timer.left(), 1e-6), timer.interval) if timer else (0.0, 0.0)


def _set_timer(which: int, seconds: float, interval: float = 0.0) -> tuple[float, float]:
    if seconds < 0 or interval < 0:
        raise ItimerError(errno.EINVAL, "Invalid argument")
    previous = _get_timer(which)
    alarms.timers.pop(_TIMER_SIGNALS[which], None)
    if seconds:
        alarms.set_timer(_TIMER_SIGNALS[which], seconds, float(interval))
        scheduler.arm()
    return previous


def _alarm(seconds: int) -> int:
    if not hasattr(seconds, "__index__"):
        raise TypeError(f"'{type(seconds).__name__}' object cannot be interpreted as an integer")
    left, _ = _set_timer(0, max(seconds, 0))
    return max(math.floor(left + 0.5), 1) if left else 0


def raise_signal(signal: int) -> None:
    _get_handler(signal)
    alarms.pending.append(signal)
    if scheduler.current is scheduler.main:
        alarms.deliver(sys._getframe(1))
    else:
        scheduler.block(Wait(alarms.is_delivered))


def _interrupt_main(signal: int = _signal.SIGINT) -> None:
    if callable(_get_handler(signal)):
        raise_signal(signal)


def _pause() -> None:
    before = alarms.delivered
    scheduler.block(Wait(lambda: alarms.delivered > before))


def install() -> None:
    _signal.signal(_signal.SIGALRM, scheduler.interrupt)
    vars(_signal).update(ITIMER_REAL=0, ITIMER_VIRTUAL=1, ITIMER_PROF=2, ItimerError=ItimerError)
    supply(_signal, signal=_set_handler, getsignal=_get_handler, raise_signal=raise_signal, pause=_pause)
    supply(_signal, alarm=_alarm, setitimer=_set_timer, getitimer=_get_timer, siginterrupt=lambda signal, flag: None)
    supply(time, process_time=alarms.cpu_time, process_time_ns=lambda: int(alarms.cpu_time() * 1e9))
    supply(time, thread_time=alarms.cpu_time, thread_time_ns=time.process_time_ns)
    supply(_thread, interrupt_main=_interrupt_main)
