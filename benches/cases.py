"""A case for each type of grader: its config, its rows at any size, and the same check in plain Python for a peer."""

import json
import random
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Row = dict[str, Any]

_CHANCE = random.Random(0)
_WORDS = ["".join(_CHANCE.choices("etaoinshrdlucmfw", k=_CHANCE.randint(2, 9))) for _ in range(3000)]
# As in real prose, a few words are common and most are rare.
_WEIGHTS = [1 / rank for rank in range(1, len(_WORDS) + 1)]


def _prose(chance: random.Random, size: int) -> str:
    words = chance.choices(_WORDS, _WEIGHTS, k=size * 2 // 13)
    return "\n".join(" ".join(words[at : at + 12]).capitalize() + "." for at in range(0, len(words), 12))


def _row(item: Row, output: str) -> Row:
    return {"item": item, "sample": {"output_text": output}}


def reasoning(chance: random.Random, size: int) -> Row:
    answer = chance.randrange(1000)
    return _row({"ideal": str(answer)}, f"{_prose(chance, size - 80)}\nThe answer is {answer + chance.randrange(2)}.")


def label(chance: random.Random, size: int) -> Row:
    return _row({"ticket": _prose(chance, size - 80), "ideal": "refund"}, chance.choice(["Refund.", "replace"]))


def summary(chance: random.Random, size: int) -> Row:
    return _row({"ideal": _prose(chance, size // 2 - 30)}, _prose(chance, size // 2 - 30))


def invoice(chance: random.Random, size: int) -> Row:
    lines = [
        {"sku": chance.choice(_WORDS), "count": chance.randint(1, 9), "price": chance.randrange(9999) / 100}
        for _ in range(size // 55 - 2)
    ]
    total = round(sum(line["count"] * line["price"] for line in lines), 2)  # type: ignore[operator]
    said = {"currency": chance.choice(["EUR", "EUR", "euro"]), "total": total + chance.randrange(2), "lines": lines}
    return _row({"expected": {"currency": "EUR", "total": total}}, json.dumps(said))


def program(chance: random.Random, size: int) -> Row:
    numbers = [chance.randrange(10**6) for _ in range(size // 7 - 20)]
    code = f"numbers = sorted(map(int, input().split()))\nprint(numbers[-{chance.randint(1, 2)}] - numbers[0])"
    return _row({"stdin": " ".join(map(str, numbers)), "ideal": str(max(numbers) - min(numbers))}, code)


@dataclass
class Case:
    config: Row
    make_row: Callable[[random.Random, int], Row]
    #: One of `peers.PEERS`, and the `grade` function that it runs.
    peer: str
    source: str

    def rows(self, count: int, size: int) -> list[Row]:
        chance = random.Random(1)
        return [self.make_row(chance, size) for _ in range(count)]


def _grade(score: str, setup: str = "") -> str:
    return f"{setup}\ndef grade(sample, item):\n    text = sample['output_text']\n    return {score}\n"


def _asking(path: str, request: str, score: str) -> str:
    """The leanest client there is: one kept connection of the standard library, with no retries."""
    setup = f"""
import http.client, json, os
server = http.client.HTTPConnection(os.environ["OPENAI_BASE_URL"].split("/")[2])
def ask(request):
    server.request("POST", "/v1/{path}", json.dumps(request).encode())
    return json.load(server.getresponse())
"""
    return _grade(f"(lambda reply: {score})(ask({request}))", setup)


def _judge(score: str) -> str:
    verdict = "json.loads(reply['choices'][0]['message']['content'])"
    return _asking("chat/completions", "{'messages': [{'role': 'user', 'content': text}]}", score.format(verdict))


_TEXTS = {"input": "{{ sample.output_text }}", "reference": "{{ item.ideal }}"}
_ANSWER = r"answer is (\d+)"
_SCHEMA = {
    "type": "object",
    "required": ["currency", "total", "lines"],
    "properties": {
        "currency": {"enum": ["EUR", "USD"]},
        "lines": {"items": {"required": ["sku", "price"], "properties": {"count": {"type": "integer", "minimum": 1}}}},
    },
}
_ADDS_UP = """
def grade(sample, item):
    said = sample["output_json"]
    return abs(sum(line["count"] * line["price"] for line in said["lines"]) - said["total"]) < 0.01
"""
_LAST_LINE = _grade("text.rstrip('.').rpartition(' ')[2] == item['ideal']")
_RUN_PROGRAM = """
import contextlib, io, sys
def grade(sample, item):
    sys.stdin = io.StringIO(item["stdin"])
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        exec(sample["output_text"], {})
    return printed.getvalue().strip() == item["ideal"]
"""

CASES = {
    "exact_match": Case({"type": "exact_match"}, label, "loop", _grade("text == item['ideal']")),
    "string_check": Case(
        {"type": "string_check", "operation": "ilike", **_TEXTS},
        reasoning,
        "loop",
        _grade("item['ideal'].lower() in text.lower()"),
    ),
    "choice": Case(
        {"type": "choice", "choices": ["refund", "replace"]},
        label,
        "loop",
        _grade("text.strip('.').lower() == item['ideal']"),
    ),
    "regex": Case(
        {"type": "regex", "pattern": _ANSWER, "group": 1, "expected_field": "ideal"},
        reasoning,
        "loop",
        _grade("pattern.search(text)[1] == item['ideal']", f"import re\npattern = re.compile({_ANSWER!r})"),
    ),
    "json_schema": Case(
        {"type": "json_schema", "schema": _SCHEMA},
        invoice,
        "loop",
        _grade(
            "fits(json.loads(text))",
            f"import json, jsonschema\nfits = jsonschema.Draft202012Validator({_SCHEMA}).is_valid",
        ),
    ),
    "text_similarity": Case(
        {"type": "text_similarity", "evaluation_metric": "rouge_2", **_TEXTS},
        summary,
        "loop",
        _grade(
            "scorer.score(item['ideal'], text)['rouge2'].fmeasure",
            "from rouge_score.rouge_scorer import RougeScorer\nscorer = RougeScorer(['rouge2'])",
        ),
    ),
    "python, prose": Case({"type": "python", "source": _LAST_LINE}, reasoning, "fork", _LAST_LINE),
    "python, JSON": Case({"type": "python", "source": _ADDS_UP}, invoice, "fork", _ADDS_UP),
    "wasm": Case({"type": "wasm"}, invoice, "fork", (Path(__file__).parent / "graders/json_fields.py").read_text()),
    "code_exec": Case(
        {"type": "code_exec", "test_inputs_field": "stdin", "expected_field": "ideal"}, program, "fork", _RUN_PROGRAM
    ),
    "multi": Case(
        {
            "type": "multi",
            "graders": {
                "named": {"type": "string_check", "operation": "like", **_TEXTS},
                "last": {"type": "python", "source": _LAST_LINE},
            },
            "calculate_output": "0.25 * named + 0.75 * last",
        },
        reasoning,
        "fork",
        _LAST_LINE.replace("return ", "return 0.25 * (item['ideal'] in text) + 0.75 * (").rstrip() + ")\n",
    ),
    "score_model": Case({"type": "model_graded", "prompt": "Is it right?"}, reasoning, "loop", _judge("{}['score']")),
    "label_model": Case(
        {"type": "label", "prompt": "Is it right?", "labels": ["yes", "no"], "passing_labels": ["yes"]},
        reasoning,
        "loop",
        _judge("{}['label'] == 'yes'"),
    ),
    "fact": Case({"type": "fact"}, reasoning, "loop", _judge("{}['fact_1']['present']")),
    "semantic_similarity": Case(
        {"type": "semantic_similarity"},
        summary,
        "loop",
        _asking(
            "embeddings",
            "{'input': [text, item['ideal']]}",
            "sum(a * b for a, b in zip(*(it['embedding'] for it in reply['data']))) >= 0.85",
        ),
    ),
}
