"""`grade_dataset` grades a Ray Dataset on a pool of actors, each a `_Grading` with one warm runtime."""

from typing import Any

import pyarrow as pa
import ray.data

from ._grader import Config, Grader

__all__ = ["grade_dataset"]


def grade_dataset(
    dataset: ray.data.Dataset,
    grader: Grader | Config,
    *,
    json_column: str | None = None,
    output_field: str | None = None,
    actors: int | None = None,
    cpus: int = 1,
    batch_size: int = 2048,
    **map_batches_args: Any,
) -> ray.data.Dataset:
    """Adds the columns `grade_status`, `grade_score` and `grade_result`, the last a line of a results file.

    A row is the data set's columns, or else the JSON text in `json_column`. There are `actors` actors, or as many as
    fit, and each computes `cpus` rows at once. Other arguments go to `Dataset.map_batches`.
    """
    loaded = grader if isinstance(grader, Grader) else Grader(grader)
    return dataset.map_batches(
        _Grading,
        fn_constructor_args=(loaded, json_column, output_field, cpus),
        compute=ray.data.ActorPoolStrategy(size=actors),
        num_cpus=cpus,
        batch_size=batch_size,
        batch_format="pyarrow",
        **map_batches_args,
    )


class _Grading:
    def __init__(self, grader: Grader, json_column: str | None, output_field: str | None, jobs: int) -> None:
        self.grader, self.json_column, self.output_field, self.jobs = grader, json_column, output_field, jobs
        # Load now, so that Ray sends batches only to actors that are ready.
        grader.grade_many([])

    def __call__(self, batch: pa.Table) -> pa.Table:
        rows = (batch if self.json_column is None else batch[self.json_column]).to_pylist()
        results = self.grader.grade_many(rows, output_field=self.output_field, jobs=self.jobs)
        added = {
            "grade_status": pa.array([result.status for result in results], pa.string()),
            "grade_score": pa.array([result.score for result in results], pa.float64()),
            "grade_result": pa.array([result.to_json() for result in results], pa.large_string()),
        }
        batch = batch.drop_columns([name for name in added if name in batch.column_names])
        for name, column in added.items():
            batch = batch.append_column(name, column)
        return batch
