"""Pipes, copies of descriptors, and waiting for them while other threads run."""

import os
import posix
import select
from collections.abc import Iterable
from os import get_blocking, read
from typing import Any

from _gradebox import host

from . import scheduler
from .supply import supply
from .tasks import HostWait


def _number(file: Any) -> int:
    return file if isinstance(file, int) else int(file.fileno())


def _select(
    readers: Iterable[Any], writers: Iterable[Any], others: Iterable[Any], timeout: float | None = None
) -> tuple[list[Any], list[Any], list[Any]]:
    if timeout is not None and timeout < 0:
        raise ValueError("timeout must be non-negative")
    readers, writers = list(readers), list(writers)
    wait = HostWait(timeout, list(map(_number, readers)), list(map(_number, writers)))
    if timeout == 0:
        wait.ready()
    else:
        scheduler.block(wait)
    readable, writable, _ = wait.found
    return [it for it in readers if _number(it) in readable], [it for it in writers if _number(it) in writable], []


def _read(fd: int, size: int) -> bytes:
    if not scheduler.is_alone() and get_blocking(fd):
        wait = HostWait(None, [fd])
        scheduler.block(wait)
    return read(fd, size)


def _dup2(fd: int, fd2: int, inheritable: bool = True) -> int:
    return host.dup(fd, fd2)


def install() -> None:
    for module in (os, posix):
        supply(module, pipe=host.pipe, dup=host.dup, dup2=_dup2, read=_read)
    supply(select, select=_select)
    # Without it, `selectors` uses `select`.
    del select.poll
    # Writes of any size fit in a pipe, and `subprocess` writes this much at a time.
    vars(select)["PIPE_BUF"] = 1 << 20
