"""What graders and programs share in calling the native library."""

import asyncio
import contextlib
import itertools
import json
import numbers
import os
import threading
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from . import _native
from ._errors import ConfigError

Limits = Mapping[str, str | float] | str | os.PathLike[str] | None

_tickets = itertools.count()
_awaited: dict[int, asyncio.Future[object]] = {}
# Each process has a thread that passes finished work to the loops that await it.
_relays: dict[int, threading.Thread] = {}


def limits_text(limits: Limits) -> str:
    """The text of a limits file."""
    if isinstance(limits, str | os.PathLike):
        return Path(limits).read_text(encoding="utf-8-sig")
    return "\n".join(f"{json.dumps(key)} = {json.dumps(value, default=str)}" for key, value in (limits or {}).items())


def check_whole(name: str, value: object, least: int, bits: int) -> None:
    if not (isinstance(value, numbers.Integral) and least <= int(value) < 2**bits):
        raise ConfigError(f"`{name}` must be a whole number from {least} and below 2**{bits}, not {value!r}")


async def awaited(start: Callable[..., _native.Task], *args: object) -> Any:
    """Runs a native call on the library's threads. Cancelling this stops the guest."""
    if os.getpid() not in _relays:
        relay = threading.Thread(target=_relay, name="gradebox-results", daemon=True)
        if _relays.setdefault(os.getpid(), relay) is relay:
            relay.start()
    with contextlib.ExitStack() as cleanup:
        ticket = next(_tickets)
        future = _awaited[ticket] = asyncio.get_running_loop().create_future()
        cleanup.callback(_awaited.pop, ticket)
        cleanup.callback(start(*args, ticket).cancel)
        outcome = await future
    if isinstance(outcome, BaseException):
        raise outcome
    return outcome


def _relay() -> None:
    while True:
        _deliver(*_native.next_finished())


def _deliver(ticket: int, outcome: object) -> None:
    if future := _awaited.get(ticket):
        with contextlib.suppress(RuntimeError):  # The loop has closed.
            future.get_loop().call_soon_threadsafe(_settle, future, outcome)


def _settle(future: asyncio.Future[object], outcome: object) -> None:
    if not future.done():
        future.set_result(outcome)
