"""Jaro's similarity with a bonus for a shared start."""

from rapidfuzz._kernel import Parameters
from rapidfuzz.distance._family import scorers


def _options(prefix_weight: float = 0.1) -> Parameters:
    if not 0 <= prefix_weight <= 1:
        raise ValueError("prefix_weight has to be in the range 0.0 - 1.0")
    return prefix_weight, 0, 0


distance, similarity, normalized_distance, normalized_similarity = scorers(__name__, 8, _options, most=1.0)
