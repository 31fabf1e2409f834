"""Puts Python functions where a module would have C ones."""

from collections.abc import Callable
from types import ModuleType


class _Builtin(staticmethod):  # type: ignore[type-arg]
    """Like a C function, it does not become a method in a class, and it pickles by name."""

    def __reduce__(self) -> str:
        return self.__name__


def supply(module: ModuleType, **functions: Callable[..., object]) -> None:
    for name, function in functions.items():
        builtin = _Builtin(function)
        vars(builtin).update(__module__=module.__name__, __name__=name, __qualname__=name)
        setattr(module, name, builtin)
        if name not in getattr(module, "__all__", [name]):
            module.__all__.append(name)
