"""`Rewards` turns a grader's results into rewards, and keeps count of errors, for any trainer."""

import json
import logging
import os
import threading
import warnings
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from ._errors import GraderWarning
from ._grader import Config, Grader
from ._result import GradeError, GraderResult, Result

# A policy can bring these about through what it writes, so they must not spare it a bad score.
_PROVOKED = {"exception", "invalid_result", "time_limit", "memory_limit", "disk_limit", "unsupported", "formula"}
# Where rows come singly, this many errors in a row count as a batch.
_STREAK = 32

_log = logging.getLogger("gradebox")
_counting = threading.Lock()
os.register_at_fork(before=_counting.acquire, after_in_parent=_counting.release, after_in_child=_counting.release)


class Rewards:
    def __init__(
        self, grader: Grader | Config, *, error_reward: float = 0.0, columns: Collection[str] | None = None
    ) -> None:
        self.grader = grader if isinstance(grader, Grader) else Grader(grader)
        self.error_reward = float(error_reward)
        self.columns = None if columns is None else {columns} if isinstance(columns, str) else set(columns)
        self.counts: Counter[str] = Counter()
        """How many rows came to `pass`, `fail` and each kind of error, in this process."""
        self._streak = 0

    def _passes(self, column: str) -> bool:
        return self.columns is None or column in self.columns

    def _item(self, fields: Mapping[str, Any]) -> dict[str, Any]:
        return {key: without_media(value) for key, value in fields.items() if self._passes(key)}

    def _rewards(self, results: Sequence[Result]) -> list[float | None]:
        """None stands for an error that is not the policy's doing."""
        errors = [_deciding_error(result) for result in results]
        self._report(results, [error for error in errors if error])
        return [
            self.error_reward if error and error.kind in _PROVOKED else result.score
            for result, error in zip(results, errors, strict=True)
        ]

    def _report(self, results: Sequence[Result], errors: Sequence[GradeError]) -> None:
        kinds = Counter(error.kind for error in errors)
        all_erred = bool(errors) and len(errors) == len(results)
        with _counting:
            self.counts.update(kinds)
            self.counts.update(result.status for result in results if result.status != "error")
            streak = self._streak = self._streak + len(errors) if all_erred else 0
        if not errors:
            return
        name, tally = ", ".join(self.grader.names), ", ".join(f"{count} {kind}" for kind, count in kinds.items())
        for error in errors:
            _log.debug("%s: %s: %r", name, error.kind, error.message)
        # A traceback ends with its cause.
        example = errors[0].message[-300:]
        _log.warning("%s: %d of %d rows erred (%s), such as: %r", name, len(errors), len(results), tally, example)
        if all_erred and (len(results) > 1 or streak % _STREAK == 0):
            alarm = f"EVERY ONE of the last {streak} rows erred, so grader {name!r} is giving no training signal"
            _log.error(alarm)
            warnings.warn(f"{alarm}: {example!r}", GraderWarning, stacklevel=4)


def without_media(value: Any) -> Any:
    """In the contents of a chat, what JSON cannot hold becomes the name of its type, such as `<Image>`.

    Trainers put images there. A `bad_row` would leave them with no rewards, and let a policy escape a bad one by
    calling a tool that gives an image.
    """

    def plain(message: Any) -> Any:
        if not isinstance(message, dict) or "role" not in message or not isinstance(message.get("content"), list):
            return message
        text = json.dumps(message["content"], default=lambda it: f"<{type(it).__name__}>", skipkeys=True)
        return {**message, "content": json.loads(text)}

    return [plain(message) for message in value] if isinstance(value, list) else value


def _deciding_error(result: Result) -> GradeError | None:
    """Another grader's fault must not hide an error that the policy provoked."""
    if result.error is None:
        return None
    return next((error for error in _errors(result.graders) if error.kind in _PROVOKED), result.error)


def _errors(graders: Mapping[str, GraderResult]) -> Iterator[GradeError]:
    for grader in graders.values():
        if grader.error:
            yield grader.error
            yield from _errors(grader.parts)
