"""A `Reward` is a `compute_score` for verl. The functions make one from verl's `reward_kwargs`, so that a config can
name them with no Python file of its own."""

import difflib
import os
import threading
from collections.abc import Collection, Mapping, Sequence
from typing import Any, cast

from ._errors import FatalError
from ._grader import Grader
from ._result import Result
from ._rewards import Rewards

__all__ = ["Reward", "compute_score", "compute_score_batch"]

_Extra = Mapping[str, Any] | None

_loaded: dict[str, "Reward"] = {}
_loading: dict[int, threading.Lock] = {}


class Reward(Rewards):
    """Grades each solution. Its `item` has `data_source`, `ground_truth` and the keys of `extra_info`.

    An error that the policy can provoke earns `error_reward`, and any other raises `FatalError`. `columns` names the
    only keys to pass on.
    """

    def __call__(
        self, data_source: Any, solution_str: str, ground_truth: Any, extra_info: _Extra = None, **_: Any
    ) -> float:
        return self._scores([self.grader.grade(self._row(data_source, solution_str, ground_truth, extra_info))])[0]

    def batch(
        self,
        data_sources: Sequence[Any],
        solution_strs: Sequence[str],
        ground_truths: Sequence[Any],
        extra_infos: Sequence[_Extra] | None = None,
        **_: Any,
    ) -> list[float]:
        """The form that verl's `batch` reward manager calls."""
        extras = [None] * len(solution_strs) if extra_infos is None else extra_infos
        rows = zip(data_sources, solution_strs, ground_truths, extras, strict=True)
        return self._scores(self.grader.grade_many(self._row(*row) for row in rows))

    def _row(self, data_source: Any, solution: str, ground_truth: Any, extra_info: _Extra) -> dict[str, Any]:
        item = {**(extra_info or {}), "data_source": data_source, "ground_truth": ground_truth}
        return {"item": self._item(item), "model_sample": solution}

    def _scores(self, results: Sequence[Result]) -> list[float]:
        rewards = self._rewards(results)
        for result, reward in zip(results, rewards, strict=True):
            if reward is None and result.error:
                raise FatalError(f"row {result.row} has no score: {result.error.kind}: {result.error.message}")
        return cast(list[float], rewards)


def compute_score(
    data_source: Any, solution_str: str, ground_truth: Any, extra_info: _Extra = None, **kwargs: Any
) -> float:
    """Calls the `Reward` that these keywords describe: `grader`, a path, and optionally `error_reward`, `columns`,
    `limits` and `seed`."""
    return _described(**kwargs)(data_source, solution_str, ground_truth, extra_info)


def compute_score_batch(
    data_sources: Sequence[Any],
    solution_strs: Sequence[str],
    ground_truths: Sequence[Any],
    extra_infos: Sequence[_Extra] | None = None,
    **kwargs: Any,
) -> list[float]:
    """As `compute_score`, for verl's `batch` reward manager."""
    return _described(**kwargs).batch(data_sources, solution_strs, ground_truths, extra_infos)


def _described(
    *,
    grader: str,
    error_reward: float = 0.0,
    columns: Collection[str] | None = None,
    limits: Mapping[str, str | float] | str | None = None,
    seed: int = 0,
    **others: Any,
) -> Reward:
    # verl adds keywords of its own, but a misspelt one of ours would change rewards.
    for key in others:
        if close := difflib.get_close_matches(key, ["error_reward", "columns", "limits", "seed"], n=1, cutoff=0.75):
            raise TypeError(f"unknown keyword `{key}`\nhint: did you mean `{close[0]}`?")
    key = repr((grader, error_reward, columns, limits, seed))
    # verl calls from many threads at once, and loading is slow.
    with _loading.setdefault(os.getpid(), threading.Lock()):
        if key not in _loaded:
            _loaded[key] = Reward(Grader(grader, limits=limits, seed=seed), error_reward=error_reward, columns=columns)
        return _loaded[key]
