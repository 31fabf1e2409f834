"""pandas: its integers, and what changed in version 3."""

import io

import numpy as np
import pandas as pd

t = pd.DataFrame({"name": ["b", "a", "b", None], "n": [3, 1, 2, 2], "x": [4e9, None, 1.0, 2.0]})

OUTPUTS = r"""
t.x.fillna(0).astype(int).tolist(), t[["n"]].astype(int).dtypes.tolist(), t.astype({"n": "int"}).n.dtype
pd.Series(["5000000000"]).astype(int).sum(), pd.Series([1], dtype=int).dtype, pd.Index([4e9]).astype(int).tolist()
pd.read_csv(io.StringIO("a\n5000000000"), dtype=int).a.sum(), t.n.to_numpy(dtype=int), t.n.dtype == int
((t.n > 1) * 2**31).sum(), (t.n > 1).cumsum().dtype, t.isna().sum().dtype, (t.n > 1).astype(int).values
pd.DataFrame([[10**5]]).pow(2).values, pd.Series(range(3)).values, pd.DataFrame(np.arange(2)).values, t.index.values
pd.Series(np.int32([2**30] * 4)).sum(), t.n.apply(int).dtype, t.select_dtypes(int).columns.tolist()
t.groupby("name").n.agg(["sum", "size", "rank"][:2]).to_dict(), t.groupby("name").cumcount().tolist(), t.n.idxmax()
t.pivot_table(index="name", columns="n", values="x").fillna(0).to_dict(), pd.crosstab(t.name, t.n).values
t.merge(t, on="n").shape, t.join(t, rsuffix="2").shape, t.sort_values(["n", "x"]).index.tolist(), t.n.nlargest(2).tolist()
t.set_index(["name", "n"]).x.unstack().shape, t.melt().shape, pd.get_dummies(t.name, dtype=int).values
t.iloc[np.array([1, 0])].n.tolist(), t.take(np.argsort(t.n)).n.tolist(), t.n.repeat(t.n).size, t.n.mode().tolist()
pd.cut(t.n, 2, labels=False).tolist(), pd.qcut(t.n, 2, labels=False).tolist(), t.n.rolling(2).sum().tolist()
t.n.value_counts().to_dict(), t.n.rank().tolist(), t.n.quantile(0.3), t.duplicated("n").tolist(), t.n.diff().tolist()
pd.Series([[1, 2], [3]]).explode().tolist(), t.name.str.len().tolist(), t.n.sample(2, random_state=1).tolist()
pd.Series(1, pd.date_range("2024-01-30", periods=4)).resample("MS").sum().tolist(), t.eval("n * 2**31").tolist()
t.to_numpy()[0], t[["n"]].to_numpy(int), t.n.argsort().values, t.n.argmax(), np.array(t.x[:1], int), t.n.cumprod().values
pd.to_numeric(pd.Series(["1"])).values, t.assign(k=1).k.values, t.n.clip(0, 2).values, t.n.map({1: 1}).fillna(0).astype(int).values
t.name.dtype, t.name.tolist(), t.name.astype(str).tolist(), t.x.astype(str).tolist(), t.select_dtypes(object).shape
t[["n"]].applymap(str).n.tolist(), t.x.fillna(method="bfill").tolist(), pd.read_json('[{"a": 1}]').to_dict()
column = t.x.copy(); column.fillna(0, inplace=True); t.fillna({"x": 1}, inplace=True); column.tolist(), t.x.tolist()
t.apply(lambda row: row[1], axis=1).tolist(), t.iloc[0][-1]
t.n[9]
pd.read_json("no data")
t.no_such_column
""".strip().splitlines()
REFUSED = r"""
t["x"].fillna(0, inplace=True); t.x.tolist()
t["n"].replace(2, 9, inplace=True); t.n.tolist()
t["n"][0] = 9; t.n.tolist()
t.loc[0, "n"] = 0.5; t.n.tolist()
t.n.values[0] = 9; t.n.tolist()
pd.value_counts(t.n).tolist()
t.x.backfill().tolist()
pd.read_csv(io.StringIO("a b"), delim_whitespace=True).shape
pd.date_range("2024", periods=2, freq="M").size
pd.date_range("2024", periods=2, freq="H").size
pd.to_numeric("x", errors="ignore")
""".strip().splitlines()


def grade(sample, item):
    *statements, last = sample["output_text"].split("; ")
    scope = dict(globals())
    exec("\n".join(statements), scope)
    return {"score": 1, "reason": repr(eval(last, scope))}
