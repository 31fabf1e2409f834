"""The immutable collections of `rpds-py`, which is native, as far as jsonschema and referencing use them.

A change copies the collection. Theirs hold a few dozen entries, for which that is the fastest way here.
"""

from collections.abc import Iterable, Iterator, Mapping, Set
from typing import Any, Generic, Self, TypeVar

_K = TypeVar("_K")
_V = TypeVar("_V")


class HashTrieMap(Mapping[_K, _V]):
    __slots__ = ("_entries",)

    def __init__(self, value: Mapping[_K, _V] | Iterable[tuple[_K, _V]] = (), **named: _V) -> None:
        self._entries: dict[Any, _V] = dict(_plain(value), **named)

    @classmethod
    def convert(cls, value: Mapping[_K, _V] | Iterable[tuple[_K, _V]]) -> Self:
        return value if isinstance(value, cls) else cls(value)

    def __getitem__(self, key: _K) -> _V:
        return self._entries[key]

    def __contains__(self, key: object) -> bool:
        return key in self._entries

    def __iter__(self) -> Iterator[_K]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def __hash__(self) -> int:
        return hash(frozenset(self._entries.items()))

    def __repr__(self) -> str:
        return f"HashTrieMap({self._entries!r})"

    def get(self, key: _K, default: Any = None) -> Any:
        return self._entries.get(key, default)

    def insert(self, key: _K, value: _V) -> Self:
        return self.update({key: value})

    def update(self, *others: Mapping[_K, _V] | Iterable[tuple[_K, _V]], **named: _V) -> Self:
        changed = type(self)(self._entries)
        for other in (*others, named):
            changed._entries.update(_plain(other))
        return changed

    def remove(self, key: _K) -> Self:
        changed = type(self)(self._entries)
        del changed._entries[key]
        return changed

    def discard(self, key: _K) -> Self:
        return self.remove(key) if key in self else self


def _plain(entries: Any) -> Any:
    """A `dict` is copied far faster than another mapping."""
    return entries._entries if type(entries) is HashTrieMap else entries


class HashTrieSet(Set[_K]):
    __slots__ = ("_members",)

    def __init__(self, value: Iterable[_K] = ()) -> None:
        self._members = frozenset(value)

    def __contains__(self, member: object) -> bool:
        return member in self._members

    def __iter__(self) -> Iterator[_K]:
        return iter(self._members)

    def __len__(self) -> int:
        return len(self._members)

    def __hash__(self) -> int:
        return hash(self._members)

    def __repr__(self) -> str:
        return f"HashTrieSet({{{', '.join(map(repr, self))}}})"

    def insert(self, member: _K) -> Self:
        return self.update([member])

    def update(self, *others: Iterable[_K]) -> Self:
        return type(self)(self._members.union(*others))

    def discard(self, member: _K) -> Self:
        return type(self)(self._members - {member})

    def remove(self, member: _K) -> Self:
        if member not in self:
            raise KeyError(member)
        return self.discard(member)


class List(Generic[_V]):
    __slots__ = ("_items",)

    def __init__(self, value: Iterable[_V] = ()) -> None:
        self._items = tuple(value)

    def __iter__(self) -> Iterator[_V]:
        return iter(self._items)

    def __len__(self) -> int:
        return len(self._items)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, List) and self._items == other._items

    def __hash__(self) -> int:
        return hash(self._items)

    def __repr__(self) -> str:
        return f"List({list(self._items)!r})"

    def push_front(self, item: _V) -> Self:
        return type(self)((item, *self._items))
