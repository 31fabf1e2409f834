"""Lets a Python grader run code that a model wrote, in a sandbox that cannot see the grader or the row.

`run` runs it as a program. `load` imports it, and gives its functions to call. Timeouts are seconds of CPU time
plus sleep in the sandbox. They count toward the grader's own limit, whose last tenth a candidate never gets.
"""

import contextlib
import errno
import os
import time
from typing import Any, NamedTuple, NoReturn, Self

from _gradebox import host
from _gradebox.candidate import solution
from _gradebox.candidate.channel import Channel
from _gradebox.candidate.link import Judge
from _gradebox.candidate.verdicts import Failure

__all__ = ["Candidate", "CandidateError", "Run", "load", "run"]

_LONGEST_OUTPUT = 16 << 20
_CHUNK = 1 << 16
_TIMED_OUT = Failure("time_limit", "the candidate passed its timeout")


class CandidateError(Exception):
    """The candidate did not load, exited, crashed, passed a limit, or gave an object where data was needed."""

    def __init__(self, verdict: str, message: str) -> None:
        super().__init__(message)
        #: `exception`, `wrong_answer`, `unsupported`, or the name of a limit such as `time_limit`.
        self.verdict = verdict


class Run(NamedTuple):
    """How a program ended."""

    #: Negative if it did not exit by itself.
    returncode: int
    stdout: str
    stderr: str
    #: Why it was stopped, if it was: `time_limit`, `output_limit` or `unsupported`.
    stopped: str | None


def run(source: str, input: str = "", *, timeout: float = 15) -> Run:
    """Run `source` as `python main.py < input` does."""
    deadline = time.monotonic() + min(timeout, host.spare_time())
    (out, their_out), (err, their_err) = host.pipe(), host.pipe()
    child = _start("program_from_source", source, {0: _file_holding(input), 1: their_out, 2: their_err})
    printed = {out: bytearray(), err: bytearray()}
    unfinished, stopped = [out, err], None
    try:
        while not stopped:
            left = deadline - time.monotonic()
            readable, _, ended = host.wait(unfinished, children=[] if unfinished else [child], timeout=left)
            if ended:
                break
            for descriptor in readable:
                chunk = os.read(descriptor, _CHUNK)
                printed[descriptor] += chunk
                if not chunk:
                    unfinished.remove(descriptor)
            if sum(map(len, printed.values())) > _LONGEST_OUTPUT:
                stopped = "output_limit"
            elif left <= 0 or not readable:
                stopped = "time_limit"
    finally:
        ending = host.collect(child)
        os.close(out)
        os.close(err)
    stdout, stderr = (text.decode(errors="replace") for text in printed.values())
    if ending.unsupported:
        return Run(ending.status, stdout, stderr + ending.unsupported, "unsupported")
    return Run(-9 if stopped else ending.status, stdout, stderr, stopped)


class Candidate:
    """A loaded candidate, whose globals are this object's attributes. Leaving a `with` block ends it."""

    def __init__(self, link: "_Supervisor") -> None:
        self.__link = link

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return self.__link.look_up(name)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.__link.close(Failure("exception", "the candidate was closed"))


def load(source: str, *, timeout: float = 15) -> Candidate:
    """Import `source`. The timeout covers that and all later calls together."""
    (reader, their_writer), (their_reader, writer) = host.pipe(), host.pipe()
    child = _start("serve_source", source, {solution.READER: their_reader, solution.WRITER: their_writer})
    link = _Supervisor(child, reader, writer, timeout)
    link.await_loading()
    return Candidate(link)


class _Supervisor(Judge):
    # Reading an integer cannot be interrupted.
    digits = 100_000

    def __init__(self, child: int, reader: int, writer: int, timeout: float) -> None:
        super().__init__(Channel(reader, writer, _LONGEST_OUTPUT, self._wait))
        self._child, self._descriptors = child, (reader, writer)
        self._time_left = timeout
        self._latest = time.monotonic() + host.spare_time()
        self._deadline: float | None = None
        self._failure: Failure | None = None
        self._ending: host.Ending | None = None

    def await_loading(self) -> None:
        with self._timed():
            super().await_loading()

    def ask(self, operation: str, number: int, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        with self._timed():
            return super().ask(operation, number, arguments, keywords)

    @contextlib.contextmanager
    def _timed(self) -> Any:
        if self._deadline is not None:
            yield
            return
        deadline = self._deadline = min(time.monotonic() + self._time_left, self._latest)
        try:
            yield
        finally:
            self._time_left, self._deadline = deadline - time.monotonic(), None

    def _wait(self, descriptor: int, writes: bool) -> None:
        if self._failure:
            self.fail(self._failure)
        read, write = ([], [descriptor]) if writes else ([descriptor], [])
        self.pace()
        if not any(host.wait(read, write, timeout=self._left())):
            self.fail(_TIMED_OUT)

    def _left(self) -> float:
        return (self._deadline or 0) - time.monotonic()

    def pace(self) -> None:
        if self._left() <= 0:
            self.fail(_TIMED_OUT)

    def ending(self) -> Failure:
        ending = self._collect()
        if ending.unsupported:
            return Failure("unsupported", ending.unsupported)
        return Failure("exception", f"the candidate {ending.description}")

    def fail(self, failure: Failure) -> NoReturn:
        failure = self.close(failure)
        raise CandidateError(failure.verdict, failure.message) from None

    def close(self, failure: Failure) -> Failure:
        """End the candidate, and give the first reason for that."""
        self._collect()
        self._failure = self._failure or failure
        return self._failure

    def _collect(self) -> host.Ending:
        if not self._ending:
            self._ending = host.collect(self._child)
            for descriptor in self._descriptors:
                os.close(descriptor)
        return self._ending


def _start(function: str, source: str, descriptors: dict[int, int]) -> int:
    """Start a child, and close our copies of its descriptors."""
    imports = "\n".join(line for line in source.splitlines() if "import" in line and line.isascii())[:4000]
    payload = source.encode(errors="surrogatepass")
    function = f"{solution.__name__}:{function}"
    try:
        return host.start("isolated", function, payload, descriptors, f"import gradebox\n{imports}")
    except OSError as error:
        if error.errno != errno.ENOMEM:
            raise
        # The libraries that it names do not fit, and that must be its own failure.
        return host.start("isolated", function, payload, descriptors, "import gradebox")
    finally:
        for descriptor in descriptors.values():
            os.close(descriptor)


def _file_holding(text: str) -> int:
    """A file and not a pipe, since programs ask for the size of their input."""
    path = "/tmp/.gradebox-input"
    with open(path, "wb") as file:
        file.write(text.encode(errors="surrogatepass"))
    descriptor = os.open(path, os.O_RDONLY)
    os.unlink(path)
    return descriptor
