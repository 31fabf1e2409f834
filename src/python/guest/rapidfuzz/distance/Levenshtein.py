"""Insertions, deletions and replacements."""

from rapidfuzz._kernel import UNBOUNDED, Parameters, Processor, Text, count
from rapidfuzz.distance._edits import Editops
from rapidfuzz.distance._family import as_opcodes, scorers, script


def _options(weights: Parameters | None = None, score_hint: float | None = None) -> Parameters:
    if weights is None:
        return 1, 1, 1
    insertion, deletion, substitution = weights
    return count(insertion), count(deletion), count(substitution)


def editops(s1: Text, s2: Text, *, processor: Processor = None, score_hint: int | None = None) -> Editops:
    return script(0, s1, s2, processor, UNBOUNDED if score_hint is None else count(score_hint))


opcodes = as_opcodes(editops)
distance, similarity, normalized_distance, normalized_similarity = scorers(__name__, 0, _options)
