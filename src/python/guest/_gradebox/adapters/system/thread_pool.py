"""A worker for `ThreadPoolExecutor` that ends its turn between jobs, so that it is never dropped there."""

import functools
import sys
from collections.abc import Callable
from types import ModuleType, SimpleNamespace
from typing import Any

from . import continuation, scheduler
from .tasks import Wait, now


def patch(pools: ModuleType) -> None:
    vars(pools)["_worker"] = _begin
    pools._base.time = SimpleNamespace(monotonic=now)
    future = pools._base.Future
    continuation.restartable.update((future.result.__code__, future.exception.__code__))


def _begin(find_pool: Callable[[], Any], context: Any, jobs: Any) -> None:
    try:
        context.initialize()
    except BaseException:
        sys.modules["concurrent.futures._base"].LOGGER.critical("Exception in initializer:", exc_info=True)
        if pool := find_pool():
            pool._initializer_failed()
        return
    _work(find_pool, context, jobs)


def _work(find_pool: Callable[[], Any], context: Any, jobs: Any) -> None:
    task = scheduler.current
    while not jobs.empty():
        job = jobs.get_nowait()
        if job is None:
            # It is only ever sent to end all the workers.
            jobs.put(None)
            return
        task.since = now()
        job.run(context)
        if scheduler.is_wanted_below():
            break
    if jobs.empty() and (pool := find_pool()):
        pool._idle_semaphore.release()
    task.sequel, task.wait = functools.partial(_work, find_pool, context, jobs), Wait(jobs.qsize)
