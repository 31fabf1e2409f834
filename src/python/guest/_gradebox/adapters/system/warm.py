"""Runs threads while the base layer is built, since a third of contest programs start one."""

import itertools
import threading
from importlib import import_module
from math import inf

from . import scheduler

_ROUNDS = 8


def exercise() -> None:
    for name in ("signal", "resource", "queue", "subprocess"):
        import_module(name)
    # No alarm may outlast the build, and one that is set for the distant past is never set again.
    scheduler._alarm_at = -inf
    for _ in range(_ROUNDS):
        threading.stack_size(threading.stack_size(1 << 26))
        thread = threading.Thread(target=bool)
        thread.start()
        thread.join()
    scheduler._alarm_at = inf
    vars(threading)["_counter"] = itertools.count(1).__next__
