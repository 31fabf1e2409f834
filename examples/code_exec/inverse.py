"""Checks that the model's `encode` and `decode` undo each other, and that they shorten repetitive text."""

from typing import Any

import gradebox


def grade(sample: dict[str, Any], item: dict[str, Any]) -> dict[str, Any]:
    try:
        # Two sandboxes, so that `decode` cannot remember what `encode` was given.
        with gradebox.load(sample["output_text"], timeout=1) as first:
            encoded = first.encode(item["text"])
        if not isinstance(encoded, str) or len(encoded) >= len(item["text"]):
            return {"score": 0, "reason": "the encoding is not a shorter string"}
        with gradebox.load(sample["output_text"], timeout=1) as second:
            return {"score": second.decode(encoded) == item["text"]}
    except Exception as error:
        return {"score": 0, "reason": f"{type(error).__name__}: {error}"}
