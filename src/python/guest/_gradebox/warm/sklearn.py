"""scikit-learn: its metrics, and the text features that graders compare."""

import functools

import narwhals._utils
import numpy as np
import pandas as pd
from sklearn import metrics, preprocessing
from sklearn.externals.array_api_compat.common import _aliases
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.metrics.pairwise import cosine_similarity

# These two ask `inspect` the same questions on every call, which was a fifth of a metric's time.
_aliases._unique_kwargs = functools.cache(_aliases._unique_kwargs)
_has_attribute = narwhals._utils._hasattr_static
narwhals._utils._hasattr_static = lambda thing, name: (
    (isinstance(thing, type) or name in getattr(thing, "__dict__", ()) or hasattr(type(thing), name))
    and _has_attribute(thing, name)
)


def exercise() -> None:
    truth, said, chance = [0, 1, 1, 0, 1], [0, 1, 0, 1, 1], [0.2, 0.9, 0.4, 0.6, 0.7]
    for kind in (list, np.array, pd.Series):
        for label in (int, bool, str):
            a, b = kind([label(it) for it in truth]), kind([label(it) for it in said])
            for average in ("macro", "micro", "weighted") + ("binary",) * (label is not str):
                metrics.f1_score(a, b, average=average, zero_division=0)
            metrics.precision_score(a, b, average="macro"), metrics.recall_score(a, b, average="macro")
            metrics.accuracy_score(a, b), metrics.confusion_matrix(a, b), metrics.cohen_kappa_score(a, b)
        a, b = kind(truth), kind(chance)
        metrics.roc_auc_score(a, b), metrics.average_precision_score(a, b), metrics.log_loss(a, b)
        metrics.mean_absolute_error(a, b), metrics.mean_squared_error(a, b), metrics.r2_score(a, b)
    (
        metrics.balanced_accuracy_score(truth, said),
        metrics.matthews_corrcoef(truth, said),
        metrics.jaccard_score(truth, said),
    )
    metrics.adjusted_rand_score(truth, said), metrics.normalized_mutual_info_score(truth, said)
    metrics.ndcg_score([truth], [chance]), metrics.brier_score_loss(truth, chance), metrics.hamming_loss(truth, said)
    metrics.classification_report(truth, said, output_dict=True), cosine_similarity([chance], [truth])
    tags = preprocessing.MultiLabelBinarizer().fit_transform([["a", "b"], ["b"]])
    metrics.f1_score(tags, tags, average="samples"), preprocessing.LabelEncoder().fit_transform(["a", "b"])
    texts = ["The train is late today", "Trains were on time"]
    for vectorizer in (CountVectorizer(), TfidfVectorizer(), TfidfVectorizer(stop_words="english", ngram_range=(1, 2))):
        vectors = vectorizer.fit_transform(texts)
        cosine_similarity(vectors), cosine_similarity(vectors[0:1], vectorizer.transform(texts[1:]))
