"""Levenshtein's edits and swaps of neighbours."""

from rapidfuzz.distance._family import scorers

distance, similarity, normalized_distance, normalized_similarity = scorers(__name__, 5)
