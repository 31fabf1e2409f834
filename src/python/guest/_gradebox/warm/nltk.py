"""NLTK: tokenizing, stop words, stemming, and the scores of translations."""

import nltk
from nltk.corpus import stopwords
from nltk.translate import bleu_score, chrf_score, gleu_score

_SAID = "Dr. Lee didn't say \"the U.S. trials (all 3) were running happily\". Why? They're conditional, at $4.50..."
_WANTED = "The national trials were running, said the doctor."


def exercise() -> None:
    said, wanted = nltk.word_tokenize(_SAID), nltk.word_tokenize(_WANTED)
    nltk.sent_tokenize(_SAID), nltk.wordpunct_tokenize(_SAID), nltk.RegexpTokenizer(r"\w+").tokenize(_SAID)
    nltk.download("punkt", quiet=True), nltk.data.find("tokenizers/punkt"), stopwords.words("english")
    for stemmer in (nltk.PorterStemmer(), nltk.SnowballStemmer("english")):
        [stemmer.stem(word) for word in said]
    nltk.FreqDist(nltk.ngrams(said, 2)).most_common(2), nltk.edit_distance(said, wanted)
    nltk.jaccard_distance(set(said), set(wanted))
    smoothing = bleu_score.SmoothingFunction()
    for method in (None, smoothing.method1, smoothing.method4):
        bleu_score.sentence_bleu([wanted], said, smoothing_function=method)
    gleu_score.sentence_gleu([wanted], said), chrf_score.sentence_chrf(wanted, said)
