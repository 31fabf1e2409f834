"""`asyncio` on pipes, where it would use a pair of sockets to wake itself."""

import io
import os
import stat
from types import ModuleType, SimpleNamespace
from typing import Any

from _gradebox import host


class _PipeEnd(io.FileIO):
    def recv(self, size: int) -> bytes:
        return self.read(size) or b""

    def send(self, data: bytes) -> None:
        self.write(data)


def _make_self_pipe(loop: Any) -> None:
    reader, writer = host.pipe()
    os.set_blocking(reader, False)
    loop._ssock, loop._csock = _PipeEnd(reader, "r"), _PipeEnd(writer, "w")
    loop._internal_fds += 1
    loop._add_reader(reader, loop._read_from_self)


def _add_signal_handler(*_: object) -> None:
    host.unsupported("`add_signal_handler` of an event loop; `signal.signal` works")


def patch(asyncio: ModuleType) -> None:
    asyncio.SelectorEventLoop._make_self_pipe = _make_self_pipe
    asyncio.SelectorEventLoop.add_signal_handler = _add_signal_handler
    # WASI has no file type for a pipe.
    asyncio.unix_events.stat = SimpleNamespace(**vars(stat) | {"S_ISFIFO": lambda mode: not stat.S_IFMT(mode)})
    # `to_thread` would import it in every row.
    __import__("concurrent.futures.thread")
