"""What a compiled test does with names, found without running it."""

import dis
from collections.abc import Iterator
from itertools import pairwise
from types import CodeType

_STORES = (dis.opmap["STORE_NAME"], dis.opmap["STORE_GLOBAL"])


def needs_entry_point(code: CodeType) -> bool:
    """Whether the test defines `check(candidate)` and never names it."""
    if not any(inner.co_qualname == "check" and inner.co_argcount for inner in nested(code)):
        return False
    steps = (step for inner in (code, *nested(code)) for step in dis.get_instructions(inner))
    return not any(step.argval == "check" and step.opname in ("LOAD_NAME", "LOAD_GLOBAL") for step in steps)


def assigns(code: CodeType, name: str) -> bool:
    """Whether `name` is a variable of the test's own: one that it sets before reading, and not by an import."""
    return any(name in inner.co_names and _sets_first(inner, name) for inner in (code, *nested(code)))


def _sets_first(code: CodeType, name: str) -> bool:
    # Disassembling is slow, and most names are only read.
    if not any(bytes([store, code.co_names.index(name) & 0xFF]) in code.co_code for store in _STORES):
        return False
    # In the source's order, since the compiler moves `except` blocks to the end.
    uses = []
    for before, step in pairwise(it for it in dis.get_instructions(code) if it.opname != "EXTENDED_ARG"):
        if step.argval == name and step.opname in ("LOAD_NAME", "LOAD_GLOBAL"):
            uses.append((_end(step), False))
        elif step.argval == name and step.opcode in _STORES:
            uses.append((max(_end(before), _end(step)), not before.opname.startswith("IMPORT")))
    return bool(uses) and min(uses)[1]


def _end(step: dis.Instruction) -> tuple[int, int]:
    place = step.positions or dis.Positions()
    return place.end_lineno or 0, place.end_col_offset or 0


def nested(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if type(constant) is CodeType:
            yield constant
            yield from nested(constant)
