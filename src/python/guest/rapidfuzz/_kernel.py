"""Requests to the host's string kernels, in the format of `fuzz/request.rs`.

A `Measure` names one scorer on the host. Each public scorer carries its own, so that
`process` can score a whole list in one request.
"""

import sys
from array import array
from collections.abc import Callable, Hashable, Iterable, Sequence
from struct import Struct, pack
from typing import Any

from _host import call

Text = Sequence[Hashable]
Processor = Callable[[Any], Any] | None
Parameters = tuple[float, float, float]
Scorer = Callable[..., Any]

MATRIX, PAIRS, ALIGNMENT, SCRIPT, SIMPLIFY = range(5)
FUZZ, DISTANCE, SIMILARITY, NORMALIZED_DISTANCE, NORMALIZED_SIMILARITY = range(5)
UNUSED: Parameters = (0, 0, 0)
UNBOUNDED = 2**64 - 1

_CODE_POINTS = 0x110000
_header = Struct("<cBBB?I4d").pack


def is_missing(value: object) -> bool:
    """Whether `value` is None, NaN or pandas' NA."""
    if type(value) is str:
        return False
    if isinstance(value, float):
        return value != value
    return value is None or value is getattr(sys.modules.get("pandas"), "NA", None)


def _symbol(item: Hashable, numbers: dict[Hashable, int]) -> int:
    """A character and its code are the same symbol. Anything else is numbered as it comes."""
    if isinstance(item, str):
        if len(item) == 1:
            return ord(item)
    elif 0 <= (code := hash(item)) < _CODE_POINTS and code == item:
        return code
    return numbers.setdefault(item, _CODE_POINTS + len(numbers))


def _encode(text: Text, numbers: dict[Hashable, int], simplify: bool) -> bytes:
    if isinstance(text, bytes):
        text = text.decode("latin-1")
    if isinstance(text, str):
        return str.encode(text, "utf-8", "surrogatepass")
    if simplify:
        raise TypeError("sentence must be a String")
    symbols = [_symbol(text[place], numbers) for place in range(len(text))]
    return b"\xfe" + pack(f"<{len(symbols)}I", *symbols).hex().encode()


def ask(
    task: int,
    number: int,
    form: int,
    texts: Sequence[Text],
    processor: Processor,
    cutoff: float = 0,
    parameters: Parameters = UNUSED,
    queries: int = 1,
) -> bytes:
    """Runs `task` on `texts`, the first `queries` of which are queries and the rest choices."""
    simplify = processor is default_process
    if processor and not simplify:
        texts = [processor(text) for text in texts]
    numbers: dict[Hashable, int] = {}
    body = b"\xff".join([_encode(text, numbers, simplify) for text in texts])
    reply: bytes = call(_header(b"F", task, number, form, simplify, queries, cutoff, *parameters) + body)
    return reply


def doubles(reply: bytes) -> list[float]:
    return array("d", reply).tolist()


def default_process(sentence: str | bytes) -> str:
    """Lower-cases letters, turns all but letters and numbers into spaces, and trims the ends."""
    return ask(SIMPLIFY, 0, FUZZ, (sentence,), default_process).decode()


def no_options() -> Parameters:
    return UNUSED


def count(number: float) -> int:
    """Converts as C++ does to an unsigned integer."""
    if int(number) < 0:
        raise OverflowError("can't convert negative value to uint64_t")
    return int(number)


class Measure:
    """A scorer on the host, with the range of its scores and a reader for its options."""

    def __init__(
        self,
        number: int,
        form: int,
        worst: float,
        best: float,
        options: Callable[..., Parameters] = no_options,
    ) -> None:
        self.number = number
        self.form = form
        self.worst = worst
        self.best = best
        self.options = options
        self.counts = UNBOUNDED in (worst, best)
        self.scorer: Scorer | None = None

    def publish(self, scorer: Scorer, module: str, name: str) -> Scorer:
        """Names `scorer`, so that it can be pickled, and lets `process` find this measure."""
        scorer.__module__ = module
        scorer.__name__ = scorer.__qualname__ = name
        scorer.__dict__["_measure"] = self
        self.scorer = scorer
        return scorer

    def cutoff(self, given: float | None) -> float:
        if given is None:
            return self.worst
        if self.counts:
            return count(given)
        # The C++ build keeps a cutoff in single precision, so a score of 0.8 misses one of 0.8.
        given = array("f", [given])[0]
        top = max(self.worst, self.best)
        if given < 0 or given > top:
            raise TypeError(f"score_cutoff has to be in the range of 0.0 - {top:.1f}")
        return given

    def scores(
        self,
        task: int,
        queries: Sequence[Text],
        choices: Iterable[Text],
        processor: Processor,
        cutoff: float,
        options: dict[str, Any],
    ) -> list[Any]:
        if not queries:
            return []
        texts = (*queries, *choices)
        parameters = self.options(**options)
        scores = doubles(ask(task, self.number, self.form, texts, processor, cutoff, parameters, len(queries)))
        if not self.form:
            return scores
        if any(score != score for score in scores):
            raise ValueError("Sequences are not the same length.")
        return [int(score) for score in scores] if self.counts else scores
