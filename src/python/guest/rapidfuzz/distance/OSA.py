"""Levenshtein's edits and swaps of neighbours, with no stretch edited twice."""

from rapidfuzz.distance._family import scorers

distance, similarity, normalized_distance, normalized_similarity = scorers(__name__, 4)
