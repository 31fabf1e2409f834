"""Functions that numpy 2.2 still had."""

from types import ModuleType
from typing import Any

import numpy as np


def patch(numpy: ModuleType) -> None:
    restored = {"trapz": np.trapezoid, "row_stack": np.vstack, "in1d": in1d}
    vars(numpy).update(restored)
    numpy.__all__.extend(restored)


def in1d(ar1: Any, ar2: Any, assume_unique: bool = False, invert: bool = False, *, kind: Any = None) -> Any:
    return np.isin(ar1, ar2, assume_unique, invert, kind=kind).ravel()
