"""What graders commonly rely on in pandas 2.2."""

import functools
import io
import os
import sys
from types import ModuleType
from typing import Any

import pandas as pd
from pandas.compat._constants import REF_COUNT_METHOD
from pandas.core.common import is_local_in_caller_frame
from pandas.core.generic import NDFrame

from .. import gaps

_CHAINED = (
    "assigning through a column, as in `table[name].fillna(0, inplace=True)`, changed the table in the hosted pandas"
)
_FILLS = {"ffill": "ffill", "pad": "ffill", "bfill": "bfill", "backfill": "bfill"}
_native_fillna = NDFrame.fillna
_native_item = pd.Series.__getitem__
_native_read_json = pd.read_json


def patch(pandas: ModuleType) -> None:
    # Text columns have dtype `object`.
    pd.set_option("future.infer_string", False)
    pd.DataFrame.applymap = pd.DataFrame.map
    pd.Series.__getitem__ = _item
    NDFrame.fillna = _fillna
    vars(pandas)["read_json"] = _read_json
    # pandas makes this warning, whatever the filters say, where the assignment has lost its effect.
    pd.errors.ChainedAssignmentError.__init__ = lambda *_: gaps.refuse(_CHAINED)


@functools.wraps(_native_item)
def _item(self: Any, key: Any) -> Any:
    try:
        return _native_item(self, key)
    except KeyError:
        # An integer is a position, unless the labels could be integers.
        if pd.api.types.is_integer(key) and self.index.inferred_type in ("string", "datetime64", "boolean"):
            return self.iloc[key]
        raise


@functools.wraps(_native_fillna)
def _fillna(self: Any, value: Any = None, *, method: str | None = None, **options: Any) -> Any:
    # pandas' own test for a temporary object, which this wrapper would hide from it.
    if options.get("inplace") and sys.getrefcount(self) <= REF_COUNT_METHOD and not is_local_in_caller_frame(self):
        gaps.refuse(_CHAINED)
    if method is None:
        return _native_fillna(self, value, **options)
    if value is not None or method not in _FILLS:
        raise ValueError("Specify either a fill 'value', or a 'method' that is ffill or bfill.")
    return getattr(self, _FILLS[method])(**options)


@functools.wraps(_native_read_json)
def _read_json(path_or_buf: Any, **options: Any) -> Any:
    if isinstance(path_or_buf, str) and not path_or_buf.endswith(".json") and not os.path.exists(path_or_buf):
        path_or_buf = io.StringIO(path_or_buf)
    return _native_read_json(path_or_buf, **options)
