"""The few dense dimensions in which the named clusterers work."""

from typing import Any

import numpy as np
from scipy.sparse import issparse

from deapclust._base.arrays import Floats, Ints, Matrix
from deapclust._base.errors import counted
from deapclust._base.randomness import draw_seed
from deapclust._base.threads import reproducibly
from deapclust.tables.profile import MOST_NARROW_COLUMNS, ranges

MOST_COMPONENTS = 100
EXACT_WORK = 2_000_000_000


class FeatureSpace:
    """Centred features that vary, or their leading principal components if they are many.

    A wide sparse matrix is never made dense.
    """

    def __init__(self, X: Matrix, rng: np.random.Generator, most: int = MOST_COMPONENTS) -> None:
        varies = ranges(X) > 0
        self.columns = np.flatnonzero(varies) if varies.any() else np.arange(1)
        self.mean = np.asarray(X.mean(axis=0)).ravel()[self.columns]
        self.pca = None
        if len(self.columns) > MOST_NARROW_COLUMNS:
            self.pca = _fit_pca(X[:, self.columns], most, draw_seed(rng))

    @property
    def is_wide(self) -> bool:
        return self.pca is not None

    @property
    def axes(self) -> Floats:
        """Each dimension's direction among the `columns`."""
        return np.eye(len(self.columns)) if self.pca is None else self.pca.components_

    @property
    def notes(self) -> list[str]:
        if self.pca is None:
            return []
        return [f"Worked on the first {counted(self.pca.n_components_, 'principal component')}."]

    def transform(self, X: Matrix) -> Floats:
        X = X[:, self.columns] if issparse(X) else X.take(self.columns, axis=1)
        if self.pca is not None:
            with reproducibly():
                return np.ascontiguousarray(self.pca.transform(X))
        points: Floats = X.toarray() if issparse(X) else X
        points -= self.mean
        return points


def _fit_pca(X: Matrix, most: int, seed: int) -> Any:
    from sklearn.decomposition import PCA

    with reproducibly():
        n_components = min(most, min(X.shape) - 1)
        # Where it is cheap the exact solver is used, so that the graph does not turn on the seed.
        is_small = not issparse(X) and X.size * min(X.shape) <= EXACT_WORK
        pca = PCA(n_components, svd_solver="full" if is_small else "auto", random_state=seed).fit(X)
        rank = np.count_nonzero(pca.explained_variance_ > 1e-12 * pca.explained_variance_[0])
        # The sparse solver makes up directions beyond the rank, from a seed of its own.
        if issparse(X) and rank < pca.n_components_:
            return PCA(rank, random_state=seed).fit(X)
    return pca


def count_distinct_rows(X: Matrix, enough: int, among: Ints | None = None) -> int:
    """The number of different rows, or `enough` if there are more."""
    seen: set[int] = set()
    for row in range(X.shape[0]) if among is None else among:
        values = X[[row]].toarray() if issparse(X) else X[row]
        seen.add(hash((values + 0.0).tobytes()))  # adding 0.0 turns -0.0 into 0.0
        if len(seen) >= enough:
            break
    return len(seen)
