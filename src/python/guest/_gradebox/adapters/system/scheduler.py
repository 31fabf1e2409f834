"""Runs threads in turns on the one real stack, and does all waiting.

A thread gets its turn when another blocks, and runs on top of it. When one underneath must go on, the top one
is *set aside* if a `Continuation` can bring it back, and is otherwise `dropped`.
"""

import contextlib
import sys
from collections.abc import Callable, Iterator
from math import inf
from types import FrameType
from typing import NoReturn

from _gradebox import host

from . import alarms, continuation, dropped, thread_state, wakeup
from .tasks import Task, Wait, now

#: How long the main thread computes before others get a turn.
_TICK = 0.1
#: The same for other threads, which mostly do better to finish first.
_LONG_TURN = 1.0
#: How long a thread that could go on waits for one that is computing on top of it.
_PATIENCE = 5.0
#: The same for one that is sleeping on top of it.
_GRACE = 0.25
#: These hold locks for moments, in which a thread is better not interrupted.
_DELICATE = ("threading", "queue", "logging", "concurrent", "multiprocessing", "asyncio", "_gradebox")
_MOST_DEFERRALS = 50

main = current = Task(bool, "MainThread")
#: The threads underneath `current`, with what each waits for.
_below: list[tuple[Task, Wait]] = []
#: Those that have not begun, or can be continued.
_aside: list[Task] = []
#: What a signal handler raised while the main thread was underneath.
_raised: list[BaseException] = []

#: Set while the scheduler itself runs.
_busy = False
_deferrals = 0


def _preempted() -> bool:
    """What a thread that was interrupted waits for: nothing."""
    return True


def start(task: Task) -> None:
    if not _aside and not _below:
        current.since = now()
    _aside.append(task)
    arm()


def block(wait: Wait) -> bool:
    """Let other threads run until `wait` is over. Say whether it ended before its timeout."""
    global _busy
    task, was_busy, _busy = current, _busy, True
    try:
        while True:
            _take_signals(None)
            if wait.ready():
                return True
            if dropped.tasks:
                dropped.check(wait)
            if wait.served and wait.has_expired():
                return False
            wait.served = True
            _step(wait)
    finally:
        task.since = now()
        _busy = was_busy
        arm()


def is_alone() -> bool:
    """Whether blocking in the host would hold no other thread up."""
    return not (_aside or _below or dropped.tasks)


def is_wanted_below() -> bool:
    return bool(_raised or _over_below())


def become_only_thread() -> None:
    """Forget the other threads and the timers, as a forked child does."""
    global main, _busy
    main, _busy = current, False
    wakeup.forget()
    for records in (_below, _aside, dropped.tasks, _raised, alarms.timers, alarms.pending):
        records.clear()


def _step(wait: Wait) -> None:
    """Get `current`, which is blocked, one event further."""
    over = _over_below()
    others = [task for task in _aside if task.can_go_on()]
    seen = over + [task.wait for task in others if task.wait]
    leave_at = inf
    if _below and (over or others or _raised):
        frames = _frames(sys._getframe(1))
        if saved := continuation.capture(current.body, frames):
            current.continuation, current.wait = saved, wait
            continuation.unwind(frames)
        if _guards_child(wait):
            # A thread on top could make it miss its timeout, so it counts as computing.
            held, others = others, [task for task in others if _is_timer_due(task)]
            leave_at = _end_of_turn([it for it in over if it.has_expired()])
            if now() < leave_at and not others:
                began = now()
                _idle(wait, leave_at, seen)
                if held and wait.is_over():
                    _rewind(now() - began, wait)
                return
        else:
            leave_at = min((_end_of_grace(it, wait, bool(others)) for it in over), default=inf)
        if _raised or now() >= leave_at:
            _drop(wait, over, frames)
    if others:
        _run(others[0], wait)
    else:
        _idle(wait, leave_at, seen)


def _guards_child(wait: Wait) -> bool:
    return wait.external and wait.deadline < inf and bool(host.children)


def _is_timer_due(task: Task) -> bool:
    return task.wait is not None and task.wait.has_expired()


def _over_below() -> list[Wait]:
    over = [wait for _, wait in _below if wait.is_over()]
    for wait in over:
        wait.noticed = min(wait.noticed, now())
    return over


def _end_of_turn(over: list[Wait]) -> float:
    """When `current`, which is computing, must make way for the threads that had these waits."""
    ends = (it.noticed + _PATIENCE if it.ready() else current.since + it.budget() for it in over)
    return min(ends, default=inf)


def _end_of_grace(over: Wait, wait: Wait, has_help: bool) -> float:
    """When `current`, which is in `wait`, must make way for the thread that had `over`."""
    if not over.ready() and (not over.is_sleep or over is _below[0][1]):
        return -inf
    if wait.external or has_help:
        return over.noticed + _PATIENCE
    end = over.noticed + (_PATIENCE if over.ready is _preempted else _GRACE)
    return end if wait.deadline <= end else -inf


def _frames(frame: FrameType | None) -> list[FrameType]:
    """Those of `current`, outermost first."""
    frames = []
    while frame and frame.f_code is not _run.__code__:
        frames.append(frame)
        frame = frame.f_back
    return frames[::-1]


def _drop(wait: Wait | None, over: list[Wait], frames: list[FrameType]) -> NoReturn:
    expired = [it for it in over if not it.ready()]
    for it in expired:
        it.dropped_thread = True
    current.wait, current.ran = wait, max([now() - current.since] + [it.timeout for it in expired])
    current.given_up = bool(_raised) or any(it.is_limit() for it in expired)
    if len(over) > len(expired) or any(task.can_go_on() for task in _aside):
        _rewind(now() - current.since, None)
    dropped.tasks.append(current)
    continuation.unwind(frames)


def _rewind(seconds: float, own: Wait | None) -> None:
    """Give other threads back the time for which `current` has held them up."""
    now.shift(-seconds)
    if own:
        own.deadline -= seconds
    for _, wait in _below:
        wait.noticed = inf


def _idle(wait: Wait, until: float, seen: list[Wait]) -> None:
    """Sleep in the host until some thread may be able to go on, other than those whose waits were `seen` to be over."""
    # Not those that are over by now: a child may just have ended one, and nothing else would wake us for it.
    waits = [it for it in _waits() if it not in seen] + [wait]
    until = min(until, *(it.deadline for it in waits))
    if until == inf and not any(it.external for it in waits):
        dropped.check_deadlock()
    wakeup.cancel()
    began = now()
    seconds = max(min(until - began, alarms.time_to_next()), 0)
    read, write = [fd for it in waits for fd in it.read], [fd for it in waits for fd in it.write]
    children = [child for it in waits for child in it.children]
    found = True
    # An interruption or a closed descriptor shows when the waits are next looked at.
    with contextlib.suppress(OSError):
        found = any(host.wait(read, write, children, None if seconds == inf else seconds))
    took = now() - began
    alarms.idle += took
    if not found and took < seconds:
        # While a layer is built, the clock stands still.
        now.shift(seconds - took)


def _waits() -> Iterator[Wait]:
    yield from (wait for _, wait in _below)
    yield from (task.wait for task in _aside if task.wait)


def _run(task: Task, wait: Wait) -> None:
    """Give `task` a turn on top of `current`, which is in `wait`."""
    global current, _busy
    _aside.remove(task)
    waiter, loop = current, thread_state.leave_loop()
    _below.append((waiter, wait))
    current = task
    thread_state.swap(waiter, task)
    task.since = now()
    saved, ended, task.continuation, task.wait = task.continuation, task.wait, None, None
    arm()
    try:
        try:
            if saved and ended:
                saved.prepare(max(ended.deadline - now(), 0), _leave_scheduler)
            else:
                _busy = False
            task.context.run(task.body)
        except BaseException:
            # C code may have put an exception of its own in the place of `Unwinding`.
            if continuation.is_unwinding():
                raise continuation.Unwinding from None
            task.fail()
        finally:
            _busy = True
    except continuation.Unwinding:
        continuation.end_unwinding()
    if task.sequel:
        task.body, task.sequel = task.sequel, None
        _aside.append(task)
    elif task.continuation:
        _aside.append(task)
    elif task not in dropped.tasks:
        task.end()
    _below.pop()
    current = waiter
    thread_state.swap(task, waiter)
    thread_state.return_to_loop(loop)


def _leave_scheduler() -> None:
    global _busy
    _busy = False


def _take_signals(frame: FrameType | None) -> None:
    """Run due handlers as the main thread. What they raise waits until that is on top."""
    global current, _busy
    if alarms.timers or alarms.pending:
        task, current, _busy = current, main, bool(_below)
        try:
            alarms.deliver(frame)
        except BaseException as error:
            _raised.append(error)
        finally:
            current, _busy = task, True
    if _raised and not _below:
        raise _raised.pop(0)


def arm() -> None:
    """Have the host interrupt `current` when something else may be due."""
    seconds = alarms.time_to_next()
    if not is_alone():
        time = now()
        due = [task.wait.deadline for task in _aside if task.wait]
        due += [max(wait.deadline, current.since + wait.budget()) for _, wait in _below]
        seconds = min(seconds, 0 if _raised else _TICK, min(due, default=inf) - time)
    if seconds < inf:
        wakeup.within(seconds)


def checkpoint() -> None:
    """For long-running C code to call now and then, since the alarm is noticed only in Python code."""


def interrupt(signal: int, frame: FrameType | None) -> None:
    """The handler of the host's alarm."""
    global _busy
    wakeup.forget()
    # A signal's handler waits for C code to return, as it does natively.
    if _busy or (alarms.timers and frame and frame.f_code is checkpoint.__code__):
        wakeup.within(wakeup.SOON)
        return
    _busy = True
    try:
        _take_signals(frame)
        if not is_alone() and not _defers(frame):
            _preempt()
    finally:
        _busy = False
        arm()


def _defers(frame: FrameType | None) -> bool:
    global _deferrals
    delicate = frame and str(frame.f_globals.get("__name__")).partition(".")[0] in _DELICATE
    _deferrals = _deferrals + 1 if delicate and _deferrals < _MOST_DEFERRALS else 0
    if _deferrals:
        wakeup.within(wakeup.SOON)
    return _deferrals > 0


def _preempt() -> None:
    over = _over_below()
    if _raised or now() >= _end_of_turn(over):
        _drop(None, over, _frames(sys._getframe()))
    wait = Wait(_preempted)
    dropped.check(wait)
    turn_is_up = now() - current.since >= (_LONG_TURN if _below else _TICK)
    wanted: Callable[[Task], bool] = Task.can_go_on if turn_is_up else _is_timer_due
    for task in list(_aside):
        if task in _aside and wanted(task):
            wait.noticed = inf
            _run(task, wait)
    _take_signals(None)


continuation.restartable.add(block.__code__)
