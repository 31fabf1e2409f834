"""Similarities from 0 to 100."""

from struct import Struct

from rapidfuzz._kernel import ALIGNMENT, FUZZ, MATRIX, Measure, Processor, Scorer, Text, ask, doubles, is_missing
from rapidfuzz.distance import ScoreAlignment

__all__ = [
    "QRatio",
    "WRatio",
    "partial_ratio",
    "partial_ratio_alignment",
    "partial_token_ratio",
    "partial_token_set_ratio",
    "partial_token_sort_ratio",
    "ratio",
    "token_ratio",
    "token_set_ratio",
    "token_sort_ratio",
]

_double = Struct("<d").unpack


def _scorer(number: int, name: str) -> Scorer:
    def scorer(s1: Text, s2: Text, *, processor: Processor = None, score_cutoff: float | None = None) -> float:
        if is_missing(s1) or is_missing(s2):
            return 0
        score: float = _double(ask(MATRIX, number, FUZZ, (s1, s2), processor, score_cutoff or 0))[0]
        return score

    return Measure(number, FUZZ, 0.0, 100.0).publish(scorer, __name__, name)


ratio = _scorer(0, "ratio")
partial_ratio = _scorer(1, "partial_ratio")
token_sort_ratio = _scorer(2, "token_sort_ratio")
token_set_ratio = _scorer(3, "token_set_ratio")
token_ratio = _scorer(4, "token_ratio")
partial_token_sort_ratio = _scorer(5, "partial_token_sort_ratio")
partial_token_set_ratio = _scorer(6, "partial_token_set_ratio")
partial_token_ratio = _scorer(7, "partial_token_ratio")
WRatio = _scorer(8, "WRatio")
QRatio = _scorer(9, "QRatio")


def partial_ratio_alignment(
    s1: Text, s2: Text, *, processor: Processor = None, score_cutoff: float | None = None
) -> ScoreAlignment | None:
    """The partial ratio, with the stretches of both texts that gave it."""
    if is_missing(s1) or is_missing(s2):
        return None
    cutoff = score_cutoff or 0
    score, *places = doubles(ask(ALIGNMENT, 0, FUZZ, (s1, s2), processor, cutoff))
    return ScoreAlignment(score, *map(int, places)) if score >= cutoff else None
