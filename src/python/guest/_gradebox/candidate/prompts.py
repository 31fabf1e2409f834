"""A prompt is code that ends where the candidate begins. Its finished parts are helpers that the tests may use."""

import ast
from types import CodeType
from typing import Any

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


def compile_helpers(prompt: str, entry: str) -> CodeType:
    """The prompt without the definitions that it leaves to the candidate."""
    tree = _parse(prompt)
    tree.body = [node for node in tree.body if not _is_left_open(node, entry, node is tree.body[-1])]
    return compile(tree, "<prompt>", "exec", dont_inherit=True)


def classes_of(names: dict[str, Any], module: str) -> dict[str, type]:
    """The classes that were defined in a namespace."""
    return {name: it for name, it in names.items() if issubclass(type(it), type) and it.__module__ == module}


def _parse(prompt: str) -> ast.Module:
    try:
        return ast.parse(prompt, "<prompt>")
    except SyntaxError as error:
        # Deeper than any line is deep enough for the body of the last.
        deepest = max((line[: -len(line.lstrip())] for line in prompt.splitlines() if line.strip()), key=len)
        for ending in (f"\n{deepest} pass", " None"):
            try:
                return ast.parse(prompt.rstrip() + ending, "<prompt>")
            except SyntaxError:
                continue
        raise error from None


def _is_left_open(node: ast.stmt, entry: str, is_last: bool) -> bool:
    if isinstance(node, _FUNCTIONS):
        return node.name == entry or all(map(_does_nothing, node.body))
    if isinstance(node, ast.ClassDef):
        methods = [it for it in node.body if isinstance(it, _FUNCTIONS)]
        unfinished = [it for it in methods if _is_left_open(it, "", False)]
        is_bare = not node.bases and not node.decorator_list and all(map(_does_nothing, node.body))
        holds_entry = node.name == "Solution" and any(it.name == entry for it in methods)
        return node.name == entry or holds_entry or (is_last and bool(unfinished or is_bare))
    return False


def _does_nothing(node: ast.stmt) -> bool:
    match node:
        case ast.Pass() | ast.Expr(value=ast.Constant()):
            return True
        case ast.Raise(exc=ast.Name(id="NotImplementedError") | ast.Call(func=ast.Name(id="NotImplementedError"))):
            return True
    return False
