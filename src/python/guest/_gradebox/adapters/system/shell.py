"""Reads a command for what it would run: Python, another program that Linux has, or nothing at all."""

import os
import re
import shlex
from typing import NamedTuple

from _gradebox import host

_PYTHON = re.compile(r"(/[\w./-]*/bin/)?python(3(\.\d+)?)?")
_SHELL = re.compile(r"(/usr)?(/bin/)?(ba|da)?sh")
_WORD = r"""(?:[\w@%+=:,./-]|'[^']*'|"(?:[^"\\$`]|\\[^$`\n])*"|\\.)++"""
_PIECE = re.compile(rf"[ \t]*(?:([012]?(?:<|>>|>&|>))[ \t]*)?({_WORD})")
_OPEN_FLAGS = {
    "<": os.O_RDONLY,
    ">": os.O_WRONLY | os.O_CREAT | os.O_TRUNC,
    ">>": os.O_WRONLY | os.O_CREAT | os.O_APPEND,
}

#: What a Linux image may well have. Any other bare name is taken not to exist.
_PROGRAMS = frozenset(
    """
    [ ar as awk base64 basename bash bc black bzip2 c++ cargo cat cc cd chmod chown clang clang++ cmake cmp comm conda
    cp curl cut dash date dd df diff dirname docker dotnet du echo egrep env eval exec exit export expr false file find
    flake8 free g++ gawk gcc getconf gfortran git go grep gunzip gzip head hostname id isort java javac join jq kill
    ld ldconfig ldd ln ls lscpu lua make md5sum mkdir mktemp mv mypy nice nl node nohup npm nproc od openssl paste
    patch perl pgrep php ping pip pip3 pkill printenv printf prlimit ps pwd py.test pylint pytest readlink realpath
    rev rm rmdir ruby ruff rustc sed seq set setsid sh sha1sum sha256sum shuf sleep sort source split sqlite3 ssh stat
    stdbuf su sudo tac tail tar tee test time timeout touch tr true tty ulimit uname uniq unshare unzip uv wc wget
    which whoami xargs xz yes zip zsh
    """.split()  # noqa: SIM905
)


class Redirection(NamedTuple):
    fd: int
    #: For `os.open`, or none if `target` is a descriptor's number.
    flags: int | None
    target: str


class Command(NamedTuple):
    words: list[str]
    variables: dict[str, str]
    redirections: list[Redirection]
    in_shell: bool


def is_python(program: str) -> bool:
    return bool(_PYTHON.fullmatch(program))


def may_exist(program: str, folder: str) -> bool:
    if "/" in program and os.path.exists(os.path.join(folder, program)):
        return True
    return os.path.basename(program) in _PROGRAMS and ("/" not in program or "/bin/" in program)


def read(words: list[str]) -> Command:
    """Looks through `sh -c`, for one simple command."""
    if os.path.basename(words[0]) == "env" and len(words) > 1 and is_python(words[1]):
        words = words[1:]
    if not (_SHELL.fullmatch(words[0]) and len(words) == 3 and words[1] == "-c"):
        return Command(words, {}, [], in_shell=False)
    command, text, at = Command([], {}, [], in_shell=True), words[2].strip(), 0
    while at < len(text) and (piece := _PIECE.match(text, at)):
        operator, (word,) = piece[1], shlex.split(piece[2])
        if operator:
            fd = int(operator[0]) if operator[0].isdigit() else int(operator != "<")
            if operator.endswith("&") and word not in ("0", "1", "2"):
                break
            command.redirections.append(Redirection(fd, _OPEN_FLAGS.get(operator.lstrip("012")), word))
        elif not command.words and re.match(r"\w+=", piece[2]):
            name, _, value = word.partition("=")
            command.variables[name] = value
        else:
            command.words.append(word)
        at = piece.end()
    if at < len(text) or not command.words:
        host.unsupported(f"the shell command `{text[:200]}`; only a simple command that runs Python works")
    return command
