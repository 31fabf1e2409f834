"""The public names that the hosted service had and we lack. Each function gives the cause, or `None`.

`tools/missing_names.py` writes the table. Each line of it is an owner, a colon and names. The owner is `import`,
a module, a class, or `function()` for keyword arguments.
"""

from pathlib import Path
from types import ModuleType

_LINES = Path(__file__).with_name("missing.txt").read_text().splitlines()
_TABLE = {owner: frozenset(names.split()) for owner, _, names in (line.partition(":") for line in _LINES)}
_ANY_NAME = frozenset().union(*_TABLE.values())


def module(name: str) -> str | None:
    return _cause("import", name, f"the module `{name}`")


def member(owner: object, name: str) -> str | None:
    if name not in _ANY_NAME:
        return None
    if isinstance(owner, ModuleType):
        homes = [owner.__name__]
    else:
        homes = [
            f"{it.__module__}.{it.__qualname__}" for it in (owner if isinstance(owner, type) else type(owner)).__mro__
        ]
    return next(filter(None, (_cause(home, name, f"`{home}.{name}`") for home in homes)), None)


def argument(function: str, name: str) -> str | None:
    return _cause(f"{function}()", name, f"the argument `{name}` of `{function}`")


def _cause(owner: str, name: str, described: str) -> str | None:
    return f"{described} exists on the hosted service, but not here" if name in _TABLE.get(owner, ()) else None
