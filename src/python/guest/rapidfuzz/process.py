"""Scoring one text against many, or many against many.

RapidFuzz's own scorers take one request for all pairs. Any other is called for each pair.
"""

from collections.abc import Iterable, Iterator, Sequence
from operator import itemgetter
from typing import Any

from rapidfuzz._kernel import MATRIX, PAIRS, Measure, Processor, Scorer, default_process, is_missing
from rapidfuzz.fuzz import WRatio, ratio

__all__ = ["cdist", "cpdist", "extract", "extractOne", "extract_iter"]

Match = tuple[Any, Any, Any]
Options = dict[str, Any] | None

_score = itemgetter(1)


class _Search:
    """A query and the way to score choices against it."""

    def __init__(
        self, query: Any, scorer: Scorer, processor: Processor, cutoff: float | None, options: Options
    ) -> None:
        self.query = query if processor in (None, default_process) else processor(query)
        self.scorer = scorer
        self.processor = processor
        self.options = options or {}
        self.measure: Measure | None = getattr(scorer, "_measure", None)
        if self.measure:
            worst, self.best = self.measure.worst, self.measure.best
            self.cutoff = self.measure.cutoff(cutoff)
        else:
            declared = getattr(scorer, "_RF_ScorerPy", None)
            flags = declared["get_scorer_flags"](**self.options) if declared else {}
            worst, self.best = flags.get("worst_score", 0), flags.get("optimal_score", 100)
            self.cutoff = worst if cutoff is None else cutoff
        self.descending = self.best > worst
        # The host simplifies a whole request at once. Other processors run here.
        self.on_host = processor if self.measure and processor is default_process else None
        if processor is default_process and not self.on_host:
            self.query = default_process(query)

    def matches(self, keyed: Iterable[tuple[Any, Any]]) -> list[Match]:
        """Those of the (key, choice) pairs that reach the cutoff."""
        present = [pair for pair in keyed if not is_missing(pair[1])]
        texts: Iterable[Any] = (choice for _, choice in present)
        if self.processor is not None and not self.on_host:
            texts = map(self.processor, texts)
        cutoff = self.cutoff
        if self.measure:
            scores = self.measure.scores(MATRIX, (self.query,), texts, self.on_host, cutoff, self.options)
        else:
            options = self.options | {"score_cutoff": cutoff}
            scores = [self.scorer(self.query, text, **options) for text in texts]
        return [
            (choice, score, key)
            for (key, choice), score in zip(present, scores, strict=True)
            if (score >= cutoff if self.descending else score <= cutoff)
        ]


def _keyed(choices: Any) -> Iterable[tuple[Any, Any]]:
    keyed: Iterable[tuple[Any, Any]] = choices.items() if hasattr(choices, "items") else enumerate(choices)
    return keyed


def extract_iter(
    query: Any,
    choices: Any,
    *,
    scorer: Scorer = WRatio,
    processor: Processor = None,
    score_cutoff: float | None = None,
    score_hint: float | None = None,
    scorer_kwargs: Options = None,
) -> Iterator[Match]:
    """Yields (choice, score, key) for each choice that reaches the cutoff."""
    if not is_missing(query):
        search = _Search(query, scorer, processor, score_cutoff, scorer_kwargs)
        for pair in _keyed(choices):
            yield from search.matches((pair,))


def extractOne(
    query: Any,
    choices: Any,
    *,
    scorer: Scorer = WRatio,
    processor: Processor = None,
    score_cutoff: float | None = None,
    score_hint: float | None = None,
    scorer_kwargs: Options = None,
) -> Match | None:
    """The first of the best (choice, score, key), if any reaches the cutoff."""
    if is_missing(query):
        return None
    search = _Search(query, scorer, processor, score_cutoff, scorer_kwargs)
    if search.measure:
        pick = max if search.descending else min
        return pick(search.matches(_keyed(choices)), key=_score, default=None)
    best = None
    for pair in _keyed(choices):
        for match in search.matches((pair,)):
            if best is None or match[1] != best[1]:
                best, search.cutoff = match, match[1]
            if match[1] == search.best:
                return best
    return best


def extract(
    query: Any,
    choices: Any,
    *,
    scorer: Scorer = WRatio,
    processor: Processor = None,
    limit: int | None = 5,
    score_cutoff: float | None = None,
    score_hint: float | None = None,
    scorer_kwargs: Options = None,
) -> list[Match]:
    """Up to `limit` (choice, score, key) that reach the cutoff, best first."""
    if is_missing(query):
        return []
    if limit is not None and limit < 0:
        raise RuntimeError("limit is negative")
    search = _Search(query, scorer, processor, score_cutoff, scorer_kwargs)
    matches = sorted(search.matches(_keyed(choices)), key=_score, reverse=search.descending)
    return matches if limit is None or limit > len(matches) else matches[: int(limit)]


def _table(
    task: int,
    queries: Sequence[Any],
    choices: Sequence[Any],
    /,
    *,
    scorer: Scorer = ratio,
    processor: Processor = None,
    score_cutoff: float | None = None,
    score_hint: float | None = None,
    score_multiplier: float = 1,
    dtype: Any = None,
    workers: int = 1,
    scorer_kwargs: Options = None,
) -> Any:
    import numpy as np

    integers = (np.int8, np.int16, np.int32, np.int64, np.uint8, np.uint16, np.uint32, np.uint64)
    if not any(dtype is known for known in (None, np.float32, np.float64, *integers)):
        raise TypeError("unsupported dtype")
    shape = (len(queries), len(choices)) if task == MATRIX else (len(queries),)
    options = scorer_kwargs or {}
    measure: Measure | None = getattr(scorer, "_measure", None)
    counts = measure is not None and measure.counts
    if measure and measure.scorer is scorer:
        sides = [list(queries), list(choices)]
        gaps = [np.array([is_missing(text) for text in side], dtype=bool) for side in sides]
        if counts and any(gap.any() for gap in gaps):
            raise (TypeError if processor else ValueError)("passed unsupported element None")
        table = np.full(shape, float(measure.worst))
        if task == MATRIX:
            present = ~(gaps[0][:, None] | gaps[1])
        else:
            gaps[0] = gaps[1] = gaps[0] | gaps[1]
            present = ~gaps[0]
        left, right = (
            [text for text, gap in zip(*side, strict=True) if not gap] for side in zip(sides, gaps, strict=True)
        )
        table[present] = measure.scores(task, left, right, processor, measure.cutoff(score_cutoff), options)
        table *= int(score_multiplier) if counts else score_multiplier
    else:
        left, right = (
            [processor(text) if processor and not is_missing(text) else text for text in side]
            for side in (queries, choices)
        )
        pairs = ((a, b) for a in left for b in right) if task == MATRIX else zip(left, right, strict=True)
        options = options | {"score_cutoff": score_cutoff}
        table = np.array([float(scorer(a, b, **options)) for a, b in pairs]).reshape(shape) * score_multiplier
    if dtype is None:
        dtype = np.uint32 if counts else np.float32
    if dtype in integers:
        # Halves round away from zero, and what does not fit wraps around.
        table = np.trunc(table + np.copysign(0.5, table)).astype(np.int64)
    return table.astype(dtype)


def cdist(queries: Sequence[Any], choices: Sequence[Any], **options: Any) -> Any:
    """A numpy matrix of the scores of every query against every choice."""
    return _table(MATRIX, queries, choices, **options)


def cpdist(queries: Sequence[Any], choices: Sequence[Any], **options: Any) -> Any:
    """A numpy vector of the scores of each query against the choice in the same place."""
    if len(queries) != len(choices):
        raise ValueError("Length of queries and choices must be the same!")
    return _table(PAIRS, queries, choices, **options)
