"""Insertions and deletions."""

from rapidfuzz._kernel import Processor, Text
from rapidfuzz.distance._edits import Editops
from rapidfuzz.distance._family import as_opcodes, scorers, script


def editops(s1: Text, s2: Text, *, processor: Processor = None) -> Editops:
    return script(1, s1, s2, processor)


opcodes = as_opcodes(editops)
distance, similarity, normalized_distance, normalized_similarity = scorers(__name__, 1)
