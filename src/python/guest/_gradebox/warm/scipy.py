"""SciPy."""

import numpy as np
from scipy import integrate, linalg, optimize, sparse, special, stats
from scipy.spatial import distance


def exercise() -> None:
    for a, b in (([0.1, 0.4, 0.2, 0.3], [0.3, 0.3, 0.1, 0.3]), (np.array([1, 3, 2, 4]), np.array([2, 3, 1, 5]))):
        stats.pearsonr(a, b), stats.spearmanr(a, b), stats.kendalltau(a, b), stats.linregress(a, b), stats.rankdata(a)
        stats.ttest_ind(a, b), stats.ttest_rel(a, b), stats.ks_2samp(a, b), stats.mannwhitneyu(a, b), stats.zscore(a)
        stats.entropy(a, b), stats.wasserstein_distance(a, b), stats.gmean(a), stats.hmean(a), stats.mode(a)
        distance.cosine(a, b), distance.euclidean(a, b), distance.jensenshannon(a, b), distance.hamming(a, b)
        optimize.linear_sum_assignment(distance.cdist([a, b], [b, a])), special.softmax(a), special.expit(a)
    stats.norm.cdf(0.5), stats.norm.pdf(0.5, 0, 2), stats.norm.ppf(0.9), stats.binom.pmf(1, 3, 0.5), stats.t.ppf(0.9, 3)
    special.comb(5, 2), special.logsumexp([1.0, 2.0]), integrate.quad(abs, 0, 1), linalg.inv(np.eye(2))
    optimize.brentq(lambda x: x - 1, 0, 3), optimize.minimize(lambda x: (x[0] - 1) ** 2, [0.0])
    (sparse.csr_matrix(np.eye(2)) @ sparse.csr_matrix(np.eye(2)).T).toarray()
