"""A test that replaces `input`, `print`, `sys.stdin` or `sys.stderr` means that for the candidate too.

`link` brings back standard output with each reply, since far more tests replace that.
"""

import builtins
import io
import sys
from collections.abc import Callable, Iterator
from operator import is_
from typing import Any, NoReturn, Self

_PLACES = ((builtins, "input"), (builtins, "print"), (sys, "stdin"), (sys, "stderr"))
_READING = frozenset(["read", "read1", "readinto", "readline", "readlines", "peek", "isatty", "__iter__"])
_WRITING = frozenset(["write", "writelines", "flush", "isatty"])


class Streams:
    """Each side has one, made before any test or candidate has run."""

    def __init__(self) -> None:
        self._originals = self._latest = _current()

    def changed(self) -> list[Any] | None:
        """On the tests' side, what to `install` if that is new. `None` in it stands for the original."""
        if all(map(is_, now := _current(), self._latest)):
            return None
        self._latest = ask, show, stdin, stderr = now
        # Nothing is lent whole: a replacement may hold the answers, the verdict or what the test printed itself.
        lent = [_only_call(ask), _only_call(show), _only(_READING, stdin), _only(_WRITING, stderr)]
        return [None if it is original else ours for it, original, ours in zip(now, self._originals, lent, strict=True)]

    def install(self, lent: list[Any]) -> None:
        for (module, name), theirs, original in zip(_PLACES, lent, self._originals, strict=True):
            setattr(module, name, original if theirs is None else _Borrowed(theirs) if module is sys else theirs)


def _current() -> list[Any]:
    return [builtins.input, builtins.print, sys.stdin, sys.stderr]


def _only_call(function: Callable[..., object]) -> Callable[..., object]:
    return lambda *arguments, **keywords: function(*arguments, **keywords)


def _only(methods: frozenset[str], stream: Any) -> Callable[[str], object]:
    """A function that gives those methods of a stream by name, and its `buffer` in the same way."""

    def member(name: str) -> object:
        if name == "buffer":
            return _only(methods, stream.buffer)
        if name not in methods:
            raise AttributeError(f"the attribute {name!r} of the tests' stream is not available")
        # A stream is usually its own iterator.
        return (line for line in stream) if name == "__iter__" else _only_call(getattr(stream, name))

    return member


class _Borrowed:
    """On the candidate's side, a stream made from what `_only` lent."""

    encoding, closed = "utf-8", False

    def __init__(self, member: Callable[[str], Any]) -> None:
        self._member = member

    def __getattr__(self, name: str) -> Any:
        return _Borrowed(self._member(name)) if name == "buffer" else self._member(name)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._member("__iter__"))  # type: ignore[no-any-return]

    def __next__(self) -> Any:
        return next(iter(self))

    def __enter__(self) -> Self:
        return self

    def close(self, *_: object) -> None:
        """The stream is the tests' to close."""

    __exit__ = close

    def readable(self) -> bool:
        return hasattr(self, "read")

    def writable(self) -> bool:
        return hasattr(self, "write")

    def seekable(self) -> bool:
        return False

    def fileno(self) -> NoReturn:
        raise io.UnsupportedOperation("fileno")
