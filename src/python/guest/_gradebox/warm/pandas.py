"""pandas."""

import io

import pandas as pd


def exercise() -> None:
    records = [{"name": "a", "n": 1, "x": 0.5, "ok": True}, {"name": "B ", "n": 2, "x": None, "ok": False}] * 2
    table = pd.DataFrame(records)
    columns = pd.DataFrame({"x": [0.1, 0.9, 0.4], "y": [1, 0, 1]})
    parsed = pd.read_csv(io.StringIO("name,m\na,1\nb,2.5\n"))
    pd.DataFrame([[1, "a"]], columns=["n", "name"]), pd.json_normalize([{"a": {"b": 1}}]), pd.Series({"a": 1})
    for column in (table["n"], table.x, table["ok"], pd.Series([3, 1, 2, 2])):
        column.sum(), column.mean(), column.max(), column.min(), column.std(), column.median(), column.tolist()
        column.value_counts(), column.unique(), column.nunique(), column.isna(), column.fillna(0), column.rank()
        (column == table["n"]).all(), (column > 1).any(), (column * 2 - 1).abs(), column.astype(str), column.isin([1])
        column.map(str), column.apply(float), column.corr(table["n"]), column.sort_values(), column.to_numpy()
    table["name"].str.strip().str.lower().str.contains("a"), pd.to_numeric(pd.Series(["1", "x"]), errors="coerce")
    table[table["n"] > 1], table.loc[0, "n"], table.iloc[0], table[["n", "x"]].mean(), table.shape, table.values
    table.sort_values(["name", "n"]).reset_index(drop=True), table.set_index("name"), table.drop_duplicates()
    table.dropna(), table.assign(z=1).drop(columns="z").rename(columns=str.upper), table.copy().equals(table)
    table.groupby("name")["n"].sum(), table.groupby("name", as_index=False).agg({"n": "mean", "x": "max"})
    table.groupby("ok").size(), table.groupby("name").sum(), pd.crosstab(table["name"], table["ok"])
    table.merge(parsed, on="name", how="outer"), table.merge(table), pd.concat([table, table]), (columns > 0.5).x
    (columns == columns).all().all(), (columns - columns).abs().sum(), table.apply(lambda row: row["n"], axis=1)
    (
        table.to_dict("records"),
        table.to_csv(),
        table.to_json(),
        str(table),
        list(table.iterrows()),
        list(table.itertuples()),
    )
    pd.to_datetime(pd.Series(["2024-03-05"])).dt.year, pd.to_datetime("March 5, 2024"), pd.Timestamp("2024-03-05")
    pd.testing.assert_frame_equal(table, table), pd.testing.assert_series_equal(table["n"], table["n"])
