import collections
import datetime
import enum
import json
import random
import threading
import types

import numpy as np
import pytest
from gradebox import Grader


@pytest.fixture(scope="module")
def seen():
    grader = Grader.from_source("def grade(sample, item): return {'score': 1, 'reason': ascii(item['v'])}")
    return lambda value: grader.grade({"v": value}).reason


def anything(chance, depth=0):
    scalars = [None, True, 0, -(2**63), 2**63, -(10**40), 1.0, -0.0, float("nan"), float("inf"), chance.random()]
    scalars += ["", "é😀\0", "\ud800", "a\udfffb"]
    kind, size = chance.randrange(5 if depth < 4 else 2), range(chance.randrange(4))
    if kind < 2:
        return chance.choice(scalars)
    if kind == 2:
        return {chance.choice(scalars): anything(chance, depth + 1) for _ in size}
    return (list if kind == 3 else tuple)(anything(chance, depth + 1) for _ in size)


def test_a_grader_sees_what_json_would_carry(seen):
    chance = random.Random(0)
    for value in (anything(chance) for _ in range(500)):
        assert seen(value) == ascii(json.loads(json.dumps(value)))


@pytest.mark.parametrize(
    ("value", "plain"),
    [
        (np.int64(3), 3),
        (np.uint64(2**64 - 1), 2**64 - 1),
        (np.float32(0.5), 0.5),
        (np.float64(0.1), 0.1),
        (np.bool_(True), True),
        (np.str_("a"), "a"),
        (np.arange(4).reshape(2, 2), [[0, 1], [2, 3]]),
        (np.array([{"a": np.int8(1)}], dtype=object), [{"a": 1}]),
        ({np.int64(1): 2}, {"1": 2}),
        (types.MappingProxyType({"a": range(2)}), {"a": [0, 1]}),
        (collections.OrderedDict(b=1, a=2), {"b": 1, "a": 2}),
        (enum.IntEnum("Level", "LOW").LOW, 1),
        (datetime.date(2020, 1, 2), "2020-01-02"),
        (np.datetime64("2020-01-02T03:04:05", "ns"), "2020-01-02T03:04:05.000000000"),
        (np.array(["2020-01-02"], "datetime64[D]"), ["2020-01-02"]),
    ],
)
def test_other_types_become_plain(seen, value, plain):
    assert seen(value) == ascii(plain)


def test_json_text_may_have_a_byte_order_mark_or_a_lone_surrogate(same):
    marked, surrogate = '\ufeff{"answer": "a", "output": "a"}', '{"answer": "\\\\\\ud800", "output": "\\\\\ud800"}'
    assert [result.score for result in same.grade_many([marked, marked.encode(), surrogate])] == [1, 1, 1]


def test_an_integer_may_have_any_number_of_digits(obedient):
    assert obedient.grade({"v": 7**9000, "give": "item['v'] == 7**9000"}).passed


def test_what_json_cannot_hold_is_a_bad_row_with_its_place(same):
    cyclic = []
    cyclic.append(cyclic)
    rows = [{"item": {"a": [0, b""]}}, {"a": {(1,): 2}}, {"a": cyclic}, None, "{", {"answer": "a", "output": "a"}]
    *bad, good = same.grade_many(rows)
    assert good.passed
    assert [result.error for result in bad] == [same.grade(row).error for row in rows[:-1]]
    assert {result.error.kind for result in bad} == {"bad_row"}
    assert bad[0].error.message == "item.a[1]: JSON cannot hold a value of type `bytes`"
    assert "holds itself" in bad[2].error.message


def test_the_row_limit_bounds_shared_references():
    grader, huge = Grader.from_source("def grade(sample, item): return 1", limits={"row": "1 KiB"}), []
    for _ in range(100):
        huge = [huge, huge]
    for row in [{"a": huge}, {"a": "x" * 2000}, json.dumps({"a": "x" * 2000})]:
        assert "`row` limit" in grader.grade(row).error.message


def test_the_deepest_row_fits_a_small_stack():
    schema = {"$defs": {"it": {"type": "array", "items": {"$ref": "#/$defs/it"}}}, "$ref": "#/$defs/it"}
    python = {"type": "python", "source": "def grade(sample, item): return len(item['v'])"}
    grader, deep, results = Grader([python, {"type": "json_schema", "schema": schema}]), [], []
    for _ in range(1022):
        deep = [deep]
    rows = [{"v": value, "output": "[" * 120 + "]" * 120} for value in (deep, [deep])]
    usual = threading.stack_size(256 << 10)
    thread = threading.Thread(target=lambda: results.extend([*map(grader.grade, rows), *grader.grade_many(rows)]))
    thread.start()
    thread.join()
    threading.stack_size(usual)
    assert [result.error.kind if result.error else result.score for result in results] == [1, "bad_row"] * 2
