"""RapidFuzz's interface and its C++ build's results, computed by the host."""

from rapidfuzz import distance, fuzz, process, utils

__all__ = ["distance", "fuzz", "process", "utils"]
__version__ = "3.10.1"
