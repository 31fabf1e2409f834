"""SciPy and scikit-learn on users' 64-bit integers, which their compiled parts must still accept."""

import numpy as np
from scipy import cluster, integrate, interpolate, linalg, ndimage, optimize, signal, sparse, spatial, special, stats
from scipy.sparse import csgraph
from scipy.spatial import distance
from sklearn import metrics, preprocessing
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import cross_val_score, train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

a, b, big = [3, 1, 2, 2, 5, 8], [2, 1, 4, 3, 9, 7], [10**5, 3 * 10**5, 7]
points, labels = np.array([a, b]).T, np.array([0, 0, 0, 1, 1, 1])
graph = np.array([[0, 1, 0], [0, 0, 2], [0, 0, 0]])

OUTPUTS = r"""
distance.sqeuclidean(big, [0, 0, 0]), distance.cosine(big, big[::-1]), distance.cityblock([2**31 - 1] * 2, [0, 0])
stats.kendalltau(a, b), stats.weightedtau(a, b)[0], stats.spearmanr(a, b), stats.somersd(a, b).statistic
stats.rankdata(a, "dense"), stats.mode(a), stats.mannwhitneyu(a, b), stats.wilcoxon(a, big * 2), stats.ks_2samp(a, b)
stats.chi2_contingency([big, big[::-1]])[0], stats.fisher_exact([[8, 2], [1, 5]]), stats.kruskal(a, b), stats.moment(big, 2)
stats.binomtest(3, 9).pvalue, stats.binom.rvs(9, 0.5, size=3, random_state=1), stats.hypergeom.pmf(1, 9, 4, 3)
stats.theilslopes(a, b)[0], stats.siegelslopes(a, b), stats.binned_statistic(a, b, bins=2)[0], stats.shapiro(a)[0]
special.comb(np.array([40]), 20), special.factorial(np.array([15]), exact=True), special.eval_legendre(np.arange(3), 0.5)
optimize.linear_sum_assignment(points), optimize.linprog([1, 2], [[-1, -1]], [-3]).fun, optimize.nnls(points, a)
optimize.milp([-1], integrality=[1], bounds=(0, 2.5)).fun, optimize.curve_fit(lambda x, k: k * x, a, b)[0].round(4)
(sparse.csr_matrix([big]) @ sparse.csr_matrix([big]).T).toarray(), sparse.coo_matrix((a, (labels, b))).tocsr()[[1]].sum()
m = sparse.lil_matrix((3, 3)); m[np.arange(2), np.arange(2)] = 1; m.toarray(), sparse.diags([1.0], [1], (2, 2)).toarray()
csgraph.dijkstra(graph, indices=np.array([0]))[0, 2], csgraph.connected_components(graph), csgraph.minimum_spanning_tree(graph).sum()
csgraph.maximum_flow(sparse.csr_matrix(graph), 0, 2).flow_value, csgraph.maximum_bipartite_matching(sparse.csr_matrix(graph))
spatial.cKDTree(points).query([[0, 0]], k=2), spatial.KDTree(points).query_ball_point([2, 3], 1.5), spatial.ConvexHull(points).volume
cluster.hierarchy.fcluster(cluster.hierarchy.linkage(points), 2, "maxclust"), cluster.vq.vq(points * 1.0, points[:2] * 1.0)
signal.find_peaks(b, prominence=1, distance=2, width=0)[0], signal.convolve(big, big), signal.medfilt(a), signal.argrelmax(np.array(b))
peaks = signal.find_peaks(b)[0]; signal.peak_widths(b, peaks)[0], signal.peak_prominences(b, peaks)[0]
ndimage.label(graph), ndimage.sum(a, labels, [0, 1]), ndimage.distance_transform_edt(graph), ndimage.median_filter(a, 3)
interpolate.interp1d(b, a)(5), interpolate.CubicSpline(range(6), a)(1.5), interpolate.RegularGridInterpolator([range(3)] * 2, graph * 1.0)([0.5, 1])
linalg.det(graph + 1), linalg.lu(graph + 1)[2], linalg.expm(graph), linalg.pascal(20)[-1, -1], integrate.simpson(a)
metrics.confusion_matrix(a, b), metrics.matthews_corrcoef(a, b), metrics.adjusted_mutual_info_score(labels, a)
metrics.mean_squared_error(big, [0, 0, 0]), metrics.silhouette_score(points, labels), metrics.roc_auc_score(labels, a)
metrics.top_k_accuracy_score([0, 1, 2], graph, k=1), metrics.ndcg_score([a], [b]), metrics.pairwise_distances([big], [[0] * 3])
KMeans(2, random_state=0, n_init=2).fit(points).inertia_, DBSCAN(3, min_samples=2).fit_predict(points), AgglomerativeClustering().fit_predict(points)
[model.fit(points, labels).predict(points) for model in (SVC(), KNeighborsClassifier(3), LogisticRegression())]
RandomForestClassifier(3, random_state=0).fit(points, labels).predict(points[4:]), LinearRegression().fit(points, labels).coef_
train_test_split(np.array(a), random_state=0), cross_val_score(KNeighborsClassifier(1), points, labels, cv=2)
preprocessing.OneHotEncoder().fit_transform(points).shape, CountVectorizer().fit_transform(["aa bb aa"]).toarray()
""".strip().splitlines()
REFUSED = ["LogisticRegression(multi_class='ovr').C", "from scipy.special import sph_harm; 1"]


def numbers(thing):
    if isinstance(thing, (tuple, list)):
        return [number for part in thing for number in numbers(part)]
    return np.ravel(thing).astype(float).tolist()


def grade(sample, item):
    *statements, last = sample["output_text"].split("; ")
    scope = dict(globals())
    exec("\n".join(statements), scope)
    return {"score": 1, "reason": " ".join(f"{round(it, 9) + 0:.9g}" for it in numbers(eval(last, scope)))}
