"""A `Failure` says why a test was not passed."""

import errno
from typing import NamedTuple

#: The candidate's source, as tracebacks name it.
SOLUTION = "/candidate/main.py"
_LONGEST = 1000


class Failure(NamedTuple):
    #: `wrong_answer`, `exception`, `unsupported`, or the name of a limit such as `time_limit`.
    verdict: str
    message: str
    expected: str = ""
    actual: str = ""

    def reply(self) -> bytes:
        """The form that the host reads."""
        return b"F" + "\0".join([part[:_LONGEST].replace("\0", " ") for part in self]).encode(errors="backslashreplace")


def raised(error: BaseException) -> Failure:
    """The failure of a candidate that let `error` escape."""
    return Failure(limit_behind(error) or "exception", describe(error) + place(error))


def limit_behind(error: BaseException) -> str | None:
    if isinstance(error, MemoryError):
        return "memory_limit"
    return "disk_limit" if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EMFILE) else None


def describe(error: BaseException) -> str:
    text = text_of(error)
    return f"{type(error).__name__}: {text[: _LONGEST // 4]}" if text else type(error).__name__


def text_of(error: BaseException) -> str:
    try:
        return str(error)
    except Exception:
        return ""


def place(error: BaseException) -> str:
    line = last_line(error, SOLUTION)
    return f" (line {line})" if line else ""


def last_line(error: BaseException, path: str) -> int | None:
    """The innermost line of that file that `error` passed through."""
    line, step = None, error.__traceback__
    while step:
        if step.tb_frame.f_code.co_filename == path:
            line = step.tb_lineno
        step = step.tb_next
    return line
