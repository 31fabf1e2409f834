"""Jaro's similarity."""

from rapidfuzz.distance._family import scorers

distance, similarity, normalized_distance, normalized_similarity = scorers(__name__, 8, most=1.0)
