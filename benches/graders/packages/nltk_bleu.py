from typing import Any


def grade(sample: dict[str, Any], item: dict[str, Any]) -> float:
    from nltk import word_tokenize
    from nltk.corpus import stopwords
    from nltk.translate.bleu_score import SmoothingFunction, sentence_bleu

    skipped = set(stopwords.words("english"))
    texts = sample["output_json"]["t"], item["text"]
    said, wanted = ([word for word in word_tokenize(text) if word not in skipped] for text in texts)
    return float(sentence_bleu([wanted], said, smoothing_function=SmoothingFunction().method1))
