"""Tells from a grader's source whether it could notice that its sample has no `output_json`.

Parsing and passing that value is most of the cost of a large JSON output, and most graders read only the text.
"""

import ast
import re

# These could reach a function's arguments without naming them, or put another function in its place.
_INDIRECT = re.compile(
    r"\b(eval|exec|query|locals|vars|globals|setattr|f_locals|capture_locals|inspect|gc)\b"
    r"|__(dict|closure|code|globals)__|\bimport\s*\*|output_json"
)


def ignores_output_json(source: str, tree: ast.Module) -> bool:
    """Whether `grade` is a plain function that only ever asks its sample for other keys, each spelt out."""
    if _INDIRECT.search(source):
        return False
    found = [node for node in tree.body if isinstance(node, ast.FunctionDef) and node.name == "grade"]
    if len(found) != 1 or found[0].decorator_list or found[0].args.posonlyargs:
        return False
    if sorted(argument.arg for argument in found[0].args.args) != ["item", "sample"]:
        return False
    if any(_names_grade(node) for node in ast.walk(tree) if node is not found[0]):
        return False
    nodes = list(ast.walk(found[0]))
    return sum(map(_is_sample, nodes)) == sum(map(_asks_for_another_key, nodes))


def _names_grade(node: ast.AST) -> bool:
    return any(getattr(node, field, None) == "grade" for field in ("id", "name", "asname", "attr"))


def _is_sample(node: ast.AST) -> bool:
    return isinstance(node, ast.Name) and node.id == "sample"


def _asks_for_another_key(node: ast.AST) -> bool:
    match node:
        case (
            ast.Subscript(value=owner, slice=ast.Constant(value=key))
            | ast.Call(func=ast.Attribute(value=owner, attr="get"), args=[ast.Constant(value=key), *_])
        ):
            return _is_sample(owner) and key != "output_json"
    return False
