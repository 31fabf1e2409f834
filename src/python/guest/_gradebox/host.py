"""Typed calls of the host: ending the guest, pipes, alarms, waiting and child sandboxes.

Times are on the call's own clock, which is CPU time plus sleep. A call that fails raises `OSError`.
"""

import json
import os
from collections.abc import Iterable, Mapping
from typing import Any, Literal, NamedTuple, NoReturn

import _host

#: Those that have been started and not collected.
children: set[int] = set()


class Ending(NamedTuple):
    #: As `subprocess` gives it: negative if the child did not exit.
    status: int
    description: str
    #: What an isolated child used that cannot work here.
    unsupported: str | None


def unsupported(cause: str) -> NoReturn:
    """End this guest, and make its row an `unsupported` error. It cannot be caught."""
    _host.call(b"U" + cause.encode(errors="replace"))
    raise SystemError


def finish(reply: bytes) -> NoReturn:
    """End this guest as if its request had returned `reply`. It cannot be caught."""
    _host.call(b"R" + reply)
    raise SystemError


def _ask(ask: str, payload: bytes = b"", **arguments: object) -> Any:
    answer = _loads(_host.call(b"P%b\n%b" % (_dumps({"ask": ask, **arguments}).encode(), payload)).decode())
    if "Err" in answer:
        raise OSError(answer["Err"], os.strerror(answer["Err"]))
    return answer["Ok"]


_dumps = json.JSONEncoder().encode
_loads = json.JSONDecoder().decode


def pipe() -> tuple[int, int]:
    reader, writer = _ask("pipe")
    return reader, writer


def dup(fd: int, to: int | None = None) -> int:
    return int(_ask("dup", fd=fd, to=to))


def descriptors() -> list[int]:
    """The open ones. Number 3 is the root folder, which the C library needs."""
    return list(_ask("descriptors"))


def process_id() -> int:
    return int(_ask("id"))


def spare_time() -> float:
    """The seconds that remain before the last tenth of the call's time limit."""
    return float(_ask("spare_time"))


def memory_size() -> int:
    return int(_ask("memory_size"))


def cap_memory(size: int | None) -> None:
    """Refuse to let `memory_size` pass this, here and in forked children."""
    _ask("cap_memory", bytes=size)


def alarm(seconds: float | None) -> None:
    """Raise `SIGALRM` once after this long, in place of any earlier alarm. Waits then fail with `EINTR`."""
    _ask("alarm", seconds=seconds)


def wait(
    read: Iterable[int] = (),
    write: Iterable[int] = (),
    children: Iterable[int] = (),
    timeout: float | None = None,
) -> tuple[list[int], list[int], list[int]]:
    """Wait until a descriptor is ready, a child has ended or `timeout` has passed, and say which."""
    readable, writable, ended = _ask("wait", read=[*read], write=[*write], children=[*children], timeout=timeout)
    return readable, writable, ended


def start(
    how: Literal["fork", "shared", "isolated"],
    function: str,
    payload: bytes = b"",
    descriptors: Mapping[int, int] | None = None,
    imports: str = "",
) -> int:
    """Start a child sandbox that calls `"module:function"` with `payload`, and give its id.

    `fork` copies this interpreter, `shared` starts a fresh one on the same files, and `isolated` a fresh one
    that has its own `/tmp` and cannot see the grader. `descriptors` maps the child's numbers to ours; otherwise
    it has no input and prints to the logs. A fresh child has the libraries warmed that the lines `imports` name.
    It exits with 0 if the function returns `bytes`, and ends when its parent does.
    """
    pairs = [*(descriptors or {}).items()]
    child = int(_ask("start", payload, how=how, function=function, descriptors=pairs, imports=imports))
    children.add(child)
    return child


def collect(child: int) -> Ending:
    """Kill the child unless it has ended, forget it, and say how it ended."""
    children.discard(child)
    return Ending(*_ask("collect", child=child))
