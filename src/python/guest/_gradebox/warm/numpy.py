"""numpy."""

import numpy as np


def exercise() -> None:
    for values in ([0.5, 1.5, 4.0, 2.0], [3, 1, 2, 2], [True, False, True, True]):
        a = np.array(values)
        b = np.asarray(values[::-1], dtype=float)
        a.sum(), a.mean(), a.max(), a.min(), a.std(), a.argmax(), a.any(), a.all(), a.tolist(), a.astype(int)
        np.sum(a), np.mean(a), np.max(a), np.min(a), np.var(a), np.prod(a), np.cumsum(a), np.argsort(a), np.sort(a)
        (
            a + b,
            a - b,
            a * b,
            a / b.clip(1),
            a**2,
            a @ b,
            a == b,
            a > 1,
            a[a > 0],
            np.dot(a, b),
            float(b[0] / b[1:].sum()),
        )
        np.abs(b), np.sqrt(b), np.exp(b), np.log(b + 1), np.round(b, 2), np.clip(b, 0, 1), np.where(a, b, 0)
        np.isclose(a, b), np.allclose(a, b), np.array_equal(a, b), np.isnan(b), np.isfinite(b), np.isin(a, b)
        np.median(b), np.percentile(b, 90), np.average(a, weights=b), np.corrcoef(a, b), np.nanmean(b), np.diff(b)
        np.unique(a, return_counts=True), np.intersect1d(a, b), np.concatenate([a, b]), np.count_nonzero(a)
        np.linalg.norm(b), np.maximum(a, b), np.minimum(a, b), str(a), repr(b)
    grid = np.arange(4).reshape(2, 2) + np.eye(2) + np.zeros((2, 2)) + np.ones(2)
    (
        np.linalg.inv(grid),
        np.linalg.det(grid),
        np.linalg.solve(grid, grid[0]),
        grid.T.sum(axis=0),
        np.vstack([grid, grid]),
    )
    np.polyfit(np.linspace(0, 1, 4), [1, 2, 4, 8], 1), np.bincount([0, 1, 1]), np.histogram(grid)
    np.random.default_rng(1).integers(0, 9, 3), np.random.choice(3), np.random.rand(2)
    np.testing.assert_allclose(grid, grid)
