"""What runs in the candidate's sandboxes. The candidate can change all of it, so nothing here protects anything.

`prepare` compiles the source once. Each test then starts with `program`, `call` or `serve` in a fresh sandbox.
"""

import json
import marshal
import os
import sys
from collections import deque
from types import CodeType, ModuleType
from typing import Any, NoReturn

from _gradebox import host
from _gradebox.adapters.system.program import open_streams, run_main

from . import plain, prompts, pytest_api, verdicts
from .channel import Channel
from .link import Link
from .streams import Streams
from .verdicts import SOLUTION, Failure

#: Where the candidate reads requests and writes replies.
READER, WRITER = 4, 5
NAME = "solution"


def prepare(source: bytes, prompt: str, setup: str) -> bytes:
    """The setup and the parts of the candidate, compiled."""
    try:
        parts = _after_prompt(prompt, source.decode()) if prompt else [_compile(source)]
        return b"V" + marshal.dumps([compile(setup, "<setup>", "exec", dont_inherit=True) if setup else None, *parts])
    except BaseException as error:
        return verdicts.raised(error).reply()


def _compile(source: str | bytes) -> CodeType:
    sys.set_int_max_str_digits(0)
    return compile(source, SOLUTION, "exec", dont_inherit=True)


def _after_prompt(prompt: str, source: str) -> list[CodeType]:
    try:
        return [_compile(prompt + source)]
    except SyntaxError:
        # It may not continue the prompt's last line, or may be a whole module that needs the prompt's imports.
        if source.lstrip("\r\n").startswith((" ", "\t")):
            return [_compile(f"{prompt}\n{source}")]
        return [prompts.compile_helpers(prompt, ""), _compile(source)]


def program(compiled: bytes) -> NoReturn:
    _run_program(marshal.loads(compiled)[1], lambda error: host.finish(verdicts.raised(error).reply()))


def program_from_source(source: bytes) -> NoReturn:
    try:
        code = _compile(source)
    except Exception as error:
        os.write(2, f"{verdicts.describe(error)}\n".encode(errors="replace"))
        os._exit(1)
    _run_program(code, None)


def _run_program(code: CodeType, on_exception: Any) -> NoReturn:
    sys.set_int_max_str_digits(0)
    open_streams()
    run_main(code, SOLUTION, [SOLUTION], on_exception)


def load(setup: CodeType | None, *parts: CodeType) -> ModuleType:
    sys.set_int_max_str_digits(0)
    sys.argv[:] = [SOLUTION]
    module = sys.modules[NAME] = ModuleType(NAME)
    module.__file__ = SOLUTION
    if any("pytest" in part.co_names for part in (setup, *parts) if part):
        sys.modules["pytest"] = pytest_api
    if setup:
        try:
            exec(setup, vars(module))
        except NameError:
            # It builds its data with the candidate's classes.
            parts = (*parts, setup)
    for part in parts:
        exec(part, vars(module))
    return module


def _entry_point(module: ModuleType, name: str) -> Any:
    """That method of `Solution`, or else that function. It comes second as `from heapq import *` may have given it."""
    if "." in name:
        # Some data sets spell it `Solution().method`.
        return eval(name, vars(module))
    if hasattr(vars(module).get("Solution"), name):
        return getattr(module.Solution(), name)
    if name not in vars(module):
        raise NameError(f"the candidate does not define `{name}`")
    return vars(module)[name]


def call(compiled: bytes, name: str, arguments: list[Any]) -> bytes:
    """The result as JSON."""
    try:
        result = _entry_point(load(*marshal.loads(compiled)), name)(*arguments)
    except BaseException as error:
        return verdicts.raised(error).reply()
    try:
        return b"V" + _to_json(result).encode()
    except (TypeError, ValueError, RecursionError) as error:
        return Failure("wrong_answer", f"the result is not a JSON value: {error}").reply()
    except BaseException as error:
        return verdicts.raised(error).reply()


def _simplified(value: Any) -> object:
    if isinstance(value, deque):
        return list(value)
    if type(value).__module__ == "numpy":
        return value.tolist()
    raise TypeError(f"it holds a `{type(value).__name__}`")


_to_json = json.JSONEncoder(default=_simplified).encode


class Server(Link):
    """The candidate's end of a link."""

    def __init__(self, channel: Channel) -> None:
        super().__init__(channel)
        self._streams = Streams()

    def fail(self, failure: Failure) -> NoReturn:
        try:
            self.channel.send(plain.dumps(["end", failure.verdict, failure.message]))
        finally:
            os._exit(1)

    def offer(self, module: ModuleType) -> None:
        self.objects.lend(module)
        self.objects.shared = prompts.classes_of(vars(module), NAME)
        self.send(["loaded"])

    def perform(self, operation: str, target: Any, arguments: list[Any], keywords: dict[str, Any]) -> object:
        if operation == "entry point":
            return _entry_point(target, *arguments)
        if operation == "streams":
            self._streams.install(arguments)
            return None
        return super().perform(operation, target, arguments, keywords)


def serve(compiled: bytes) -> NoReturn:
    """Load the candidate, and answer requests until the other side goes."""
    server = Server(Channel(READER, WRITER, sys.maxsize))
    try:
        server.offer(load(*marshal.loads(compiled)))
    except BaseException as error:
        server.fail(verdicts.raised(error))
    try:
        while True:
            server.next_reply()
    except BaseException as error:
        server.lose(error)


def serve_source(source: bytes) -> NoReturn:
    try:
        compiled = marshal.dumps([None, _compile(source)])
    except Exception as error:
        Server(Channel(READER, WRITER, 0)).fail(verdicts.raised(error))
    serve(compiled)
