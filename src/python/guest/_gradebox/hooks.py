"""Changes a module just after it is imported, so that a grader that never imports it pays nothing."""

import gc
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

_waiting: dict[str, list[str]] = {}


def after_import(module: str, patch: str) -> None:
    """Call `patch`, a `"module:function"`, with `module` once that is loaded, which may be now."""
    if module in sys.modules:
        _apply(patch, sys.modules[module])
    else:
        _waiting.setdefault(module, []).append(patch)


def is_users(filename: str) -> bool:
    """Whether code from this file is a grader's or a model's, and not a library's or ours."""
    return not filename.startswith(("/usr/", "/opt/", "<frozen "))


def replace_method(owner: type, name: str, method: object) -> None:
    """`setattr` for a class written in C. Operators do not look at what this changes."""
    gc.get_referents(vars(owner))[0][name] = method
    sys._clear_internal_caches()  # type: ignore[attr-defined]


def _apply(patch: str, module: ModuleType) -> None:
    home, function = patch.split(":")
    getattr(import_module(home), function)(module)


class _PatchingLoader:
    def __init__(self, loader: Any) -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__ is not None
        name = module.__spec__.name
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        for patch in _waiting[name]:
            _apply(patch, sys.modules.get(name, module))


class _Finder:
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name in _waiting:
            for finder in sys.meta_path:
                if finder is not self and (spec := finder.find_spec(name, path, target)):
                    spec.loader = _PatchingLoader(spec.loader)  # type: ignore[assignment]
                    return spec
        return None


sys.meta_path.insert(0, _Finder())
