"""A `Channel` carries messages over a pair of pipes, each with its length before it."""

import io
import os
import struct
from collections.abc import Callable

_LENGTH = struct.Struct("<I")
_CHUNK = 1 << 16
#: Most messages come whole in a read of this size.
_USUAL = 400


class OversizeError(Exception):
    """A message is longer than its reader allows."""


class Channel:
    def __init__(self, reader: int, writer: int, longest: int, wait: Callable[[int, bool], None] | None = None) -> None:
        """`wait` is called with a descriptor before each read, and with `True` too before each write."""
        self._reader, self._writer = reader, writer
        # `os.read` would let another thread run, which might take the reply for its own.
        self._read = io.FileIO(reader, closefd=False).read
        self._longest = longest
        self._wait = wait
        self._pending = bytearray()

    def send(self, message: bytes) -> None:
        rest = _LENGTH.pack(len(message)) + message
        while rest:
            if self._wait:
                self._wait(self._writer, True)
            rest = rest[os.write(self._writer, rest) :]

    def receive(self) -> bytearray:
        self._fill(_LENGTH.size)
        (length,) = _LENGTH.unpack_from(self._pending)
        if length > self._longest:
            raise OversizeError
        end = _LENGTH.size + length
        self._fill(end)
        message = self._pending[_LENGTH.size : end]
        del self._pending[:end]
        return message

    def _fill(self, length: int) -> None:
        while (missing := length - len(self._pending)) > 0:
            if self._wait:
                self._wait(self._reader, False)
            if not (chunk := self._read(max(min(missing, _CHUNK), _USUAL))):
                raise EOFError
            self._pending += chunk
