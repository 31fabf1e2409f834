"""A test that replaces `input`, `print`, `sys.stdin` or `sys.stderr` means that for the candidate too.

`link` brings back standard output with each reply, since far more tests replace that.
"""

import builtins
import sys
from collections.abc import Callable
from operator import is_
from types import SimpleNamespace
from typing import Any

_PLACES = ((builtins, "input"), (builtins, "print"), (sys, "stdin"), (sys, "stderr"))


class Streams:
    """Each side has one, made before any test or candidate has run."""

    def __init__(self) -> None:
        self._originals = self._latest = _current()

    def changed(self) -> list[Any] | None:
        """On the tests' side, what to `install` if that is new. `None` in it stands for the original."""
        if all(map(is_, now := _current(), self._latest)):
            return None
        self._latest = ask, show, stdin, stderr = now
        # A mock of `print`, or a buffer, may remember what the test printed itself.
        lent = [_only_call(ask), _only_call(show), stdin, _only_write(stderr)]
        return [None if it is original else ours for it, original, ours in zip(now, self._originals, lent, strict=True)]

    def install(self, lent: list[Any]) -> None:
        for (module, name), theirs, original in zip(_PLACES, lent, self._originals, strict=True):
            setattr(module, name, original if theirs is None else theirs)


def _current() -> list[Any]:
    return [builtins.input, builtins.print, sys.stdin, sys.stderr]


def _only_call(function: Callable[..., object]) -> Callable[..., object]:
    return lambda *arguments, **keywords: function(*arguments, **keywords)


def _only_write(stream: Any) -> object:
    return SimpleNamespace(write=lambda text: stream.write(text), flush=lambda: None)
