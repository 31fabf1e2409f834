"""Gives users' code 64-bit integers on this 32-bit interpreter.

The host's `rewrite/widen.rs` is the other half: there, C functions clip huge bounds such as `sys.maxsize`, and
numpy asks `_integer_bits` how wide its default integer is.
"""

import functools
import sys

from ...hooks import after_import, is_users
from . import ranges

_CALLER_DECIDES = 0
_LIBRARY = "/usr/local/lib/python315.zip/"
# The first match counts. Compiled parts of these libraries want their own counts and indices in 32 bits.
_BITS_BY_PREFIX = {
    # These handle users' values and users' `dtype=int`.
    **{
        f"{_LIBRARY}pandas/{part}": 64
        for part in (
            "core/array_algos/masked_",
            "core/arrays/masked",
            "core/base",
            "core/computation/",
            "core/construction",
            "core/dtypes/astype",
            "core/dtypes/common",
            "core/nanops",
            "core/ops/",
            "core/roperator",
        )
    },
    **{f"{_LIBRARY}{name}/": 32 for name in ("pandas", "sklearn", "statsmodels", "matplotlib", "contourpy")},
    f"{__path__[0]}/streams.py": 32,
    # A library is set up the same whoever imports it.
    "<frozen importlib": 32,
}


def install() -> None:
    sys.maxsize = 2**63 - 1
    sys._intbit = _integer_bits  # type: ignore[attr-defined]
    ranges.install()
    after_import("numpy", f"{__name__}.arrays:patch")
    after_import("numpy.random", f"{__name__}.streams:patch")
    after_import("pandas", f"{__name__}.tables:patch")


@functools.cache
def _integer_bits(filename: str) -> int:
    if is_users(filename):
        return 64
    return next((bits for prefix, bits in _BITS_BY_PREFIX.items() if filename.startswith(prefix)), _CALLER_DECIDES)
