"""`subprocess` and `os.system`: the parent's side of running Python in a child sandbox."""

import contextlib
import errno
import functools
import marshal
import os
import sys
from collections.abc import Callable
from os import close, environ, fsdecode, getcwd
from types import FrameType, ModuleType
from typing import Any

from _gradebox import entry, host

from . import alarms, command_line, continuation, processes, rlimits, shell
from .supply import supply

_PYTHON = "/usr/local/bin/python3"
_MAIN = f"{command_line.__name__}:main"
#: How much of a script is searched for imports, and how much of those is sent to the host.
_SEARCHED, _SENT = 1 << 18, 4000
_NOT_FOUND = 127
_GO_BETWEENS = ("subprocess", "os", "asyncio", "_gradebox")


def _spawn(words: list[str], fds: dict[int, int], state: command_line.State) -> int:
    command = shell.read(words)
    program, *arguments = command.words
    if not shell.is_python(program):
        if shell.may_exist(program, state.folder) and not _is_asked_by_library():
            host.unsupported(f"running the program `{program}`; only Python can be run")
        if not command.in_shell:
            raise _error(errno.ENOENT, program)
        arguments = _failure(f"{program}: not found", _NOT_FOUND)
    with contextlib.ExitStack() as opened:
        for fd, flags, target in command.redirections:
            try:
                fds[fd] = fds[int(target)] if flags is None else os.open(os.path.join(state.folder, target), flags)
            except OSError as error:
                arguments = _failure(f"cannot open {target}: {error.strerror}", 2)
                break
            if flags is not None:
                opened.callback(close, fds[fd])
        state.variables.update(command.variables)
        payload = marshal.dumps((arguments, processes.get_pid(), *state))
        return processes.start("shared", _MAIN, payload, fds, _imports(arguments, state.folder))


def _failure(message: str, status: int) -> list[str]:
    """The arguments for a child that fails as the shell would."""
    return ["-c", f"import sys; print('/bin/sh: 1:', {message!r}, file=sys.stderr); sys.exit({status})"]


def _error(number: int, path: object) -> OSError:
    return OSError(number, os.strerror(number), path)


def _is_asked_by_library() -> bool:
    """Libraries try `uname` and the like, and do well without them."""
    frame: FrameType | None = sys._getframe()
    while frame and str(frame.f_globals.get("__name__")).partition(".")[0] in _GO_BETWEENS:
        frame = frame.f_back
    name = frame and str(frame.f_globals.get("__name__")).partition(".")[0]
    return frame is not None and continuation.is_library(frame) and name not in ("threading", "concurrent")


def _imports(arguments: list[str], folder: str) -> str:
    texts = list(arguments)
    for path in (it for it in arguments if it.endswith(".py")):
        with contextlib.suppress(OSError), open(os.path.join(folder, path), errors="replace") as file:
            texts.append(file.read(_SEARCHED))
    lines = "\n".join(line for text in texts for line in text.splitlines() if "import" in line)
    return lines[:_SENT].encode("ascii", "ignore").decode()


def _state(cwd: Any = None, env: Any = None) -> command_line.State:
    folder = getcwd() if cwd is None else os.path.join(getcwd(), fsdecode(cwd))
    if not os.path.isdir(folder):
        raise _error(errno.ENOTDIR if os.path.exists(folder) else errno.ENOENT, cwd)
    variables = {_text(name): _text(value) for name, value in (environ if env is None else env).items()}
    return command_line.State(folder, variables, dict(rlimits.limits), 0.0)


def _text(given: Any) -> str:
    if "\0" in (text := str(fsdecode(given))):
        raise ValueError("embedded null byte")
    return text


def _after(prepare: Callable[[], object], cwd: Any, env: Any) -> command_line.State | None:
    """The state that `preexec_fn` leaves. It runs in a copy of this process, so that its other effects stay there."""
    reader, writer = host.pipe()

    def report() -> int:
        os.chdir(_state(cwd).folder)
        prepare()
        timer = alarms.timers.get(alarms.SIGALRM)
        with open(writer, "wb") as pipe:
            pipe.write(marshal.dumps((*_state(None, env)._replace(alarm=timer.left() if timer else 0.0),)))
        return 0

    with open(reader, "rb") as pipe:
        try:
            pid = processes.fork(report)
        finally:
            close(writer)
        _, status = processes.waitpid(pid, 0)
        return None if status else command_line.State(*marshal.loads(pipe.read()))


def _execute_child(
    popen: Any,
    args: Any,
    executable: Any,
    preexec_fn: Callable[[], object] | None,
    close_fds: bool,
    pass_fds: tuple[int, ...],
    cwd: Any,
    env: Any,
    startupinfo: None,
    creationflags: int,
    in_shell: bool,
    *rest: Any,
) -> None:
    words = [_text(it) for it in ([args] if isinstance(args, (str, bytes, os.PathLike)) else args)]
    if in_shell:
        words = ["/bin/sh", "-c", words[0]]
    if executable is not None:
        words[0] = _text(executable)
    ends = rest[:6]
    fds = {fd: fd if given == -1 else given for fd, given in enumerate((ends[0], ends[3], ends[5]))}
    state: command_line.State | None = _state(cwd, env)
    if preexec_fn not in (None, os.setsid, os.setpgrp):
        assert preexec_fn is not None
        state = _after(preexec_fn, cwd, env)
    if state is None:
        raise sys.modules["subprocess"].SubprocessError("Exception occurred in preexec_fn.")
    popen.pid = _spawn(words, fds | {fd: fd for fd in pass_fds}, state)
    popen._child_created = True
    popen._close_pipe_fds(*ends)


def _wait_for_exit(popen: Any, timeout: float) -> bool:
    if not processes.has_ended(popen.pid, timeout):
        raise sys.modules["subprocess"].TimeoutExpired(popen.args, timeout)
    return True


def _system(command: Any) -> int:
    pid = _spawn(["/bin/sh", "-c", _text(command)], {0: 0, 1: 1, 2: 2}, _state())
    return processes.waitpid(pid, 0)[1]


def install() -> None:
    sys.executable = _PYTHON
    environ["PATH"] = "/usr/local/bin:/usr/bin:/bin"
    supply(os, system=_system)
    entry.find(_MAIN)


def patch_subprocess(subprocess: ModuleType) -> None:
    vars(subprocess)["_can_fork_exec"] = True
    for name in ("waitpid", "waitstatus_to_exitcode", "WIFSTOPPED", "WNOHANG"):
        setattr(subprocess._del_safe, name, getattr(os, name))
    subprocess._del_safe.ECHILD = errno.ECHILD
    subprocess.Popen._execute_child = _execute_child
    subprocess.Popen._wait_pidfd = _wait_for_exit


def patch_shutil(shutil: ModuleType) -> None:
    search = shutil.which

    @functools.wraps(search)
    def which(cmd: Any, *args: Any, **kwargs: Any) -> Any:
        return _PYTHON if isinstance(cmd, str) and shell.is_python(cmd) else search(cmd, *args, **kwargs)

    vars(shutil)["which"] = which
