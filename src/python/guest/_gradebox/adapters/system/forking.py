"""`multiprocessing` on forked child sandboxes. Every start method forks."""

import atexit
import contextlib
import sys
from importlib import import_module
from os import close
from types import ModuleType
from typing import Any, NoReturn

from _gradebox import host

from . import continuation, manager, processes, semaphore, shared_values

# `multiprocessing.synchronize` needs it. Left in place, it would make joblib think that it can start servers.
sys.modules["_multiprocessing"] = semaphore
import_module("multiprocessing.synchronize")
del sys.modules["_multiprocessing"]

# It would import these in every row.
connection, context, managers, pool, popen_fork, queues, util = (
    import_module(f"multiprocessing.{name}")
    for name in ("connection", "context", "managers", "pool", "popen_fork", "queues", "util")
)
_one_way_pipe = connection.Pipe


def _launch(popen: Any, process: Any) -> None:
    if process._start_method in ("spawn", "forkserver"):
        # These send the target by name, which fails for a closure.
        context.reduction.ForkingPickler.dumps(getattr(process._target, "__func__", process._target))
    ended, ending = host.pipe()
    orphaned, parent_ending = host.pipe()

    def run() -> int:
        atexit._clear()
        close(ended)
        close(parent_ending)
        try:
            return int(process._bootstrap(parent_sentinel=orphaned))
        finally:
            util._exit_function()

    popen.finalizer = util.Finalize(popen, util.close_fds, (ended, parent_ending))
    popen.sentinel = ended
    try:
        popen.pid = processes.fork(run)
    finally:
        close(ending)
        close(orphaned)


class _TwoWayConnection(connection.Connection):  # type: ignore[name-defined,misc]
    def __init__(self, reader: int, writer: int) -> None:
        super().__init__(reader)
        self._sender = connection.Connection(writer, readable=False)

    def _send(self, buffer: bytes) -> None:
        self._sender._send(buffer)

    def _close(self) -> None:
        self._sender.close()
        super()._close()


def _pipe(duplex: bool = True) -> tuple[Any, Any]:
    if not duplex:
        return _one_way_pipe(duplex=False)  # type: ignore[no-any-return]
    there, back = host.pipe(), host.pipe()
    return _TwoWayConnection(back[0], there[1]), _TwoWayConnection(there[0], back[1])


class _Sender:
    """Stands for a queue's buffer and the thread that empties it: pipes are large enough to send at once."""

    def __init__(self, queue: Any) -> None:
        self._send, self._lock, self._room = queue._send_bytes, queue._wlock, queue._sem
        self._on_error = queue._on_queue_feeder_error

    def append(self, item: object) -> None:
        try:
            message = context.reduction.ForkingPickler.dumps(item)
            with self._lock, contextlib.suppress(BrokenPipeError):
                self._send(message)
        except Exception as error:
            self._room.release()
            self._on_error(error, item)


def _start_sending(queue: Any) -> None:
    queue._thread = queue._buffer = _Sender(queue)


def _refuse_server(*_: object, **__: object) -> NoReturn:
    host.unsupported("a custom `multiprocessing` manager; `multiprocessing.Manager()` works")


def patch(multiprocessing: ModuleType) -> None:
    popen_fork.Popen._launch = _launch
    context._default_context._default_context = context._concrete_contexts["fork"]
    context.ForkServerContext._check_available = context.BaseContext._check_available
    context.SpawnProcess._Popen = context.ForkServerProcess._Popen = staticmethod(popen_fork.Popen)
    del context.SpawnProcess._after_fork
    vars(connection)["Pipe"] = _pipe
    queues.Queue._start_thread = _start_sending
    # Its supervisor would spin on unread results, and keep their reader from its turn.
    pool.Pool._get_sentinels = lambda self: [self._change_notifier._reader]
    managers.BaseManager.start = managers.BaseManager.connect = _refuse_server
    made: dict[str, Any] = {"Manager": manager.Manager, "Value": shared_values.value, "Array": shared_values.array}
    made |= {"RawValue": shared_values.raw_value, "RawArray": shared_values.raw_array}
    for name, make in made.items():
        setattr(context.BaseContext, name, staticmethod(make))
        setattr(multiprocessing, name, make)
    again = (connection.wait, pool.Pool._handle_tasks)
    continuation.restartable.update(function.__code__ for function in again)
