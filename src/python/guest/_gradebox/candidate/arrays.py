"""numpy's arrays and scalars as plain data. numpy is imported only if one arrives."""

import re
import sys
from typing import Any

# Raw bytes must never be read as these arrays' pointers to objects.
_POINTER_FREE = re.compile(r"[<>|][biufcSUmM]\d+(\[([1-9]\d{0,5})?[a-zA-Z]+\])?")


def is_plain(value: Any) -> bool:
    numpy = sys.modules.get("numpy")
    return bool(numpy and issubclass(type(value), (numpy.ndarray, numpy.generic)) and value.dtype.kind not in "VT")


def is_changeable(value: Any) -> bool:
    numpy = sys.modules.get("numpy")
    return bool(numpy and issubclass(type(value), numpy.ndarray))


def widened(value: Any) -> Any:
    """numpy rounds a Python number to the other operand's type, so a narrow infinity equals every large number."""
    numpy = sys.modules["numpy"]
    if is_plain(value) and value.size == 1 and value.dtype.char in "efF" and numpy.isinf(value):
        return value.astype(numpy.promote_types(value.dtype, float))
    return value


def take_apart(value: Any) -> list[Any]:
    array = sys.modules["numpy"].asarray(value)
    content = tuple(array.flat) if array.dtype.hasobject else array.tobytes()
    return [array.dtype.str, content, is_changeable(value), *array.shape]


def put_together(dtype: str, content: Any, is_array: bool, *shape: int) -> Any:
    import numpy

    if type(content) is tuple:
        flat = numpy.fromiter(content, object, len(content))
    elif type(content) is bytes and _POINTER_FREE.fullmatch(dtype):
        flat = numpy.frombuffer(content, dtype).copy()
    else:
        raise TypeError("an array has an unknown type")
    return flat.reshape(shape) if is_array else flat[0]
