"""NLTK's WordNet: its index, and the senses of the commonest words, which it would otherwise parse in every row."""

import collections

import nltk
from nltk.corpus import wordnet
from nltk.translate.meteor_score import meteor_score

_COMMON_WORDS = 5000

_counts: collections.Counter[str] = collections.Counter()
with wordnet.open("cntlist.rev") as _file:
    for _sense, _, _count in map(str.split, _file.read().splitlines()):
        _counts[_sense.partition("%")[0]] += int(_count)
for _word in dict(_counts.most_common(_COMMON_WORDS)):
    wordnet.synsets(_word)
del _counts


def exercise() -> None:
    said, wanted = (
        ["the", "geese", "were", "leaving", "a", "big", "auto"],
        ["a", "goose", "left", "the", "large", "car"],
    )
    meteor_score([wanted], said)
    [nltk.WordNetLemmatizer().lemmatize(word, part) for word in said for part in "nva"]
    dog, cat = wordnet.synsets("dog")[0], wordnet.synset("cat.n.01")
    dog.wup_similarity(cat), dog.path_similarity(cat), dog.hypernyms(), dog.lemma_names(), dog.lemmas()[0].antonyms()
