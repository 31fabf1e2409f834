"""The one function that the host calls, and the interpreter's settings."""

import os
import sys
from collections.abc import Callable
from importlib import import_module
from importlib.machinery import FileFinder, SourceFileLoader
from typing import Any

#: The packages of `gradebox runtime add`. They come after ours, so that they cannot hide one.
ADDED = "/opt/added"

_handlers: dict[str, Callable[..., bytes]] = {}


def enter(request: tuple[Any, ...]) -> bytes:
    """Run `("module:function", *arguments)`."""
    name = request[0]
    try:
        handler = _handlers[name]
    except KeyError:
        handler = find(name)
    try:
        return handler(*request[1:])
    except BaseException:
        # Handlers report users' errors themselves, so this is for the logs of a fault of ours.
        sys.__excepthook__(*sys.exc_info())
        raise


def find(name: str) -> Callable[..., bytes]:
    module, function = name.split(":")
    handler: Callable[..., bytes] = getattr(import_module(module), function)
    _handlers[name] = handler
    return handler


def announce() -> None:
    """Set the interpreter up, and print the address of `enter` for the host."""
    os.chdir("/tmp")
    standard = [path for path in sys.path if path.startswith("/usr/")]
    sys.path[:] = [*standard, "/opt/gradebox", "/opt/packages", ADDED]
    # Layers are built without this folder. Left to itself, `import` would remember that and never look again.
    sys.path_importer_cache[ADDED] = FileFinder(ADDED, (SourceFileLoader, [".py"]))
    sys.dont_write_bytecode = True
    print(id(enter), flush=True)
