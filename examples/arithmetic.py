"""Scores 1 when the last number in the model's answer is the right one."""

import re
from typing import Any


def grade(sample: dict[str, Any], item: dict[str, Any]) -> dict[str, Any]:
    numbers = re.findall(r"-?\d+(?:\.\d+)?", sample["output_text"].replace(",", ""))
    if not numbers:
        return {"score": 0, "reason": "the answer has no number"}
    return {"score": float(numbers[-1]) == item["answer"], "reason": f"answered {numbers[-1]}"}
