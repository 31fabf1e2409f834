"""Does ahead of time what a grader would otherwise do in every row: its imports and its regular expressions."""

import ast
import contextlib
import os
import re
import sys
from collections.abc import Iterator
from importlib.machinery import PathFinder
from importlib.util import find_spec
from types import ModuleType

from .adapters import gaps

# The position of `flags` in each function of `re`.
_FLAGS_AT = {
    **dict.fromkeys(["search", "match", "fullmatch", "findall", "finditer"], 2),
    **{"compile": 1, "split": 3, "sub": 4, "subn": 4},
}


def preload(tree: ast.Module, path: str) -> list[str]:
    """Preload the grader and the helper modules beside it, and list what will fail or be unsupported."""
    folder = os.path.dirname(path)
    # Here a gap is only a warning, since a row may never reach the line.
    gaps.watching = False
    try:
        return _Preloader(path, folder).run(tree) + _preload_helpers(path, folder)
    finally:
        gaps.watching = True


def _preload_helpers(path: str, folder: str) -> list[str]:
    warnings = []
    for inner, _, names in os.walk(folder):
        for helper in (os.path.join(inner, name) for name in names if name.endswith(".py")):
            # A fault in a helper is reported if the grader imports it.
            with contextlib.suppress(SyntaxError, ValueError), open(helper, "rb") as file:
                if helper != path:
                    warnings += _Preloader(helper, folder).run(ast.parse(file.read()))
    return warnings


class _Preloader:
    def __init__(self, path: str, folder: str) -> None:
        self.name = os.path.relpath(path, folder)
        self.folder = folder
        self.modules: dict[str, object] = {}
        self.texts: dict[str, str] = {}
        self.warnings: list[str] = []

    def run(self, tree: ast.Module) -> list[str]:
        nodes = list(_reachable(tree))
        for node, guarded in nodes:
            if isinstance(node, ast.Import):
                for alias in node.names:
                    if top := self.load(alias.name, [], node.lineno, guarded):
                        self.modules[alias.asname or top.__name__] = sys.modules[alias.name] if alias.asname else top
            elif isinstance(node, ast.ImportFrom):
                names = [alias.name for alias in node.names]
                if node.module and not node.level and (module := self.load(node.module, names, node.lineno, guarded)):
                    self.modules |= {it.asname or it.name: _known(module, it.name) for it in node.names}
                    for name in names:
                        self.check_member(module, name, node.lineno)
            elif isinstance(node, ast.Assign) and (text := self.text(node.value)) is not None:
                self.texts |= {target.id: text for target in node.targets if isinstance(target, ast.Name)}
        for node, _ in nodes:
            if isinstance(node, ast.Call):
                # Whatever is wrong here goes wrong again, and is reported, when the grader gets there.
                with contextlib.suppress(Exception):
                    self.compile_pattern(node)
                self.check_arguments(node)
            elif isinstance(node, ast.Attribute) and isinstance(owner := self.resolve(node.value), ModuleType):
                self.check_member(owner, node.attr, node.lineno)
        return self.warnings

    def warn(self, line: int, problem: str | None) -> None:
        if problem:
            self.warnings.append(f"{self.name}, line {line}: {problem}")

    def check_member(self, module: ModuleType, name: str, line: int) -> None:
        if (cause := gaps.missing.member(module, name)) and not hasattr(module, name):
            self.warn(line, cause)

    def check_arguments(self, call: ast.Call) -> None:
        function = self.resolve(call.func)
        function = function.__init__ if isinstance(function, type) else function  # type: ignore[misc]
        for keyword in call.keywords:
            self.warn(keyword.lineno, gaps.missing.argument(getattr(function, "__qualname__", ""), keyword.arg or ""))

    def load(self, name: str, members: list[str], line: int, guarded: bool) -> ModuleType | None:
        top = name.partition(".")[0]
        # Helpers are the user's code, which belongs to the module body.
        if top not in sys.modules and PathFinder.find_spec(top, [self.folder]) and not find_spec(top):
            return None
        try:
            return __import__(name, fromlist=members)
        except (Exception, SystemExit) as error:
            self.warn(line, gaps.cause_of(error) or (None if guarded else f"importing `{name}` fails: {error}"))
            return None

    def resolve(self, node: ast.expr) -> object:
        """What a dotted name stands for, loading the submodules that packages import lazily."""
        if isinstance(node, ast.Attribute) and isinstance(owner := self.resolve(node.value), ModuleType):
            return _known(owner, node.attr)
        return self.modules.get(node.id) if isinstance(node, ast.Name) else None

    def text(self, node: ast.expr) -> str | None:
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            return node.value
        return self.texts.get(node.id) if isinstance(node, ast.Name) else None

    def flags(self, node: ast.expr) -> int:
        if isinstance(node, ast.BinOp):
            return self.flags(node.left) | self.flags(node.right)
        found = self.resolve(node)
        return found if isinstance(found, re.RegexFlag) else 0

    def compile_pattern(self, call: ast.Call) -> None:
        function = self.resolve(call.func)
        name = next((name for name in _FLAGS_AT if function is getattr(re, name)), None)
        if name and (pattern := self.text(call.args[0])) is not None:
            given = call.args[_FLAGS_AT[name] :] + [it.value for it in call.keywords if it.arg == "flags"]
            compiled = re.compile(pattern, self.flags(given[0]) if given else 0)
            if name.startswith("sub") and (template := self.text(call.args[1])) is not None:
                compiled.sub(template, "")


def _known(module: ModuleType, name: str) -> object:
    """A module's attribute, without asking for one that it is not known to have."""
    with contextlib.suppress(Exception):
        if name in vars(module) or name in dir(module):
            return getattr(module, name)
    return None


def _reachable(tree: ast.AST) -> Iterator[tuple[ast.AST, bool]]:
    """The nodes in source order, outside `__main__` blocks, each with whether it stands in a `try`."""
    pending = [(tree, False)]
    while pending:
        node, guarded = pending.pop()
        yield node, guarded
        children = list(ast.iter_child_nodes(node))
        match node:
            case ast.If(test=ast.Compare(left=ast.Name(id="__name__"), ops=[ast.Eq()]) | ast.Name(id="TYPE_CHECKING")):
                children = list(node.orelse)
        pending += [(child, guarded or isinstance(node, ast.Try)) for child in reversed(children)]
