"""The child's side of `subprocess`: what `python` does with its arguments."""

import getopt
import io
import marshal
import os
import runpy
import sys
import warnings
from typing import NamedTuple, NoReturn

from _gradebox import host

from . import alarms, processes, program, rlimits, scheduler

_OPTIONS = "bBc:EIm:OPqRsSuVW:X:"


class State(NamedTuple):
    """What a program inherits, besides descriptors."""

    folder: str
    variables: dict[str, str]
    limits: dict[int, tuple[int, int]]
    alarm: float


def main(payload: bytes) -> NoReturn:
    arguments, parent_pid, *inherited = marshal.loads(payload)
    processes.begin(parent_pid)
    _inherit(State(*inherited))
    program.open_streams()
    try:
        _run(*_parse(arguments))
    except BaseException as error:
        program.end(error)
    program.end(None)


def _inherit(state: State) -> None:
    os.chdir(state.folder)
    os.environ.clear()
    os.environ.update(state.variables)
    for resource, limits in state.limits.items():
        rlimits.set_limit(resource, limits)
    if state.alarm:
        alarms.set_timer(alarms.SIGALRM, state.alarm)
        scheduler.arm()


def _parse(arguments: list[str]) -> tuple[list[tuple[str, str]], list[str]]:
    """The options, and the rest. What follows `-c` or `-m` and its value belongs to the program."""
    end = next((at + 2 for at, it in enumerate(arguments) if it[:1] == "-" and it[-1] in "cm"), len(arguments))
    try:
        options, rest = getopt.getopt(arguments[:end], _OPTIONS, ["version"])
    except getopt.GetoptError as error:
        host.unsupported(f"running Python with an {error}".replace("not recognized", "that it lacks here"))
    return options, rest + arguments[end:]


def _run(given: list[tuple[str, str]], rest: list[str]) -> None:
    options = dict(given)
    variables = {} if options.keys() & {"-E", "-I"} else os.environ
    if options.keys() & {"-V", "--version"}:
        print("Python", sys.version.split()[0])
        return
    if "-u" in options or variables.get("PYTHONUNBUFFERED"):
        raw = io.FileIO(1, "w", closefd=False)
        sys.stdout = io.TextIOWrapper(raw, "utf-8", "surrogateescape", "\n", write_through=True)
    warnings._processoptions([value for name, value in given if name == "-W"])  # type: ignore[attr-defined]
    sys.path[:0] = [os.path.abspath(it) for it in variables.get("PYTHONPATH", "").split(":") if it]
    home = [] if options.keys() & {"-I", "-P"} else [""]

    path = None
    source: str | bytes
    if "-m" in options:
        sys.argv, sys.path[:0] = ["-m", *rest], [os.getcwd() for _ in home]
        program.new_main(None)
        runpy._run_module_as_main(options["-m"])  # type: ignore[attr-defined]
        return
    if "-c" in options:
        name, source, sys.argv = "<string>", options["-c"], ["-c", *rest]
    elif not rest or rest[0] == "-":
        name, source, sys.argv = "<stdin>", sys.stdin.buffer.read(), rest or [""]
    else:
        name = path = os.path.abspath(rest[0])
        source, sys.argv, home = _read(path), rest, [os.path.dirname(path) for _ in home]
    sys.path[:0] = home
    optimize = min(sum(option == "-O" for option, _ in given), 2)
    exec(compile(source, name, "exec", dont_inherit=True, optimize=optimize), program.new_main(path))


def _read(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read()
    except IsADirectoryError:
        host.unsupported("running a folder as a Python program")
    except OSError as error:
        print(f"{sys.executable}: can't open file {path!r}: [Errno 2] {error.strerror}", file=sys.stderr)
        sys.exit(2)
