"""Edit scripts: `Editops` lists single edits, and `Opcodes` covers both texts with runs."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from operator import index
from typing import Any, Self

# How far one edit of each kind moves in the source and in the target.
_STEPS = {"equal": (1, 1), "replace": (1, 1), "insert": (0, 1), "delete": (1, 0)}
_INVERSE = {"insert": "delete", "delete": "insert"}
_INVALID = "List of edit operations invalid"


class _Record:
    """Named fields that also read, and compare, as a sequence."""

    _fields: tuple[str, ...]

    def __iter__(self) -> Iterator[Any]:
        return iter([getattr(self, name) for name in self._fields])

    def __len__(self) -> int:
        return len(self._fields)

    def __getitem__(self, place: int) -> Any:
        return getattr(self, self._fields[index(place)])

    def __eq__(self, other: Any) -> bool:
        try:
            return len(other) == len(self) and tuple(self) == tuple(other)
        except TypeError:
            return False

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={getattr(self, name)!r}" for name in self._fields)
        return f"{type(self).__name__}({fields})"


class MatchingBlock(_Record):
    _fields = ("a", "b", "size")

    def __init__(self, a: int, b: int, size: int) -> None:
        self.a, self.b, self.size = a, b, size


class Editop(_Record):
    _fields = ("tag", "src_pos", "dest_pos")

    def __init__(self, tag: str, src_pos: int, dest_pos: int) -> None:
        self.tag, self.src_pos, self.dest_pos = tag, src_pos, dest_pos


class Opcode(_Record):
    _fields = ("tag", "src_start", "src_end", "dest_start", "dest_end")

    def __init__(self, tag: str, src_start: int, src_end: int, dest_start: int, dest_end: int) -> None:
        self.tag, self.src_start, self.src_end = tag, src_start, src_end
        self.dest_start, self.dest_end = dest_start, dest_end


class ScoreAlignment(_Record):
    _fields = ("score", "src_start", "src_end", "dest_start", "dest_end")

    def __init__(self, score: float, src_start: int, src_end: int, dest_start: int, dest_end: int) -> None:
        self.score, self.src_start, self.src_end = score, src_start, src_end
        self.dest_start, self.dest_end = dest_start, dest_end


class _Script:
    _steps: list[Any]
    src_len: int
    dest_len: int

    @classmethod
    def trusted(cls, steps: list[Any], src_len: int, dest_len: int) -> Self:
        """Builds a script from steps that need no checking."""
        script = cls.__new__(cls)
        script._steps, script.src_len, script.dest_len = steps, src_len, dest_len
        return script

    def as_list(self) -> list[tuple[Any, ...]]:
        return [tuple(step) for step in self]

    def copy(self) -> Self:
        return self.trusted(self._steps[:], self.src_len, self.dest_len)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._steps)

    def __len__(self) -> int:
        return len(self._steps)

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(self) == vars(other)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._steps}, src_len={self.src_len}, dest_len={self.dest_len})"


class Editops(_Script):
    def __init__(self, editops: Sequence[Any] | None = None, src_len: int = 0, dest_len: int = 0) -> None:
        self.src_len, self.dest_len = src_len, dest_len
        if editops and len(editops[0]) == len(Opcode._fields):
            editops = Opcodes(editops, src_len, dest_len).as_editops().as_list()
        self._steps = []
        for tag, source, target in editops or ():
            across, down = _STEPS.get(tag, (src_len + 1, 0))
            if source + across > src_len or target + down > dest_len:
                raise ValueError(_INVALID)
            if tag != "equal":
                self._steps.append(Editop(tag, source, target))
        for earlier, later in pairwise(self._steps):
            moves = (later.src_pos - earlier.src_pos, later.dest_pos - earlier.dest_pos)
            if min(moves) < 0 or not any(moves):
                raise ValueError("List of edit operations out of order")

    @classmethod
    def from_opcodes(cls, opcodes: "Opcodes") -> "Editops":
        return opcodes.as_editops()

    def as_opcodes(self) -> "Opcodes":
        runs: list[Opcode] = []
        source = target = 0
        for edit in self:
            if source < edit.src_pos or target < edit.dest_pos:
                runs.append(Opcode("equal", source, edit.src_pos, target, edit.dest_pos))
            across, down = _STEPS[edit.tag]
            source, target = edit.src_pos + across, edit.dest_pos + down
            _extend(runs, Opcode(edit.tag, edit.src_pos, source, edit.dest_pos, target))
        if source < self.src_len or target < self.dest_len:
            runs.append(Opcode("equal", source, self.src_len, target, self.dest_len))
        return Opcodes.trusted(runs, self.src_len, self.dest_len)

    def as_matching_blocks(self) -> list[MatchingBlock]:
        return self.as_opcodes().as_matching_blocks()

    def inverse(self) -> Self:
        edits = [Editop(_INVERSE.get(tag, tag), target, source) for tag, source, target in self]
        return self.trusted(edits, self.dest_len, self.src_len)

    def remove_subsequence(self, subsequence: "Editops") -> Self:
        """The edits that remain to be made once `subsequence` has been applied."""
        remaining, made, shift = [], 0, 0
        for edit in self:
            if made < len(subsequence) and edit == subsequence[made]:
                across, down = _STEPS[edit.tag]
                made, shift = made + 1, shift + down - across
            else:
                remaining.append(Editop(edit.tag, edit.src_pos + shift, edit.dest_pos))
        if made < len(subsequence):
            raise ValueError("subsequence is not a subsequence")
        return self.trusted(remaining, self.src_len, self.dest_len)

    def apply(self, source_string: str | bytes, destination_string: str | bytes) -> str:
        whole = self.trusted(self._steps, len(source_string), len(destination_string))
        return whole.as_opcodes().apply(source_string, destination_string)

    def __getitem__(self, key: int | slice) -> Any:
        if not isinstance(key, slice):
            return self._steps[key]
        if key.indices(0)[2] < 0:
            raise ValueError("step sizes below 0 lead to an invalid order of editops")
        return self.trusted(self._steps[key], self.src_len, self.dest_len)

    def __delitem__(self, key: int | slice) -> None:
        del self._steps[key]


def _extend(runs: list[Opcode], run: Opcode) -> None:
    """Appends `run`, or lengthens the last one if it is of the same kind."""
    if runs and runs[-1].tag == run.tag:
        runs[-1].src_end, runs[-1].dest_end = run.src_end, run.dest_end
    else:
        runs.append(run)


def _length(run: Opcode) -> int:
    return max(run.src_end - run.src_start, run.dest_end - run.dest_start)


class Opcodes(_Script):
    def __init__(self, opcodes: Sequence[Any] | None = None, src_len: int = 0, dest_len: int = 0) -> None:
        self.src_len, self.dest_len = src_len, dest_len
        if not opcodes or len(opcodes[0]) == len(Editop._fields):
            self._steps = [] if opcodes is None else list(Editops(opcodes, src_len, dest_len).as_opcodes())
            return
        self._steps = []
        source = target = 0
        for fields in opcodes:
            run = Opcode(*fields)
            if run.tag not in _STEPS or _length(run) <= 0:
                raise ValueError(_INVALID)
            across, down = (step * _length(run) for step in _STEPS[run.tag])
            if run != (run.tag, source, source + across, target, target + down):
                raise ValueError(_INVALID)
            source, target = run.src_end, run.dest_end
            _extend(self._steps, run)
        if (source, target) != (src_len, dest_len):
            raise ValueError("List of edit operations does not end at the string ends")

    @classmethod
    def from_editops(cls, editops: Editops) -> "Opcodes":
        return editops.as_opcodes()

    def as_editops(self) -> Editops:
        edits = []
        for run in self:
            if run.tag != "equal":
                across, down = _STEPS[run.tag]
                edits += [
                    Editop(run.tag, run.src_start + n * across, run.dest_start + n * down) for n in range(_length(run))
                ]
        return Editops.trusted(edits, self.src_len, self.dest_len)

    def as_matching_blocks(self) -> list[MatchingBlock]:
        blocks = [
            MatchingBlock(source, target, size)
            for tag, source, source_end, target, target_end in self
            if tag == "equal" and (size := min(source_end - source, target_end - target)) > 0
        ]
        return [*blocks, MatchingBlock(self.src_len, self.dest_len, 0)]

    def inverse(self) -> Self:
        runs = [Opcode(_INVERSE.get(tag, tag), *places[2:], *places[:2]) for tag, *places in self]
        return self.trusted(runs, self.dest_len, self.src_len)

    def apply(self, source_string: str | bytes, destination_string: str | bytes) -> str:
        source, target = (
            text.decode("latin-1") if isinstance(text, bytes) else text for text in (source_string, destination_string)
        )
        return "".join(
            source[run.src_start : run.src_end] if run.tag == "equal" else target[run.dest_start : run.dest_end]
            for run in self
        )

    def __getitem__(self, key: int) -> Any:
        return self._steps[index(key)]
