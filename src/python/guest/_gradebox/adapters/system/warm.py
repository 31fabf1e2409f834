"""Runs threads while the base layer is built, since a third of contest programs start one."""

import itertools
import threading
from importlib import import_module

from . import wakeup

_ROUNDS = 8


def exercise() -> None:
    for name in ("signal", "resource", "queue", "subprocess"):
        import_module(name)
    # No alarm may outlast the build.
    with wakeup.suspended():
        for _ in range(_ROUNDS):
            threading.stack_size(threading.stack_size(1 << 26))
            thread = threading.Thread(target=bool)
            thread.start()
            thread.join()
    vars(threading)["_counter"] = itertools.count(1).__next__
