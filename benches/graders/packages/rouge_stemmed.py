from typing import Any


def grade(sample: dict[str, Any], item: dict[str, Any]) -> float:
    from rouge_score import rouge_scorer

    scorer = rouge_scorer.RougeScorer(["rouge1", "rouge2", "rougeL"], use_stemmer=True)
    return float(sum(score.fmeasure for score in scorer.score(item["text"], sample["output_json"]["t"]).values()) / 3)
