from typing import Any


def grade(sample: dict[str, Any], item: dict[str, Any]) -> float:
    from nltk.translate.meteor_score import meteor_score

    return float(meteor_score([item["text"].split()], sample["output_json"]["t"].split()))
