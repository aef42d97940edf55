"""The few dense dimensions in which the named clusterers work."""

from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.decomposition import PCA
from sklearn.metrics import pairwise_distances_argmin_min

from deapclust._base.arrays import Floats, Ints
from deapclust._base.randomness import draw_seed
from deapclust._base.threads import reproducibly

MAX_DIMENSIONS = 50
OUTLYING_ROWS = 50


class FeatureSpace:
    """Centred features that vary, or their leading principal components if they are many.

    A wide sparse matrix is never made dense.
    """

    def __init__(self, X: Any, rng: np.random.Generator) -> None:
        span = X.max(axis=0) - X.min(axis=0)
        varies = (span.toarray() if issparse(span) else span).ravel() > 0
        self._columns = np.flatnonzero(varies) if varies.any() else np.arange(1)
        self._mean = np.asarray(X.mean(axis=0)).ravel()[self._columns]
        self.pca = None
        if len(self._columns) > MAX_DIMENSIONS:
            self.pca = _fit_pca(X[:, self._columns], draw_seed(rng))

    @property
    def notes(self) -> list[str]:
        if self.pca is None:
            return []
        return [f"Worked on the first {self.pca.n_components_} principal components."]

    def transform(self, X: Any) -> Floats:
        X = X[:, self._columns] if issparse(X) else X.take(self._columns, axis=1)
        if self.pca is not None:
            with reproducibly():
                return np.ascontiguousarray(self.pca.transform(X))
        points: Floats = X.toarray() if issparse(X) else X
        points -= self._mean
        return points


def _fit_pca(X: Any, seed: int) -> Any:
    with reproducibly():
        pca = PCA(min(MAX_DIMENSIONS, X.shape[0] - 1), random_state=seed).fit(X)
        rank = np.count_nonzero(pca.explained_variance_ > 1e-12 * pca.explained_variance_[0])
        # The sparse solver makes up directions beyond the rank, from a seed of its own.
        if issparse(X) and rank < pca.n_components_:
            return PCA(rank, random_state=seed).fit(X)
    return pca


def outlying_rows(points: Floats, rng: np.random.Generator) -> Ints:
    """Rows far from a random few, the farthest last. Samples add them, lest they miss a cluster."""
    few = points[rng.choice(len(points), min(200, len(points)), replace=False)]
    with reproducibly():
        _, distances = pairwise_distances_argmin_min(points, few)
    return np.argsort(distances, kind="stable")[-OUTLYING_ROWS:]


def count_distinct_rows(X: Any, enough: int) -> int:
    """The number of different rows, or `enough` if there are more."""
    seen: set[int] = set()
    for row in range(X.shape[0]):
        values = X[[row]].toarray() if issparse(X) else X[row]
        seen.add(hash((values + 0.0).tobytes()))  # adding 0.0 turns -0.0 into 0.0
        if len(seen) >= enough:
            break
    return len(seen)
