"""Child sandboxes as processes: their ids, forking, waiting and signals."""

import _signal
import errno
import os
import random
import traceback
from collections.abc import Callable
from os import _exit, strerror
from typing import Literal, NoReturn

from _gradebox import entry, host

from . import alarms, scheduler, signals, threads
from .supply import supply
from .tasks import HostWait

#: Process ids are the host's ids plus this.
_FIRST_PID = 1000
#: Fewer would make `Pool()` stall behind one stuck job.
_CORES = 2
_WNOHANG = 1
_ENDING = {getattr(_signal, f"SIG{name}") for name in ("KILL", "TERM", "INT", "HUP", "QUIT", "ABRT")}

_pid = os.getpid()
_parent_pid = 1
#: The statuses of children that have been killed and not yet waited for.
_killed: dict[int, int] = {}
_at_fork: dict[str, list[Callable[[], object]]] = {"before": [], "after_in_parent": [], "after_in_child": []}
_forked: Callable[[], int]


def start(how: Literal["fork", "shared"], function: str, payload: bytes, fds: dict[int, int], imports: str = "") -> int:
    """Give the new process's id. It must call `begin`."""
    return _FIRST_PID + host.start(how, function, payload, fds, imports)


def begin(parent_pid: int) -> None:
    global _pid, _parent_pid
    _pid, _parent_pid = _FIRST_PID + host.process_id(), parent_pid


def get_pid() -> int:
    return _pid


def fork(function: Callable[[], int]) -> int:
    """Run `function` in a copy of this process, which exits with the status that it returns."""
    global _forked
    for hook in reversed(_at_fork["before"]):
        hook()
    _forked = function
    try:
        return start("fork", f"{__name__}:_run_forked", b"", {fd: fd for fd in host.descriptors()})
    finally:
        del _forked
        for hook in _at_fork["after_in_parent"]:
            hook()


def _run_forked(_: bytes) -> NoReturn:
    status = 1
    try:
        begin(_pid)
        host.children.clear()
        _killed.clear()
        threads.after_fork()
        random.seed()
        for hook in _at_fork["after_in_child"]:
            hook()
        status = _forked()
    except Exception:
        traceback.print_exc()
    finally:
        _exit(status)


def _register_at_fork(**hooks: Callable[[], object]) -> None:
    for when, hook in hooks.items():
        _at_fork[when].append(hook)


def has_ended(pid: int, timeout: float | None) -> bool:
    wait = HostWait(timeout, children=[pid - _FIRST_PID])
    if timeout == 0:
        return bool(wait.ready())
    return scheduler.block(wait)


def waitpid(pid: int, options: int) -> tuple[int, int]:
    if pid <= 0 and (host.children or _killed):
        host.unsupported("`os.waitpid` for any child, and not a named one")
    timeout = 0 if options & _WNOHANG else None
    if not has_ended(pid, timeout):
        return 0, 0
    status = _killed.pop(pid) if pid in _killed else host.collect(max(pid - _FIRST_PID, 0)).status
    return pid, -status if status < 0 else status << 8


def _kill(pid: int, signal: int) -> None:
    if pid in (_pid, 0):
        if signal:
            signals.raise_signal(signal)
    elif pid - _FIRST_PID in host.children:
        if signal in _ENDING:
            ended = has_ended(pid, 0)
            status = host.collect(pid - _FIRST_PID).status
            _killed[pid] = status if ended else -signal
        elif signal:
            host.unsupported(f"sending signal {int(signal)} to a child process")
    elif pid == _parent_pid:
        if signal:
            host.unsupported("sending a signal to the parent process")
    elif pid not in _killed:
        raise ProcessLookupError(errno.ESRCH, strerror(errno.ESRCH))


def exit_code(status: int) -> int:
    return -(status & 0x7F) or status >> 8


def _refusal(name: str) -> Callable[..., NoReturn]:
    return lambda *_: host.unsupported(f"`os.{name}`; `multiprocessing` and `subprocess` work")


def _nothing(*_: object) -> None:
    """Each child is a group of its own already, and ends with its parent."""


def install() -> None:
    vars(os).update(WNOHANG=_WNOHANG)
    supply(os, getpid=get_pid, getppid=lambda: _parent_pid, getpgid=lambda pid: pid or _pid, getpgrp=get_pid)
    supply(os, setsid=_nothing, setpgrp=_nothing, setpgid=_nothing, nice=lambda increment: 0)
    supply(os, kill=_kill, killpg=_kill, waitpid=waitpid, register_at_fork=_register_at_fork)
    supply(os, abort=lambda: alarms.die(_signal.SIGABRT), waitstatus_to_exitcode=exit_code)
    supply(os, WIFEXITED=lambda it: not it & 0x7F, WEXITSTATUS=lambda it: it >> 8, WIFSTOPPED=lambda it: False)
    supply(os, WIFSIGNALED=lambda it: it & 0x7F > 0, WTERMSIG=lambda it: it & 0x7F)
    supply(os, cpu_count=lambda: _CORES, process_cpu_count=lambda: _CORES)
    supply(os, sched_getaffinity=lambda pid: set(range(_CORES)))
    supply(os, **{name: _refusal(name) for name in ("fork", "forkpty", "execv", "execve", "posix_spawn", "wait")})
    entry.find(f"{__name__}:_run_forked")
