"""The usual `processor`."""

from rapidfuzz._kernel import default_process

__all__ = ["default_process"]
