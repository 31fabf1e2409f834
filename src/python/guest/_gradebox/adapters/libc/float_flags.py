"""WebAssembly has no floating-point flags, so numpy never notices a division by zero or an overflow.

The values are right all the same. Only users' code that asks for an exception would score differently.
"""

import functools
import warnings
from collections.abc import Callable
from types import ModuleType
from typing import Any

from .. import gaps

_CAUSE = "numpy cannot detect floating-point errors here, so {} would miss them"


def patch(numpy: ModuleType) -> None:
    vars(numpy)["seterr"] = _refusing(numpy.seterr, _acts_on_errors, "`numpy.seterr`")
    numpy.errstate.__init__ = _refusing(numpy.errstate.__init__, _acts_on_errors, "`numpy.errstate`")
    for name in ("simplefilter", "filterwarnings"):
        setattr(warnings, name, _refusing(getattr(warnings, name), _raises_warnings, "turning warnings into errors"))


def _acts_on_errors(*arguments: object, **options: object) -> bool:
    return any(mode in ("raise", "call", "log") for mode in (*arguments, *options.values()))


def _raises_warnings(action: object = None, *arguments: object, **options: object) -> bool:
    category = next((it for it in (*arguments, *options.values()) if isinstance(it, type)), Warning)
    return action == "error" and issubclass(RuntimeWarning, category)


def _refusing(native: Callable[..., Any], matters: Callable[..., bool], what: str) -> Callable[..., Any]:
    @functools.wraps(native)
    def call(*arguments: Any, **options: Any) -> Any:
        if gaps.called_by_user() and matters(*arguments, **options):
            gaps.refuse(_CAUSE.format(what))
        return native(*arguments, **options)

    return call
