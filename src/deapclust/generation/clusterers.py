"""The base algorithms that recipes name. Each fits on some rows and can then label any."""

from collections.abc import Callable
from dataclasses import dataclass
from operator import mul
from typing import Any

import numpy as np
from scipy.cluster.hierarchy import ward
from sklearn.cluster import KMeans
from sklearn.metrics import pairwise_distances_argmin
from sklearn.mixture import GaussianMixture

from deapclust._base.arrays import Floats, Ints
from deapclust._base.randomness import draw_seed
from deapclust.generation.mixtures import Mixture, expectation_maximisation, graininess

# Ward needs all pairwise distances, so above this many rows it joins k-means centres.
WARD_ROWS = 2000
WARD_CENTRES = 500
# Ridges are added to each covariance's diagonal. They are shares of a variance, so that units
# do not matter. A small one allows flat clusters; a large one is nearer to k-means.
EM_RIDGE = 1e-4
MIXTURE_RIDGES = (1e-3, 1e-1)
DIAGONAL_SHARE = 0.15
# A feature's ridge grows by this multiple of this power of its chance of a tie.
TIE_RIDGE, TIE_POWER = 2.0, 1.5


@dataclass(frozen=True)
class NearestAnchor:
    """Gives a row the label of the nearest of some labelled points."""

    anchors: Floats
    labels: Ints

    def predict(self, X: Floats) -> Ints:
        labels: Ints = self.labels[pairwise_distances_argmin(X, self.anchors)]
        return labels


def fit_kmeans(X: Floats, n_clusters: int, rng: np.random.Generator) -> Any:
    centres = KMeans(n_clusters, n_init=1, random_state=draw_seed(rng)).fit(X).cluster_centers_
    return NearestAnchor(centres, np.arange(n_clusters))


def fit_em(X: Floats, n_clusters: int, rng: np.random.Generator) -> Any:
    ridge = EM_RIDGE * _mean_variance(X)
    fitted = GaussianMixture(n_clusters, reg_covar=ridge, random_state=draw_seed(rng)).fit(X)
    return Mixture(fitted.weights_, fitted.means_, fitted.precisions_cholesky_)


def fit_mixture(X: Floats, n_clusters: int, rng: np.random.Generator) -> Any:
    """EM from k-means, with a random ridge and shape, since no one choice suits all data.

    The ridge follows the spread inside clusters, or it would blur those that lie far apart.
    Features with many ties get more: else a component closes on one value, and never moves again.
    """
    start = KMeans(n_clusters, n_init=1, random_state=draw_seed(rng)).fit(X)
    inside = max(start.inertia_ / X.size / _mean_variance(X), 1e-9)
    smoothing = np.exp(rng.uniform(*np.log(MIXTURE_RIDGES)))
    ties, steps = graininess(X)
    variances = np.where(steps > 0, X.var(axis=0), _mean_variance(X))
    ridge = variances * inside * (smoothing + TIE_RIDGE * ties**TIE_POWER)
    # Rounding to a step has this variance. Without it, one wrong word outweighs all numbers.
    ridge = np.maximum(ridge, np.minimum(steps**2 / 12, variances))
    return expectation_maximisation(X, start.labels_, ridge, rng.random() < DIAGONAL_SHARE)


def fit_hierarchical(X: Floats, n_clusters: int, rng: np.random.Generator) -> Any:
    if (n_centres := _count_leaves(len(X), n_clusters)) < len(X):
        summary = KMeans(n_centres, n_init=1, max_iter=5, random_state=draw_seed(rng))
        X = summary.fit(X).cluster_centers_
    return NearestAnchor(X, _cut(ward(X), n_clusters))


def _count_leaves(n_rows: int, n_clusters: int) -> int:
    n_centres = max(WARD_CENTRES, 2 * n_clusters)
    return n_centres if n_rows > max(WARD_ROWS, n_centres) else n_rows


def _cut(tree: Floats, n_clusters: int) -> Ints:
    """Exactly `n_clusters` subtrees. scipy's fcluster gives fewer on ties; cut_tree is slow."""
    n_leaves = len(tree) + 1
    root = np.arange(2 * n_leaves - 1)
    for merge in reversed(range(n_leaves - n_clusters)):
        root[tree[merge, :2].astype(np.int64)] = root[n_leaves + merge]
    return root[:n_leaves]


def _mean_variance(X: Floats) -> float:
    return float(X.var(axis=0).mean()) or 1.0


CLUSTERERS: dict[str, Callable[[Floats, int, np.random.Generator], Any]] = {
    "kmeans": fit_kmeans,
    "em": fit_em,
    "mixture": fit_mixture,
    "hierarchical": fit_hierarchical,
}
# From the rows that it is fitted on and its clusters, the cells of a clusterer's largest table.
# One that is not listed holds no large table.
TABLE_CELLS: dict[str, Callable[[int, int], int]] = {
    "em": mul,
    "mixture": mul,
    "hierarchical": lambda n_rows, n_clusters: _count_leaves(n_rows, n_clusters) ** 2 // 2,
}
