"""Makes the functions that every distance module has."""

from collections.abc import Callable
from typing import Any

from rapidfuzz import _kernel
from rapidfuzz._kernel import UNBOUNDED, Measure, Parameters, Processor, Scorer, Text, is_missing
from rapidfuzz.distance._edits import Editop, Editops, Opcodes

_TAGS = ("replace", "insert", "delete")


def _scorer(measure: Measure, in_process: Measure, module: str, name: str) -> Scorer:
    def scorer(
        s1: Text, s2: Text, *, processor: Processor = None, score_cutoff: float | None = None, **options: Any
    ) -> Any:
        if not measure.counts and (is_missing(s1) or is_missing(s2)):
            return measure.worst
        return measure.scores(_kernel.MATRIX, (s1,), (s2,), processor, measure.cutoff(score_cutoff), options)[0]

    return in_process.publish(scorer, module, name)


def scorers(
    module: str, number: int, options: Callable[..., Parameters] = _kernel.no_options, most: float = UNBOUNDED
) -> list[Scorer]:
    """The four forms of the host's distance `number`, which is at most `most`."""
    forms = {
        "distance": (_kernel.DISTANCE, most, 0.0),
        "similarity": (_kernel.SIMILARITY, 0.0, most),
        "normalized_distance": (_kernel.NORMALIZED_DISTANCE, 1.0, 0.0),
        "normalized_similarity": (_kernel.NORMALIZED_SIMILARITY, 0.0, 1.0),
    }
    measures = {name: Measure(number, *form, options) for name, form in forms.items()}
    # Normalising what is already at most 1 changes the last bit, and `process` skips that step.
    return [
        _scorer(measure, measures[name.removeprefix("normalized_")] if most == 1 else measure, module, name)
        for name, measure in measures.items()
    ]


def script(number: int, s1: Text, s2: Text, processor: Processor, hint: int = UNBOUNDED) -> Editops:
    """The edits that the host's script `number` finds."""
    if processor:
        s1, s2 = processor(s1), processor(s2)
    fields = map(int, _kernel.doubles(_kernel.ask(_kernel.SCRIPT, number, 0, (s1, s2), None, hint)))
    edits = [Editop(_TAGS[kind], source, target) for kind, source, target in zip(fields, fields, fields, strict=True)]
    return Editops.trusted(edits, len(s1), len(s2))


def as_opcodes(editops: Callable[..., Editops]) -> Callable[..., Opcodes]:
    def opcodes(*texts: Text, **options: Any) -> Opcodes:
        return editops(*texts, **options).as_opcodes()

    return opcodes
