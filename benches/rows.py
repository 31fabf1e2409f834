"""Seeded rows for the benchmarks: a support ticket that a model has turned into JSON."""

import json
import random
from collections.abc import Iterator

_WORDS = "my parcel arrived late and damaged so please send another one or refund the full price today".split()  # noqa: SIM905


def make(count: int, words: int = 20) -> Iterator[str]:
    """Lines of about 700 bytes, which grow by about 12 bytes for each further word."""
    chance = random.Random(0)

    def fields(order: int) -> tuple[dict[str, object], str, list[float]]:
        facts = {"order_number": order, "issue_type": chance.choice(["late", "broken"])}
        return facts, " ".join(chance.choices(_WORDS, k=words)), [chance.randrange(1, 1000) / 1000 for _ in range(16)]

    for order in range(count):
        expected, text, vector = fields(order)
        said, summary, embedding = fields(order + chance.randrange(2))
        output = json.dumps({**said, "t": summary, "v": embedding})
        yield json.dumps({"item": {"expected": expected, "text": text, "v": vector}, "sample": {"output_text": output}})
