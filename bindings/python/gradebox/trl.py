"""A `Reward` goes in the `reward_funcs` of a TRL trainer, such as `GRPOTrainer`."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from ._grader import Config, Grader
from ._rewards import Rewards, without_media

__all__ = ["Reward"]

_Message = Mapping[str, Any]
# TRL passes these beside the data set's columns, or as columns that JSON cannot hold.
_NOT_ITEM = {"completion_ids", "environments", "image", "images"}


class Reward(Rewards):
    """Grades each completion, with its `prompt` and the data set's other columns as `item`.

    An error that the policy can provoke earns `error_reward`, and any other gives None. `columns` names the only
    columns to pass on, and `name` is what TRL logs the reward under.
    """

    def __init__(
        self,
        grader: Grader | Config,
        *,
        error_reward: float = 0.0,
        columns: Collection[str] | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(grader, error_reward=error_reward, columns=columns)
        self.__name__ = name or "_".join(self.grader.names)

    def __call__(
        self, prompts: Sequence[Any] | None = None, completions: Sequence[str | Sequence[_Message]] = (), **kwargs: Any
    ) -> list[float | None]:
        given = {"prompt": prompts, **kwargs}
        columns = {
            key: it for key, it in given.items() if key not in _NOT_ITEM and self._passes(key) and _is_column(it)
        }
        if absent := (self.columns or set()) - given.keys():
            raise ValueError(f"`columns` names {sorted(absent)}, which the data set lacks")
        for key, values in columns.items():
            if len(values) != len(completions):
                raise ValueError(f"`{key}` has {len(values)} values for {len(completions)} completions")
        results = self.grader.grade_many(
            {
                "item": self._item({key: values[index] for key, values in columns.items()}),
                "model_sample": _output(completion),
            }
            for index, completion in enumerate(completions)
        )
        # Always logged: TRL gathers each metric from every process.
        if results and callable(log_metric := kwargs.get("log_metric")):
            log_metric(f"rewards/{self.__name__}/errors", sum(it.status == "error" for it in results) / len(results))
        return self._rewards(results)


def _is_column(value: object) -> bool:
    return isinstance(value, list | tuple) or hasattr(value, "tolist")


def _output(completion: str | Sequence[_Message]) -> object:
    if isinstance(completion, str):
        return completion
    messages = without_media([{"role": "assistant", **message} for message in completion])
    # With no turn of the model's, a list would be graded as its JSON.
    spoke = any(message["role"] == "assistant" for message in messages)
    return messages if spoke else [*messages, {"role": "assistant", "content": ""}]
