"""The number of places that differ."""

from rapidfuzz._kernel import Parameters, Processor, Text
from rapidfuzz.distance._edits import Editops
from rapidfuzz.distance._family import as_opcodes, scorers, script


def _options(pad: bool = True) -> Parameters:
    return bool(pad), 0, 0


def editops(s1: Text, s2: Text, *, pad: bool = True, processor: Processor = None) -> Editops:
    edits = script(2, s1, s2, processor)
    if not pad and edits.src_len != edits.dest_len:
        raise ValueError("Sequences are not the same length.")
    return edits


opcodes = as_opcodes(editops)
distance, similarity, normalized_distance, normalized_similarity = scorers(__name__, 2, _options)
