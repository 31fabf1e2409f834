"""Threads that had to leave the stack and cannot be continued. They stay alive, and one that is needed ends the row."""

from math import inf
from typing import NoReturn

from _gradebox import host

from .tasks import Task, Wait

tasks: list[Task] = []


def check(wait: Wait) -> None:
    """Refuse the row if `wait` might have ended otherwise had they gone on."""
    expired = wait.served and wait.has_expired() and not wait.dropped_thread
    for task in tasks:
        if not task.can_go_on():
            continue
        if task.wait:
            needed = expired or not task.given_up
        else:
            needed = expired and wait.timeout > task.ran
            if expired and not task.given_up:
                # Polling for as long again as it ran might have seen it end.
                task.ran -= wait.timeout
        if needed:
            refuse(task)


def refuse(task: Task) -> NoReturn:
    doing = "waiting inside a `for`, a `with` or an `exec`" if task.wait else "computing"
    host.unsupported(
        f"thread `{task.name}` would have to continue after another thread interrupted it while it was {doing}"
    )


def check_deadlock() -> None:
    """All other threads would wait for good. Refuse the row if one of these might have woken them."""
    for task in tasks:
        if task.wait is None or task.wait.deadline < inf or task.wait.external or task.can_go_on():
            refuse(task)
