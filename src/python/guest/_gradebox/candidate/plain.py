"""The format in which values cross between sandboxes. Reading it runs nothing that the writer chose.

A value is a JSON scalar or a node, `[tag, *fields]`. An `Exchange` numbers the nodes of one request and its
reply, so that sharing and cycles survive, and so that the reply can say which arguments were changed in place.
What is not plain data is left to `Others`.
"""

import json
import sys
from binascii import a2b_base64, b2a_base64
from collections import Counter, OrderedDict, defaultdict, deque, namedtuple
from collections.abc import Callable, Iterator
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from fractions import Fraction
from functools import cache
from itertools import islice
from operator import is_
from typing import Any, Protocol

from . import arrays

MAX_DEPTH = 1000
#: Items, counting what is shared each time that it occurs, as comparing and hashing do.
MAX_SIZE = 1 << 26
_MAX_FIELDS = 1000
#: How many nodes are read, or keys hashed, between two calls of `pace`.
_STRIDE = 256
_FRAMES_PER_LEVEL = 4
_SCALARS = frozenset([type(None), bool, int, float, str])
_UNFINISHED = object()
_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":")).encode
_decode = json.JSONDecoder().raw_decode


def dumps(message: object) -> bytes:
    return _with_digits(0, _encode, message).encode("utf-8", "surrogatepass")  # type: ignore[no-any-return]


def loads(data: bytes | bytearray, digits: int = 0) -> Any:
    """`digits` limits the length of an integer, unless it is 0."""
    return _with_digits(digits, _decode, data.decode("utf-8", "surrogatepass"))[0]


def _with_digits(digits: int, convert: Callable[[Any], Any], value: object) -> Any:
    before = sys.get_int_max_str_digits()
    sys.set_int_max_str_digits(digits)
    try:
        return convert(value)
    finally:
        sys.set_int_max_str_digits(before)


class Others(Protocol):
    #: The classes that both sides define, by name.
    shared: dict[str, type]
    #: Whether what is read comes from a candidate.
    guarded: bool

    def write(self, value: Any, exchange: "Exchange") -> list[Any]: ...

    def read(self, node: list[Any], exchange: "Exchange") -> object: ...


def _clock(value: datetime | time) -> list[Any]:
    offset = value.utcoffset()
    zone = value.tzinfo if offset is None or type(value.tzinfo) is timezone else timezone(offset, value.tzname() or "")
    return [value.hour, value.minute, value.second, value.microsecond, None if offset is None else zone, value.fold]


def _datetime(*parts: Any) -> datetime:
    return datetime(*parts[:-1], fold=parts[-1])


def _zone(zone: timezone) -> list[Any]:
    return list(zone.__getinitargs__())  # type: ignore[attr-defined]


# What cannot change: how to take it apart, and how to put it together.
_FIXED: dict[type, tuple[Callable[[Any], list[Any]], Callable[..., object]]] = {
    int: (lambda it: [int.__int__(it)], int.__int__),
    float: (lambda it: [float.__float__(it)], float.__float__),
    str: (lambda it: [str.__str__(it)], str.__str__),
    bytes: (lambda it: [b2a_base64(it, newline=False).decode()], a2b_base64),
    tuple: (list, lambda *items: items),
    frozenset: (list, lambda *items: frozenset(items)),
    complex: (lambda it: [it.real, it.imag], complex),
    Decimal: (lambda it: [Decimal.__str__(it)], Decimal),
    Fraction: (lambda it: [it.numerator, it.denominator], lambda above, below: Fraction(above, below)),
    range: (lambda it: [it.start, it.stop, it.step], range),
    slice: (lambda it: [it.start, it.stop, it.step], slice),
    date: (lambda it: [it.year, it.month, it.day], date),
    time: (_clock, lambda *parts: time(*parts[:-1], fold=parts[-1])),
    datetime: (lambda it: [it.year, it.month, it.day, *_clock(it)], _datetime),
    timedelta: (lambda it: [it.days, it.seconds, it.microseconds], timedelta),
    timezone: (_zone, timezone),
    type(...): (lambda _: [], lambda: ...),
    type(NotImplemented): (lambda _: [], lambda: NotImplemented),
}
_CHANGEABLE = (list, dict, set, deque, bytearray, Counter, OrderedDict, defaultdict)
#: Every plain class, by the tag of its nodes.
CLASSES: dict[str, type] = {kind.__name__: kind for kind in (*_FIXED, *_CHANGEABLE)}
_PLAIN = frozenset(CLASSES.values())


@cache
def _named_tuple(name: str, *fields: str) -> type:
    if len(fields) > _MAX_FIELDS:
        raise ValueError(f"a named tuple has more than {_MAX_FIELDS} fields")
    return namedtuple(name, fields, rename=True)


def _contents(value: Any) -> list[Any]:
    return [*value.keys(), *value.values()] if isinstance(value, dict) else list(value)


class Exchange:
    """The values of one request and its reply. A malformed node raises some `Exception`."""

    def __init__(self, others: Others, is_call: bool, pace: Callable[[], None] = lambda: None) -> None:
        """`pace` is called now and then while reading, and may raise to end it."""
        self.is_call = is_call
        self._pace = pace
        self._size = 0
        self._sizes: dict[int, int] = {}
        self._others = others
        self._values: list[Any] = []
        self._numbers: dict[int, int] = {}
        self._depth = 0

    def write(self, value: Any) -> Any:
        kind = type(value)
        if kind in _SCALARS:
            return value
        if id(value) in self._numbers:
            return ["again", self._numbers[id(value)]]
        self._numbers[id(value)] = len(self._values)
        self._values.append(value)
        if kind not in _PLAIN:
            if arrays.is_plain(value):
                return ["numpy", self.write_all(arrays.take_apart(value))]
            if issubclass(kind, tuple) and hasattr(kind, "_fields"):
                return ["namedtuple", self.write_all(list(value)), kind.__name__, *value._fields]
            kind = next((base for base in kind.__mro__ if base in _PLAIN), object)
            if kind is object:
                return self._others.write(value, self)
        if kind in _FIXED:
            return [kind.__name__, self.write_all(_FIXED[kind][0](value))]
        setting = value.maxlen if kind is deque else value.default_factory if kind is defaultdict else None
        return [kind.__name__, self.write(setting), self.write_all(_contents(value))]

    def read(self, node: Any) -> Any:
        if type(node) in _SCALARS:
            return node
        tag = node[0]
        if tag == "again":
            value = self._values[node[1]]
            if value is _UNFINISHED:
                raise ValueError("a value that cannot change contains itself")
            self._size += self._sizes.get(node[1] % len(self._values), 0)
            if self._size > MAX_SIZE:
                raise ValueError(f"written out, it has more than {MAX_SIZE} items")
            return value
        number, size_before = len(self._values), self._size
        if number % _STRIDE == _STRIDE - 1:
            self._pace()
        self._values.append(_UNFINISHED)
        kind = CLASSES.get(tag)
        if kind in _FIXED:
            parts = self._read_key_parts(node[1])
            is_long_set = kind is frozenset and len(parts) > _STRIDE
            value = frozenset(self._fill(set(), parts)) if is_long_set else _FIXED[kind][1](*parts)
        elif kind:
            setting = self.read(node[1])
            value = deque(maxlen=setting) if kind is deque else defaultdict(setting) if kind is defaultdict else kind()
            self._values[number] = value
            self._fill(value, self.read_all(node[2]))
        elif tag == "namedtuple":
            value = self._read_named_tuple(*node[1:])
        elif tag == "numpy":
            value = arrays.put_together(*self.read_all(node[1]))
            value = arrays.widened(value) if self._others.guarded else value
        else:
            value = self._others.read(node, self)
        self._values[number] = value
        self._numbers[id(value)] = number
        self._sizes[number] = self._size - size_before
        return value

    def write_all(self, values: list[Any]) -> list[Any]:
        return self._each(self.write, values)

    def read_all(self, nodes: list[Any]) -> list[Any]:
        if type(nodes) is not list:
            raise TypeError("a node's items are not a list")
        self._size += len(nodes)
        return self._each(self.read, nodes)

    def _read_key_parts(self, nodes: list[Any]) -> list[Any]:
        """Of a value that may be a key, and so be compared while it is read: long strings and numbers weigh more."""
        parts = self.read_all(nodes)
        self._size += sum(map(sys.getsizeof, nodes)) >> 8
        return parts

    def _fill(self, target: Any, items: list[Any]) -> Any:
        target.clear()
        if isinstance(target, dict):
            half = len(items) // 2
            rest = zip(items[:half], items[half:], strict=True)
            self._update(OrderedDict.update if isinstance(target, OrderedDict) else dict.update, target, rest)
        elif isinstance(target, set):
            self._update(set.update, target, iter(items))
        else:
            target.extend(items)
        return target

    def _update(self, update: Callable[..., None], target: object, rest: Iterator[Any]) -> None:
        """In steps, since keys with equal hashes take quadratic time."""
        while step := list(islice(rest, _STRIDE)):
            update(target, step)
            if len(step) == _STRIDE:
                self._pace()

    def _each(self, convert: Callable[[Any], Any], items: list[Any]) -> list[Any]:
        if _SCALARS.issuperset(map(type, items)):
            return items
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise ValueError(f"it is nested more than {MAX_DEPTH} levels deep")
        # This format's limit on depth decides, not Python's.
        frames = sys.getrecursionlimit()
        sys.setrecursionlimit(min(frames + _FRAMES_PER_LEVEL, 1 << 30))
        try:
            return [convert(item) for item in items]
        finally:
            self._depth -= 1
            sys.setrecursionlimit(frames)

    def _read_named_tuple(self, items: list[Any], name: str, *fields: str) -> object:
        kind: Any = self._others.shared.get(name)
        if getattr(kind, "_fields", None) != fields:
            kind = _named_tuple(name, *fields)
        return kind._make(self._read_key_parts(items))

    def watch(self) -> list[tuple[int, Any]]:
        """What each changeable value that was read holds now, for `changes`."""
        return [
            (number, _contents(value) if type(value) in _CHANGEABLE else value.tobytes())
            for number, value in enumerate(self._values)
            if type(value) in _CHANGEABLE or arrays.is_changeable(value)
        ]

    def changes(self, watched: list[tuple[int, Any]]) -> list[Any]:
        changed = []
        for number, before in watched:
            value = self._values[number]
            if type(before) is bytes:
                if value.tobytes() != before:
                    changed.append([number, self.write_all(arrays.take_apart(value))])
            elif len(now := _contents(value)) != len(before) or not all(map(is_, now, before)):
                changed.append([number, self.write_all(now)])
        return changed

    def apply(self, changes: list[Any]) -> None:
        for number, nodes in changes:
            target, items = self._values[number], self.read_all(nodes)
            if issubclass(type(target), _CHANGEABLE):
                self._fill(target, items)
            elif arrays.is_changeable(target):
                target.flat = arrays.put_together(*items).reshape(target.size)
            else:
                raise TypeError("it changed a value that cannot change")
