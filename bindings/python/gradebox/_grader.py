"""A `Grader` is a `_Recipe`, and what this process loaded from it. Forks and pickles keep only the recipe."""

import asyncio
import copy
import os
import tempfile
import threading
import warnings
from collections.abc import AsyncIterator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from itertools import starmap
from pathlib import Path
from typing import Any

from . import _native
from ._calls import Limits, awaited, check_whole, limits_text
from ._errors import ConfigError, GraderWarning
from ._result import Result

Config = str | os.PathLike[str] | Mapping[str, Any] | Sequence[Mapping[str, Any]]
Row = Mapping[str, Any] | str | bytes


@dataclass(frozen=True, kw_only=True)
class Judge:
    """How graders reach a model. What is left out has the command line's default."""

    base_url: str | None = None
    api_key: str | None = field(default=None, repr=False)
    concurrency: int | None = None
    timeout: float | None = None
    retries: int | None = None

    def __post_init__(self) -> None:
        for name, value, least in [("concurrency", self.concurrency, 1), ("retries", self.retries, 0)]:
            if value is not None:
                check_whole(name, value, least, 16)


@dataclass(frozen=True)
class _Recipe:
    config: object
    limits: str
    seed: int
    judge: Judge
    id_field: str | None
    keep: list[str]
    redact: bool
    files: dict[Path, bytes] = field(default_factory=dict)

    def load(self) -> _native.Grader:
        """Uses copies of the files: the originals may have changed, or be on another machine."""
        if not isinstance(self.config, Path) or not self.files:
            return _native.load(self.config, self)
        with tempfile.TemporaryDirectory(prefix="gradebox-") as folder:

            def copied(path: Path) -> Path:
                return Path(folder + os.path.normpath(path))

            for path, content in self.files.items():
                copied(path).parent.mkdir(parents=True, exist_ok=True)
                copied(path).write_bytes(content)
            loaded = _native.load(copied(self.config), self)
            # A config may name code by an absolute path, which still leads to the original.
            for path in loaded.inputs():
                if path in self.files and path.read_bytes() != self.files[path]:
                    raise ConfigError(f"{path} has changed since the grader was first loaded")
            return loaded


class Grader:
    """One or more graders, ready to grade from any thread, and after a fork or a pickle.

    `config` is the path of a `.py`, `.wasm`, JSON or YAML file, or a config as a dict or list. `limits` is the path
    of a limits file, or its keys as a dict. The other keywords are the options of `gradebox run`.
    """

    def __init__(
        self,
        config: Config,
        *,
        limits: Limits = None,
        seed: int = 0,
        judge: Judge | None = None,
        id_field: str | None = None,
        keep: str | Iterable[str] = (),
        redact: bool = False,
    ) -> None:
        if isinstance(config, str) and "\n" in config:
            raise ConfigError("a string is taken as a path\nhint: give Python source to Grader.from_source")
        check_whole("seed", seed, 0, 64)
        kept = Path(config).expanduser().absolute() if isinstance(config, str | os.PathLike) else copy.deepcopy(config)
        fields = [keep] if isinstance(keep, str) else list(keep)
        recipe = _Recipe(kept, limits_text(limits), seed, judge or Judge(), id_field, fields, redact)
        loaded = recipe.load()
        self.__setstate__(
            (replace(recipe, files={path: path.read_bytes() for path in loaded.inputs()}), loaded.names())
        )
        self._loaded[os.getpid()] = loaded
        for warning in loaded.warnings():
            warnings.warn(warning, GraderWarning, stacklevel=2)

    @classmethod
    def from_source(cls, source: str, *, name: str = "python", **keywords: Any) -> "Grader":
        """Loads Python source that defines `grade(sample, item)`. The other keywords are those of `Grader`."""
        return cls({"type": "python", "name": name, "source": source}, **keywords)

    def grade(self, row: Row, *, output_field: str | None = None) -> Result:
        """Grades a row, given as a dict or as JSON text, on the calling thread."""
        return Result(*self._here().grade(row, output_field, None))

    def grade_many(
        self, rows: Iterable[Row], *, output_field: str | None = None, jobs: int | None = None
    ) -> list[Result]:
        """One result for each row, in order. `jobs` rows compute at once: by default, one for each core."""
        return list(self.stream(rows, output_field=output_field, jobs=jobs))

    def stream(
        self, rows: Iterable[Row], *, output_field: str | None = None, jobs: int | None = None
    ) -> Iterator[Result]:
        """As `grade_many`, in bounded memory. It reads a few thousand rows ahead."""
        yield from _results(self._here().stream(output_field, jobs), _several(rows))

    def stream_file(
        self, path: str | os.PathLike[str] | None = None, *, output_field: str | None = None, jobs: int | None = None
    ) -> Iterator[Result]:
        """The results of `gradebox run` on a data file, or else on the config's `test_cases`."""
        stream = self._here().stream_file(None if path is None else Path(path), output_field, jobs)
        yield from _results(stream, iter(()))

    async def agrade(self, row: Row, *, output_field: str | None = None) -> Result:
        """As `grade`, without holding up the event loop. Cancelling it stops the grader."""
        return Result(*await awaited((await self._ahere()).grade, row, output_field))

    async def agrade_many(
        self, rows: Iterable[Row], *, output_field: str | None = None, jobs: int | None = None
    ) -> list[Result]:
        """As `grade_many`, without holding up the event loop."""
        return [result async for result in self.astream(rows, output_field=output_field, jobs=jobs)]

    async def astream(
        self, rows: Iterable[Row], *, output_field: str | None = None, jobs: int | None = None
    ) -> AsyncIterator[Result]:
        """As `stream`, without holding up the event loop."""
        rest = _several(rows)
        with closing((await self._ahere()).stream(output_field, jobs)) as stream:
            while (batch := await awaited(_fed(stream, rest).next_batch)) is not None:
                for answer in batch:
                    yield Result(*answer)

    def __repr__(self) -> str:
        return f"<Grader {', '.join(self.names)}>"

    def __getstate__(self) -> tuple[_Recipe, Sequence[str]]:
        return self._recipe, self.names

    def __setstate__(self, state: tuple[_Recipe, Sequence[str]]) -> None:
        self._recipe = state[0]
        self.names = tuple(state[1])
        # Both are by process, since a child may inherit the lock while it is held.
        self._loaded: dict[int, _native.Grader] = {}
        self._loading: dict[int, threading.Lock] = {}

    def _here(self) -> _native.Grader:
        pid = os.getpid()
        if pid not in self._loaded:
            with self._loading.setdefault(pid, threading.Lock()):
                if pid not in self._loaded:
                    self._loaded[pid] = self._recipe.load()
        return self._loaded[pid]

    async def _ahere(self) -> _native.Grader:
        return self._loaded.get(os.getpid()) or await asyncio.to_thread(self._here)


def _several(rows: Iterable[Row]) -> Iterator[Row]:
    # Each of these can be iterated, and none would give rows.
    if isinstance(rows, str | bytes | Mapping) or hasattr(rows, "iterrows"):
        raise TypeError(
            f"expected rows, not a {type(rows).__name__}\n"
            'hint: use grade() for one row, stream_file() for a path, and to_dict("records") on a DataFrame'
        )
    return iter(rows)


def _fed(stream: _native.Stream, rows: Iterator[Row]) -> _native.Stream:
    # A row is copied before the next is asked for, since an iterator may reuse its dict.
    if (room := stream.room()) > 0:
        for row in rows:
            room -= stream.feed(row)
            if room <= 0:
                return stream
        stream.end_rows()
    return stream


def _results(stream: _native.Stream, rows: Iterator[Row]) -> Iterator[Result]:
    with closing(stream):
        while (batch := _fed(stream, rows).next_batch(None)) is not None:
            yield from starmap(Result, batch)
