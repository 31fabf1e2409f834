"""In Python 3.11 a function has one `locals()` dict, so what `exec` defines there is still there afterwards."""

import ast
from collections.abc import Iterator

_KEPT = "_gradebox_locals"
# The kept dict is itself a local, so taking it out again also gives it.
_REFRESHED = f"{_KEPT}.update(locals()) or {_KEPT}.pop({_KEPT!r})"
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_SCOPES = (*_FUNCTIONS, ast.Lambda, ast.ClassDef, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


def keep_locals(tree: ast.Module) -> None:
    """Give each function that may `exec` into its locals one such dict."""
    for function in [node for node in ast.walk(tree) if isinstance(node, _FUNCTIONS)]:
        calls = [
            (node.func.id, node)
            for node in _own_nodes(function)
            if isinstance(node, ast.Call) and isinstance(node.func, ast.Name)
        ]
        readers = [call for name, call in calls if name in ("locals", "vars") and not call.args]
        runners = [call for name, call in calls if name in ("exec", "eval") and _uses_own_scope(call)]
        if any(name == "exec" for name, _ in calls) and (readers or runners):
            for call in readers:
                call.func = _expression(f"lambda kept=({_REFRESHED}): kept", call)
            for call in runners:
                call.args += [_expression("globals()", call), _expression(_REFRESHED, call)]
            start = ast.Expr(_expression(f"({_KEPT} := {{}})", function))
            function.body.insert(ast.get_docstring(function) is not None, ast.copy_location(start, function))


def _uses_own_scope(call: ast.Call) -> bool:
    return len(call.args) == 1 and not call.keywords and not isinstance(call.args[0], ast.Starred)


def _own_nodes(scope: ast.FunctionDef | ast.AsyncFunctionDef) -> Iterator[ast.AST]:
    pending: list[ast.AST] = [*scope.body]
    while pending:
        node = pending.pop()
        if not isinstance(node, _SCOPES):
            yield node
            pending += ast.iter_child_nodes(node)


def _expression(source: str, place: ast.AST) -> ast.expr:
    expression = ast.parse(source, mode="eval").body
    for node in ast.walk(expression):
        ast.copy_location(node, place)
    return expression
