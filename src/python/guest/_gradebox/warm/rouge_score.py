"""rouge-score: each kind of ROUGE, with and without stemming."""

from rouge_score import rouge_scorer


def exercise() -> None:
    for stemming in (False, True):
        scorer = rouge_scorer.RougeScorer(["rouge1", "rouge2", "rougeL", "rougeLsum"], use_stemmer=stemming)
        scorer.score("The gauges were checked.\nNothing was leaking.", "Checking found no leaks.\nThe gauge is fine.")
        scorer.score_multi(["a gauge", "the lid"], "the gauge")
