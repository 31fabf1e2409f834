"""Which attributes of the tests' objects a candidate may use.

Hiding underscores is not enough: `str.format` walks any attribute for its caller, and methods of pandas and sympy
evaluate text. So only attributes that the tests' author defined, or that belong to a few simple modules, are open.
"""

import sys
import types

_SIMPLE_MODULES = frozenset(
    {
        *("builtins", "types", "collections", "collections.abc", "array", "enum", "itertools", "queue", "re"),
        *("_io", "random", "_random", "_thread", "uuid", "unittest.mock"),
    }
)
_CLOSED_NAMES = frozenset(["format", "format_map", "mro", "configure_mock", "attach_mock", "mock_add_spec"])
_INTERNAL = (types.ModuleType, types.FrameType, types.CodeType, types.TracebackType, types.CellType)
_RUNNING = (types.GeneratorType, types.CoroutineType, types.AsyncGeneratorType)


def is_internal(value: object) -> bool:
    return issubclass(type(value), _INTERNAL)


def may_read(target: object, name: str) -> bool:
    if name.startswith("_") or is_internal(target):
        return False
    if type(target) in _RUNNING:
        return name in ("send", "throw", "close")
    bases = (*(target.__mro__ if isinstance(target, type) else ()), *type(target).__mro__)
    module = next((base for base in bases if name in vars(base)), bases[0]).__module__
    return _is_authors(module) or (module in _SIMPLE_MODULES and name not in _CLOSED_NAMES)


def may_write(target: object, name: str) -> bool:
    """Data may be replaced, but not the methods with which the tests go on to judge it."""
    return may_read(target, name) and not isinstance(target, type) and not callable(getattr(type(target), name, None))


def _is_authors(module: str) -> bool:
    return module == "__main__" or str(getattr(sys.modules.get(module), "__file__", "")).startswith("/grader/")
