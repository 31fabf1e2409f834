"""`ast.Num` and its kin, which stand for an `ast.Constant` with a value of some type."""

import ast
from types import EllipsisType, ModuleType, NoneType
from typing import Any

_KINDS: dict[str, tuple[type, ...]] = {
    "Num": (int, float, complex),
    "Str": (str,),
    "Bytes": (bytes,),
    "NameConstant": (bool, NoneType),
    "Ellipsis": (EllipsisType,),
}
_KIND_OF = {value_type: name for name, types in _KINDS.items() for value_type in types}


class _Kind(type):
    def __instancecheck__(cls, node: object) -> bool:
        return isinstance(node, ast.Constant) and _KIND_OF.get(type(node.value)) == cls.__name__

    def __call__(cls, *arguments: Any, **fields: Any) -> ast.Constant:
        named = {"value" if name in ("n", "s") else name: value for name, value in fields.items()}
        return ast.Constant(*((...,) if cls.__name__ == "Ellipsis" else arguments), **named)


def patch(module: ModuleType) -> None:
    for name in _KINDS:
        setattr(module, name, _Kind(name, (ast.Constant,), {"__module__": "ast"}))
    module.Constant.n = module.Constant.s = property(
        lambda node: node.value, lambda node, it: setattr(node, "value", it)
    )
    module.NodeVisitor.visit_Constant = _visit_constant


def _visit_constant(self: ast.NodeVisitor, node: ast.Constant) -> Any:
    return getattr(self, f"visit_{_KIND_OF.get(type(node.value))}", self.generic_visit)(node)
