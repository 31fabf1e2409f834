"""RapidFuzz: scoring two texts, and picking the nearest label."""

from rapidfuzz import fuzz, process, utils
from rapidfuzz.distance import JaroWinkler, Levenshtein

_LABELS = ["first_label", "Second label", "troisième"]


def exercise() -> None:
    for label in _LABELS:
        for processor in (None, utils.default_process):
            fuzz.WRatio("a label", label, processor=processor), fuzz.ratio("a label", label)
            process.extractOne(label, _LABELS, processor=processor), process.extract(label, _LABELS, limit=2)
        Levenshtein.distance(label.split(), ["label"]), Levenshtein.normalized_similarity(label, "label")
        JaroWinkler.similarity(utils.default_process(label), "label")
