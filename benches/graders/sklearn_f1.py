import pandas as pd
from sklearn.metrics import f1_score


def grade(sample, item):
    labels = pd.DataFrame({"said": sample["output_json"]["v"], "wanted": item["v"]}) > 0.5
    return f1_score(labels["wanted"], labels["said"], zero_division=0)
