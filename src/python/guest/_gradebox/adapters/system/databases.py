"""SQLite lets other threads run during a query, which is how graders put a timeout on a model's SQL."""

import functools
from types import ModuleType
from typing import Any

from . import scheduler

#: Of SQLite's virtual machine: a millisecond or two.
_STEPS = 50_000


def patch(sqlite3: ModuleType) -> None:
    native = sqlite3.connect

    @functools.wraps(native)
    def connect(*arguments: Any, **options: Any) -> Any:
        connection = native(*arguments, **options)
        connection.set_progress_handler(scheduler.checkpoint, _STEPS)
        return connection

    vars(sqlite3)["connect"] = sqlite3.dbapi2.connect = connect
