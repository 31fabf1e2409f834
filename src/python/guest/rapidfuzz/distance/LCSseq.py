"""Distance by the length of the longest common subsequence."""

from rapidfuzz.distance import Indel
from rapidfuzz.distance._family import scorers

editops, opcodes = Indel.editops, Indel.opcodes
distance, similarity, normalized_distance, normalized_similarity = scorers(__name__, 3)
