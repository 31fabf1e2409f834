import pandas as pd


def grade(sample, item):
    gap = (pd.Series(sample["output_json"]["v"]) - pd.Series(item["v"])).abs()
    return 1 - gap.rolling(4).mean().dropna().nlargest(3).quantile(0.5)
