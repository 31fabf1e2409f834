"""Resource limits that a process sets on itself, behind the `resource` module."""

import _signal

from _gradebox import host

from . import alarms, scheduler

CPU, FSIZE, DATA, STACK, CORE, RSS, NPROC, NOFILE, MEMLOCK, AS = range(10)
INFINITY = -1
_KINDS = 16
#: What a native interpreter has mapped before it runs anything.
_INTERPRETER = 16 << 20
_ADDRESSABLE = 1 << 32
_DEFAULTS = {STACK: (8 << 20, INFINITY), NOFILE: (1024, 1 << 20), CORE: (0, INFINITY)}

#: Those that have been set.
limits: dict[int, tuple[int, int]] = {}


def get_limit(resource: int) -> tuple[int, int]:
    if not 0 <= resource < _KINDS:
        raise ValueError("invalid resource specified")
    return limits.get(resource, _DEFAULTS.get(resource, (INFINITY, INFINITY)))


def set_limit(resource: int, new: tuple[int, int]) -> None:
    get_limit(resource)
    soft, hard = (int(range(it).stop) for it in new)
    if hard != INFINITY and not 0 <= soft <= hard:
        raise ValueError("current limit exceeds maximum limit")
    limits[resource] = soft, hard
    if resource == CPU:
        _limit_cpu(soft, hard)
    elif resource in (AS, DATA):
        _limit_memory()


def _limit_memory() -> None:
    sizes = [size for kind in (AS, DATA) if 0 <= (size := get_limit(kind)[0]) < _ADDRESSABLE]
    host.cap_memory(host.memory_size() + max(min(sizes) - _INTERPRETER, 0) if sizes else None)


def _limit_cpu(soft: int, hard: int) -> None:
    for signal, seconds in ((_signal.SIGKILL, hard), (_signal.SIGXCPU, INFINITY if soft == hard else soft)):
        alarms.timers.pop(signal, None)
        if seconds != INFINITY:
            alarms.set_timer(signal, max(seconds, 1))
    scheduler.arm()
