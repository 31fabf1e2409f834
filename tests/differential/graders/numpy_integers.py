"""numpy's default integer, wherever it arises."""

import json
import pickle
import sys
import warnings

import numpy as np

a, mask = np.array([3, 1, 2, 2]), np.array([True, False, True, True])

OUTPUTS = r"""
[it.dtype for it in (a, np.arange(3), np.zeros(1, int), np.ones(1, dtype="int"), np.full(2, 7), np.eye(1, dtype=int))]
np.int_(2**40), np.uint(2**40), np.dtype(int), np.iinfo(int).max, np.array(1), a.dtype == int, a.dtype == np.int_
from numpy import int_; int_, isinstance(a[0], int_), np.issubdtype(a.dtype, int)
np.array([3e9]).astype(int), np.array(["5000000000"]).astype("int"), np.fromiter([2**40], int), np.loadtxt(["7"], int)
mask.sum(), np.sum(mask) * 2**31, mask.cumsum(), np.int8([100, 100]).sum(), np.uint8([200, 200]).prod()
np.int32([2**30] * 4).sum(), np.intc([2**30] * 4).cumsum(), np.int32([2**30]) * 4, np.trace(np.eye(2, dtype="i2"))
mask * 3_000_000_000, 1 - mask, np.where(mask, 2**31, 0), np.add(2**30, 2**30), np.power(2, 40), np.abs(-2**31)
np.left_shift(1, 40), mask << 40, 2**mask, np.floor_divide(7, 2), np.maximum(1, 2), np.int8([1]) << 2, np.mod(7, 2)
np.set_printoptions(threshold=sys.maxsize, linewidth=sys.maxsize); len(str(np.arange(2000))), np.array2string(a)
np.prod(range(1, 20)), np.sum([2**31 - 1, 1]), np.dot([10**5], [10**5]), np.cumprod([10**4] * 3), np.square(10**5)
np.linalg.matrix_power([[1, 1], [1, 0]], 80), np.outer([10**5], [10**5]), np.polyval([1, 0, 0], 10**5)
a.argmax() + 2**31, np.argmin(a) * 2**40, np.argsort(a) * 2**31, np.nonzero(a), np.where(mask), np.argwhere(mask)
np.flatnonzero(mask), np.searchsorted([1, 5], 3), np.digitize(a, [2]), np.lexsort([a]), np.argpartition([2, 1], 0)
np.bincount(a), np.bincount(a, a), np.histogram(a, 2), json.dumps(np.count_nonzero(a)), np.count_nonzero([a], axis=0)
np.unique(a, return_index=True, return_inverse=True, return_counts=True), np.unique(np.int32([1]))
np.unravel_index(5, (2, 3)), np.ravel_multi_index((1, 2), (2, 3)), np.triu_indices(2), np.indices((1, 2))
np.repeat(a, a), a.repeat(a), np.choose(a - 1, [10, 20, 30]), np.add.reduceat(a, np.arange(2)), np.take(a, a)
b = a.copy(); np.put(b, a[:1], 9); np.add.at(b, a, 1); b, np.delete(a, a[:1]), np.insert(a, a[1:], 0), np.split(a, a[1:3])
np.tile(a, a[1:3]), np.roll(a, a[1]), np.pad(a, a[1:3]), np.zeros(a[1:3]), np.partition(a, a[:1]), np.isin(a, [2])
np.take_along_axis(a, a.argsort(), 0), np.median(a), np.percentile(a, [30]), np.intersect1d(a, [2]), np.setdiff1d(a, [2])
np.mgrid[:2], np.r_[1, 2:4], np.ix_([0], [1]), np.linspace(0, 4e9, 2, dtype=int), np.vectorize(lambda n: 2**40)(a)
a.tobytes(), a.nbytes, pickle.loads(pickle.dumps(a)), np.ma.array(a, mask=mask).sum(), np.ma.array(a).argsort()
np.array([2**63]), np.array([2**70]), np.array([2**62]) * 4, np.full(1, sys.maxsize), np.gcd(2**40, 2**35)
np.array([2**70], dtype=int)
np.random.seed(1); np.random.randint(2**40), np.random.randint(0, 9, 3), np.random.randint(9, size=2, dtype="u1")
np.random.seed(2); np.random.choice(9, 3), np.random.choice(10**12, 2), np.random.choice([4, 5], 3, p=[0.3, 0.7])
np.random.seed(3); np.random.permutation(4), np.random.permutation(np.int32([1, 2])), np.random.choice(5, 2, False)
r = np.random.RandomState(4); r.poisson(3, 2), r.binomial(9, 0.5, 2), r.multinomial(9, [0.5] * 2), r.geometric(0.2)
r = np.random.default_rng(5); r.integers(9, size=2), r.choice(10**12, 2), r.permutation(4), r.choice(a, 2, p=a / 8)
r = np.random.default_rng(6); r.multinomial(9, [0.5] * 2), r.choice(9, 3, False), r.permuted(a), r.integers(9, dtype=int)
np.trapz([1, 2, 4]), np.in1d([[1, 5]], a), np.row_stack([a, a]), float(a[:1]), int(np.array([[2.5]]))
float(a)
np.seterr(all="ignore"); warnings.simplefilter("error", SyntaxWarning); np.float64(1) / 0
np.no_such_name
""".strip().splitlines()
REFUSED = r"""
np.seterr(divide="raise"); np.float64(1) / 2
warnings.simplefilter("error"); 1
a.tostring()
np.percentile(a, 50, interpolation="lower")
np.cross([1, 0], [0, 1])
np.sum(n for n in a)
""".strip().splitlines()


def grade(sample, item):
    *statements, last = sample["output_text"].split("; ")
    scope = dict(globals())
    exec("\n".join(statements), scope)
    return {"score": 1, "reason": repr(eval(last, scope))}
