"""What runs in the tests' sandbox: `prepare` compiles a row's tests once, and `run` runs one of them."""

import ast
import builtins
import contextlib
import marshal
import re
import reprlib
import struct
import sys
from importlib import import_module
from importlib.machinery import PathFinder
from types import CodeType, ModuleType
from typing import Any, NoReturn

from _gradebox import host, replies

from . import bytecode, discovery, handles, prompts, pytest_api, solution, verdicts
from .channel import Channel
from .link import MODULE, Judge
from .marks import Failed, Skipped
from .streams import Streams
from .verdicts import Failure

_TEST = "<test>"
_IMPORTED = re.compile(r"^(?:from|import) +(\w+)", re.MULTILINE)
_CHANGES_IMPORTS = re.compile(r"\bsys\.(path|modules|meta_path)\b")
#: Modules that need not be on `sys.path`.
_SUPPLIED = sys.stdlib_module_names | {solution.NAME, "pytest", "rouge_score"}
_brief = reprlib.Repr()
vars(_brief).update(maxlevel=3, maxlist=20, maxtuple=20, maxset=20, maxdict=10, maxstring=200, maxother=200)


def prepare(tests: list[str], entry: str, prompt: str, setup: str) -> bytes:
    """Each test with what precedes it, compiled, after its length."""
    sys.set_int_max_str_digits(0)
    where = "the prompt"
    try:
        before = [prompts.compile_helpers(prompt, entry)] if prompt.strip() else []
        where = "the setup"
        before += [compile(setup, "<setup>", "exec", dont_inherit=True)] if setup else []
        reply = [b"V"]
        for number, source in enumerate(tests, 1):
            where = f"test {number}"
            code = compile(source, _TEST, "exec", dont_inherit=True)
            if not entry and bytecode.needs_entry_point(code):
                return replies.message(f"{where} defines `check`, but nothing calls it\nhint: set `entry_point_field`")
            if lacking := _lacking_import(source, f"{prompt}\n{setup}"):
                hint = f"the candidate is `{solution.NAME}`, and `gradebox runtime add` adds packages"
                return replies.message(f"{where} imports `{lacking}`, which is not installed\nhint: {hint}")
            compiled = marshal.dumps((before, code, source))
            reply += [struct.pack("<I", len(compiled)), compiled]
    except (SyntaxError, ValueError, RecursionError) as error:
        return replies.message(f"{where} does not compile: {verdicts.describe(error)}")
    except MemoryError as error:
        return replies.failure(error)
    return b"".join(reply)


def _lacking_import(source: str, before: str) -> str | None:
    """A module for want of which a test would fail every candidate. `before` is the code that runs first."""
    names = [name for name in _IMPORTED.findall(source) if name not in _SUPPLIED and name not in sys.modules]
    if not (lacking := {name for name in names if not PathFinder.find_spec(name)}):
        return None
    # That code may supply a module if it names it other than to import it, or changes where modules are found.
    if _CHANGES_IMPORTS.search(before):
        return None
    lacking -= set(re.findall(r"\w+", _IMPORTED.sub("", before)))
    # The line may be in a string, or come after one that writes the module or extends the path.
    for statement in ast.parse(source).body:
        match statement:
            case ast.Import(names=[ast.alias(name=name), *_]) | ast.ImportFrom(module=str(name)):
                if (top := name.partition(".")[0]) in lacking:
                    return top
            case ast.Expr(value=ast.Constant()):
                pass
            case _:
                break
    return None


def run(compiled: bytes, entry: str, child: int, reader: int, writer: int, longest: int) -> bytes:
    return run_with(Examiner(Channel(reader, writer, longest), child), compiled, entry)


class Examiner(Judge):
    def __init__(self, channel: Channel, child: int) -> None:
        super().__init__(channel)
        self._child = child
        self._streams = Streams()

    def ask(self, operation: str, number: int, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        if lent := self._streams.changed():
            super().ask("streams", MODULE, tuple(lent), {})
        return super().ask(operation, number, arguments, keywords)

    def fail(self, failure: Failure) -> NoReturn:
        host.finish(failure.reply())

    def ending(self) -> Failure:
        return Failure("exception", f"the candidate {host.collect(self._child).description}")


def run_with(link: Judge, compiled: bytes, entry: str) -> bytes:
    before, code, source = marshal.loads(compiled)
    sys.set_int_max_str_digits(0)
    sys.argv[:] = [_TEST]
    link.await_loading()
    lacking = _Lacking(link, entry, code)
    names = _Globals(entry, __name__="__main__", __file__=_TEST, __builtins__=lacking)
    sys.modules["__main__"] = _Main(names)  # type: ignore[assignment]
    sys.modules[solution.NAME] = _importable(lacking)
    if "pytest" in source or any("pytest" in part.co_names for part in before):
        sys.modules["pytest"] = pytest_api
    try:
        for part in before:
            exec(part, names)
        link.objects.shared = prompts.classes_of(names, "__main__")
        discovery.run(code, names, names.defined, lacking.entry_point if entry else None, lambda: entry in lacking)
    except BaseException as error:
        return _explain(error, link, source).reply()
    return b"V"


class _Lacking(dict[str, Any]):
    """The tests' builtins, and so the last place where Python looks for a name."""

    def __init__(self, link: Judge, entry: str, test: CodeType) -> None:
        super().__init__(vars(builtins))
        self.pop(entry, None)
        self._link, self._entry, self._test = link, entry, test
        self._theirs = {entry}

    def __missing__(self, name: str) -> Any:
        if (name in sys.stdlib_module_names or name == "pytest") and name != self._entry:
            with contextlib.suppress(ImportError):
                return self.setdefault(name, import_module(name))
        if name not in self._theirs and bytecode.assigns(self._test, name):
            # Such as a flag that only a right answer would have set.
            raise KeyError(name)
        self._theirs.add(name)
        try:
            value = self.candidates(name)
        except AttributeError:
            raise KeyError(name) from None
        # Data is read again each time, since the candidate may have changed it.
        if handles.is_handle(value) and callable(value):
            self[name] = value
        return value

    def candidates(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return self.entry_point() if name == self._entry else self._link.look_up(name)

    def entry_point(self) -> Any:
        if self._entry not in self:
            self[self._entry] = self._link.ask("entry point", MODULE, (self._entry,), {})
        return self[self._entry]


class _Globals(dict[str, Any]):
    """Nothing replaces the entry point: not a stub in the setup, nor `from math import *`."""

    def __init__(self, entry: str, /, **names: object) -> None:
        super().__init__(names)
        self._entry = entry
        self._displaced: dict[str, Any] = {}

    def __setitem__(self, name: str, value: object) -> None:
        dict.__setitem__(self._displaced if name == self._entry else self, name, value)

    def defined(self) -> dict[str, Any]:
        """With what would have replaced it, which may be a `check` to call."""
        return {**self, **self._displaced}


class _Main:
    """Stands for the tests' module, since a real one cannot be given its namespace."""

    def __init__(self, names: dict[str, Any]) -> None:
        self.__dict__ = names

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return ModuleType

    def __dir__(self) -> list[str]:
        return list(self.__dict__)


def _importable(lacking: _Lacking) -> ModuleType:
    module = ModuleType(solution.NAME)
    vars(module).update(__getattr__=lacking.candidates, __all__=[])
    return module


def _explain(error: BaseException, link: Judge, source: str) -> Failure:
    number = verdicts.last_line(error, _TEST)
    line = source.split("\n")[number - 1 : number] if number else []
    where = f" at line {number} of the test" if number else ""
    if link.raised[0] is error:
        return Failure("exception", verdicts.describe(error) + link.raised[1])
    if isinstance(error, (AssertionError, Failed, Skipped)):
        actual = _brief.repr(link.returned[0]) if link.returned else ""
        return Failure("wrong_answer", verdicts.describe(error) + where, "".join(line).strip(), actual)
    return Failure(verdicts.limit_behind(error) or "exception", verdicts.describe(error) + where)
