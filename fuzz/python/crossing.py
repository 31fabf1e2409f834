"""Sends values from a candidate's end of a link to a judge's: whole, and then with the messages damaged."""

import json
from collections import Counter, OrderedDict, defaultdict, deque, namedtuple
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from fractions import Fraction
from typing import Any, NoReturn

import numpy
from _gradebox.candidate.link import Judge, Link

Pair = namedtuple("Pair", ["left", "right"])
ZONE = timezone(timedelta(hours=-3, seconds=1), "odd")
SCALARS: list[Any] = [None, True, 0, 1, -1, 2, 255, 2**31, -(2**63), 10**30, 0.5, -0.0, float("inf"), float("nan")]
SCALARS += ["", "é\0", "\ud800", "1e999999999"]
LEAVES: list[Any] = [
    *SCALARS,
    *(b"\xff\0", 1j, Decimal("1.50"), Fraction(-1, 3), range(1, 10**20, 3), ..., NotImplemented, int, ZONE),
    *(date.max, time(1, 2, 3, 4, ZONE, fold=1), datetime(2024, 2, 29, tzinfo=ZONE), timedelta.min),
    *(numpy.float32(0.1), numpy.uint8(200), numpy.True_, numpy.str_("é"), numpy.datetime64("2024-02-29")),
    *(numpy.str_(""), numpy.bytes_(b""), numpy.timedelta64(1, "s")),
]
DTYPES = ["<i8", ">u2", "<f2", "<c16", "|b1", "<U2", "|S3", "<M8[5s]", "<m8[ns]", "|O"]
#: With these, damage can also make what no honest writer would.
WORDS = [*DTYPES, "|V8", "<U0", "<U999999999", "again", "yours", "class", "ask", "end", "raise", "__call__", "getattr"]


class Choices:
    """The fuzzer's input, read a byte at a time. Past its end, every choice is the first."""

    def __init__(self, data: bytes) -> None:
        self._rest = iter(data)

    def below(self, bound: int) -> int:
        return next(self._rest, 0) % bound

    def among(self, options: Sequence[Any]) -> Any:
        return options[self.below(len(options))]


def build(choose: Choices, made: list[Any], depth: int = 4) -> Any:
    """Some plain value, which may share any list in `made`, even one that holds it."""

    def items() -> list[Any]:
        return [build(choose, made, depth - 1) for _ in range(choose.below(4))]

    def keys() -> list[Any]:
        return [choose.among(LEAVES) for _ in range(choose.below(4))]

    match choose.below(10) if depth else 0:
        case 1:
            made.append(value := [])
            value += items()
            return value
        case 2 if made:
            return choose.among(made)
        case 3:
            return choose.among([tuple, deque, lambda it: deque(it, 2), lambda it: Pair(it, 0)])(items())
        case 4:
            return choose.among([set, frozenset, Counter])(keys())
        case 5:
            return choose.among([dict, OrderedDict, lambda it: defaultdict(list, it)])(
                zip(keys(), items(), strict=False)
            )
        case 6:
            array = numpy.arange(6).astype(choose.among(DTYPES))
            return choose.among([array, array.reshape(2, 3).T, array[:0], array[:1].reshape(())])
        case 7:
            return choose.among([bytearray(b"ab"), slice(1, None, -1)])
        case 8:
            return choose.among([ValueError, KeyError, ZeroDivisionError])(*keys())
    return choose.among(LEAVES)


def describe(value: Any, seen: dict[int, int]) -> object:
    """All that must survive, including which lists are the same list."""
    if type(value) is list:
        if id(value) in seen:
            return seen[id(value)]
        seen[id(value)] = len(seen)
    setting = getattr(value, "maxlen", None), getattr(value, "default_factory", None)
    if isinstance(value, (list, tuple, deque)):
        return type(value).__name__, setting, [describe(item, seen) for item in value]
    if isinstance(value, dict):
        return type(value), setting, [(repr(key), describe(item, seen)) for key, item in value.items()]
    if isinstance(value, (set, frozenset)):
        return type(value), sorted(map(repr, value))
    if isinstance(value, numpy.ndarray):
        return value.dtype.str, value.shape, value.tolist()
    return type(value), repr(value)


def lists_in(node: Any) -> Iterator[list[Any]]:
    if type(node) is list:
        yield node
        for item in node:
            yield from lists_in(item)


def damage(choose: Choices, message: bytes) -> bytes:
    tree = json.loads(message.decode(errors="surrogatepass"))
    for _ in range(choose.below(4)):
        lists = list(lists_in(tree))
        target, donor = choose.among(lists), choose.among(lists)
        new = json.loads(json.dumps(choose.among(choose.among([SCALARS, WORDS, [donor], donor or [[]]]))))
        at = choose.below(len(target) + 1)
        target[at : at + choose.below(2)] = [new] * choose.among([1, 1, 0, 2])
    return json.dumps(tree).encode()


class Ended(BaseException):
    """One side gave up, which a real link does by ending its sandbox."""


class Wire:
    """Stands for a `Channel`."""

    def __init__(self, send: Callable[[bytes], None]) -> None:
        self.send = send
        self.arrived: deque[bytes] = deque()

    def receive(self) -> bytes:
        if not self.arrived:
            raise EOFError
        return self.arrived.popleft()


class Candidate(Link):
    def fail(self, failure: Any) -> NoReturn:
        raise Ended(failure)


class Examiner(Candidate, Judge):
    def ending(self) -> Any:
        return "the candidate said no more"


def call(function: Callable[[Any], object], argument: object, carry: Callable[[bytes], bytes]) -> Any:
    """Call `function` across a link. The candidate's messages pass through `carry`."""

    def serve(request: bytes) -> None:
        theirs.arrived.append(request)
        with suppress(EOFError):
            candidate.next_reply()

    ours: Any = Wire(serve)
    theirs: Any = Wire(lambda reply: ours.arrived.append(carry(reply)))
    candidate = Candidate(theirs)
    return Examiner(ours).ask("__call__", candidate.objects.lend(function), (argument,), {})


def check(data: bytes) -> None:
    choose = Choices(data)
    value = build(choose, [])

    def echo(given: list[Any]) -> object:
        given.append(given[0])
        return value

    argument = [value]
    result = call(echo, argument, lambda message: message)
    assert describe(result, {}) == describe(value, {}), f"{value!r} arrived as {result!r}"
    assert len(argument) == 2, "a change to an argument was lost"

    others = [iter([1]), Pair, type("Odd", (OSError,), {})(2, "gone"), type("Liar", (), {"__eq__": lambda *_: True})()]
    # The judge's own argument stays plain: a reply may name it, and its `__eq__` is not the candidate's.
    argument = [value]
    value = choose.among([value, [value, choose.among(others)], choose.among(others)])
    secret = "no message holds this"
    try:
        is_forged = call(echo, argument, lambda message: damage(choose, message)) == secret
    except (Ended, Exception):
        return
    assert is_forged is not True and is_forged is not numpy.True_, "a forged value equals anything"


def grade(sample: object, item: dict[str, str]) -> bool:
    check(bytes.fromhex(item["data"]))
    return True
