"""Runs code as the main program of this guest, from its standard streams to its exit status."""

import atexit
import builtins
import contextlib
import io
import sys
import threading
from _io import _IOBase
from collections.abc import Callable
from importlib.machinery import BuiltinImporter, SourceFileLoader
from os import _exit
from types import BuiltinMethodType, CodeType, ModuleType
from typing import NoReturn

_BUFFER = 8192
_FLUSH_FAILED = 120

OnException = Callable[[BaseException], object]


def _new_streams() -> list[io.TextIOWrapper]:
    streams: list[io.TextIOWrapper] = []
    for fd, name in enumerate(("<stdin>", "<stdout>", "<stderr>")):
        mode = "w" if fd else "r"
        raw = io.FileIO(fd, mode, closefd=False)
        raw.name = name
        buffer = io.BufferedWriter(raw, _BUFFER) if fd else io.BufferedReader(raw, _BUFFER)
        errors = "backslashreplace" if fd == 2 else "surrogateescape"
        stream = io.TextIOWrapper(buffer, "utf-8", errors, "\n", line_buffering=fd == 2)
        stream.mode = mode  # type: ignore[misc]
        streams.append(stream)
    return streams


# Made with the layer, so that a program does not pay for them.
_unused = [_new_streams()]
# Dropping a stream would flush and close it.
_replaced = sys.stdin, sys.stdout, sys.stderr


def open_streams() -> None:
    """Put fresh, buffered streams on descriptors 0, 1 and 2, as a piped `python` has them."""
    streams = _unused.pop() if _unused else _new_streams()
    sys.stdin, sys.stdout, sys.stderr = streams
    sys.__stdin__, sys.__stdout__, sys.__stderr__ = streams  # type: ignore[misc]


def run_main(code: CodeType, path: str, argv: list[str], on_exception: OnException | None = None) -> NoReturn:
    """Run `code` as `python path` would, and exit. `on_exception` sees what it raises, other than `SystemExit`."""
    names = new_main(path)
    sys.argv = argv
    try:
        exec(code, names)
    except BaseException as error:
        end(error, on_exception)
    end(None)


def new_main(path: str | None) -> dict[str, object]:
    """The names of a fresh `__main__`."""
    main = sys.modules["__main__"] = ModuleType("__main__")
    names = main.__dict__
    names.update(__builtins__=builtins, __annotations__={}, __loader__=BuiltinImporter)
    if path is not None:
        names.update(__file__=path, __cached__=None, __loader__=SourceFileLoader("__main__", path))
    return names


def end(error: BaseException | None, on_exception: OnException | None = None) -> NoReturn:
    """Exit as the interpreter does once its main program has returned, or has raised `error`."""
    status = 1
    try:
        status = 0 if error is None else _report(error, on_exception)
        try:
            threading._shutdown()  # type: ignore[attr-defined]
        except BaseException as late:
            _report(late, None)
        atexit._run_exitfuncs()
        if not _flush():
            status = _FLUSH_FAILED
    finally:
        _exit(status)


def _report(error: BaseException, on_exception: OnException | None) -> int:
    if isinstance(error, SystemExit):
        if error.code is None or isinstance(error.code, int):
            return (error.code or 0) & 0xFF
        print(error.code, file=sys.stderr)
        return 1
    frames = error.__traceback__
    while frames and frames.tb_frame.f_code.co_filename.startswith("/opt/gradebox/"):
        frames = frames.tb_next
    error.__traceback__ = frames
    if on_exception:
        on_exception(error)
    sys.excepthook(type(error), error, frames)
    return 1


def _flush() -> bool:
    """Say whether standard output took what was left for it."""
    flushed = True
    try:
        if sys.stdout is not None and not getattr(sys.stdout, "closed", False):
            sys.stdout.flush()
    except Exception:
        flushed = False
    # The interpreter would flush these as it freed them, which takes far longer.
    left: list[object] = [sys.stderr, sys.__stdout__, sys.__stderr__]
    for it in getattr(sys.modules.get("__main__"), "__dict__", {}).values():
        owner = it.__self__ if type(it) is BuiltinMethodType else it
        if issubclass(type(owner), _IOBase):
            left.append(owner)
    for stream in left:
        with contextlib.suppress(Exception):
            stream.flush()  # type: ignore[attr-defined]
    return flushed
