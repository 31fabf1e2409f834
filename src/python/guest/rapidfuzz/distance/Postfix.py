"""Distance by the length of the shared end."""

from rapidfuzz.distance._family import scorers

distance, similarity, normalized_distance, normalized_similarity = scorers(__name__, 7)
