"""Builds a layer: imports libraries and exercises them, so that no row pays for their first use."""

import array
import contextlib
import gc
import io
import json
import pkgutil
import random
import sys
import warnings
from importlib import import_module
from types import CodeType

from . import adapters

# The interpreter specialises code only after it has run a few times.
_ROUNDS = 3


def warm(names: str) -> bytes:
    """Run these scripts of `warm`, and describe the global random generators to the host."""
    if names == "stdlib":
        _install_adapters()
    for name in names.split():
        script = import_module(f"_gradebox.warm.{name}")
        with warnings.catch_warnings(), contextlib.redirect_stdout(io.StringIO()):
            warnings.simplefilter("ignore")
            for _ in range(_ROUNDS):
                script.exercise()
    generators = json.dumps(_generators()).encode()
    gc.collect()
    gc.freeze()
    return generators


def objects() -> bytes:
    """The addresses of all the objects that the layer keeps."""
    gc.unfreeze()
    pending = gc.get_objects()
    gc.freeze()
    seen = bytearray()
    found = array.array("I")
    while pending:
        thing = pending.pop()
        slot = id(thing) >> 3
        if slot >= len(seen):
            seen.extend(bytes(slot + (1 << 16) - len(seen)))
        if not seen[slot]:
            seen[slot] = 1
            found.append(id(thing))
            pending += gc.get_referents(thing)
            # The collector does not follow references that cannot form a cycle.
            if type(thing) is CodeType:
                pending += (thing.co_consts, thing.co_names)
            elif type(thing) is dict:
                pending += thing
    return found.tobytes()


def _install_adapters() -> None:
    """Each package in `adapters` makes one side of this interpreter behave as native Python does."""
    for found in pkgutil.iter_modules(adapters.__path__):
        import_module(f"{adapters.__name__}.{found.name}").install()


def _generators() -> list[tuple[int, list[int]]]:
    """Each one's address and the first words of its state, which is newly seeded."""
    random.seed(0)
    found = [(id(random.random.__self__), list(random.getstate()[1][:4]))]  # type: ignore[attr-defined]
    if numpy_random := sys.modules.get("numpy.random"):
        numpy_random.seed(0)
        found.append((id(numpy_random.get_bit_generator()), numpy_random.get_state()[1][:4].tolist()))
    return found
