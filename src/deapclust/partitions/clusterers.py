"""The base algorithms that recipes name. Each fits on some rows and can then label any."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.cluster.hierarchy import ward
from sklearn.cluster import KMeans
from sklearn.metrics import pairwise_distances_argmin
from sklearn.mixture import GaussianMixture

from deapclust.arrays import Floats, Ints
from deapclust.randomness import draw_seed

# Ward needs all pairwise distances, so above this many rows it joins k-means centres.
WARD_ROWS = 2000
WARD_CENTRES = 500
# A ridge is added to each covariance's diagonal. It is a share of the mean variance, so that
# units do not matter. A small one allows flat clusters; a large one is nearer to k-means.
EM_RIDGE = 1e-4
MIXTURE_RIDGES = (2e-3, 2e-1)
MIXTURE_SHAPES = ("full", "full", "full", "full", "diag")
MIXTURE_STEPS = 40


@dataclass(frozen=True)
class NearestAnchor:
    """Gives a row the label of the nearest of some labelled points."""

    anchors: Floats
    labels: Ints

    def predict(self, X: Floats) -> Ints:
        labels: Ints = self.labels[pairwise_distances_argmin(X, self.anchors)]
        return labels


class LikeliestComponent:
    """A fitted mixture's `predict`, as one matrix product; scikit-learn's makes one a component."""

    def __init__(self, mixture: GaussianMixture) -> None:
        roots = mixture.precisions_cholesky_
        if mixture.covariance_type == "diag":
            roots = roots[:, None] * np.eye(roots.shape[1])
        self._whitening = np.hstack(roots)
        self._centres = np.einsum("cf,cfg->cg", mixture.means_, roots).ravel()
        self._bias = np.log(mixture.weights_) + np.log(np.einsum("cff->cf", roots)).sum(axis=1)

    def predict(self, X: Floats) -> Ints:
        offsets = X @ self._whitening
        offsets -= self._centres
        offsets = offsets.reshape(len(X), len(self._bias), -1)
        labels: Ints = (self._bias - np.einsum("rcf,rcf->rc", offsets, offsets) / 2).argmax(axis=1)
        return labels


def fit_kmeans(X: Floats, n_clusters: int, rng: np.random.Generator) -> Any:
    centres = KMeans(n_clusters, n_init=1, random_state=draw_seed(rng)).fit(X).cluster_centers_
    return NearestAnchor(centres, np.arange(n_clusters))


def fit_em(X: Floats, n_clusters: int, rng: np.random.Generator) -> Any:
    ridge = EM_RIDGE * _mean_variance(X)
    return LikeliestComponent(
        GaussianMixture(n_clusters, reg_covar=ridge, random_state=draw_seed(rng)).fit(X)
    )


def fit_mixture(X: Floats, n_clusters: int, rng: np.random.Generator) -> Any:
    """EM with a random ridge and covariance shape, since no one choice suits all data."""
    mixture = GaussianMixture(
        n_clusters,
        covariance_type=str(rng.choice(MIXTURE_SHAPES)),
        reg_covar=np.exp(rng.uniform(*np.log(MIXTURE_RIDGES))) * _mean_variance(X),
        max_iter=MIXTURE_STEPS,
        random_state=draw_seed(rng),
    )
    return LikeliestComponent(mixture.fit(X))


def fit_hierarchical(X: Floats, n_clusters: int, rng: np.random.Generator) -> Any:
    n_centres = max(WARD_CENTRES, 2 * n_clusters)
    if len(X) > max(WARD_ROWS, n_centres):
        summary = KMeans(n_centres, n_init=1, max_iter=5, random_state=draw_seed(rng))
        X = summary.fit(X).cluster_centers_
    return NearestAnchor(X, _cut(ward(X), n_clusters))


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
