"""The few dense dimensions in which the named clusterers work."""

import numpy as np
from scipy.linalg import svd
from scipy.sparse import issparse

from deapclust._base.arrays import Floats, Ints, Matrix
from deapclust._base.errors import counted
from deapclust._base.progress import reported
from deapclust._base.randomness import draw_seed
from deapclust._base.threads import in_slices, reproducibly
from deapclust.tables.profile import (
    MOST_NARROW_COLUMNS,
    of_columns,
    ranges,
    with_cells,
)

MOST_COMPONENTS = 100
EXACT_WORK = 2_000_000_000


class FeatureSpace:
    """Centred features that vary, or their leading principal components if they are many.

    A wide sparse matrix is never made dense. `axes` are the dimensions' directions among the
    `columns`.
    """

    def __init__(self, X: Matrix, rng: np.random.Generator, most: int = MOST_COMPONENTS) -> None:
        varies = ranges(X) > 0
        self.columns = np.flatnonzero(varies) if varies.any() else np.arange(1)
        self.mean = np.asarray(X.sum(axis=0)).ravel()[self.columns] / X.shape[0]
        self.is_wide = len(self.columns) > MOST_NARROW_COLUMNS
        if self.is_wide:
            with reproducibly():
                self.axes = _principal_axes(of_columns(X, self.columns), most, draw_seed(rng))
        else:
            self.axes = np.eye(len(self.columns))

    @property
    def notes(self) -> list[str]:
        note = f"Worked on the first {counted(len(self.axes), 'principal component')}."
        return [note] * self.is_wide

    def transform(self, X: Matrix) -> Floats:
        X = of_columns(X, self.columns)
        if not self.is_wide:
            return np.ascontiguousarray((X.toarray() if issparse(X) else X) - self.mean)
        with reproducibly():
            points: Floats = _times(X, self.axes.T) - self.mean @ self.axes.T
        return points


def _principal_axes(X: Matrix, most: int, seed: int) -> Floats:
    from sklearn.decomposition import PCA

    n_axes = min(most, min(X.shape) - 1)
    if issparse(X):
        return _sparse_axes(X, n_axes, seed)
    # Where it is cheap the exact solver is used, so that the graph does not turn on the seed.
    solver = "full" if X.size * min(X.shape) <= EXACT_WORK else "auto"
    return np.asarray(PCA(n_axes, svd_solver=solver, random_state=seed).fit(X).components_)


def _sparse_axes(X: Matrix, n_axes: int, seed: int) -> Floats:
    """Subspace iteration, with a shift. On a sample of rows, it loses faint groups."""
    largest = max(X.data.max(), -X.data.min())
    X = with_cells(X, np.divide(X.data, largest, out=np.empty(X.nnz, np.float32)))
    n_steps = int(np.clip(EXACT_WORK // (n_axes * (X.nnz + n_axes * X.shape[1])), 6, 20))
    basis, shift = np.random.default_rng(seed).standard_normal((X.shape[1], n_axes), np.float32), 0
    for step in reported("Principal components", range(n_steps), n_steps):
        scores = _times(X, basis)
        scatter = _times(X.T, scores - scores.mean(axis=0))
        basis, variances, _ = svd(scatter - shift * basis, full_matrices=False)
        shift = max(shift, (shift + variances[-1]) / 2) if step else 0
    return np.asarray(basis.T[variances >= 1e-6 * variances[0]], np.float64)  # the rest is rounding


def _times(X: Matrix, dense: Matrix) -> Floats:
    """scipy takes the dense columns one by one, so threads may share them."""
    if not issparse(X):
        return np.asarray(X @ dense)
    return np.hstack(in_slices(lambda part: X @ dense[:, part], dense.shape[1], X.nnz))


def count_distinct_rows(X: Matrix, enough: int, among: Ints | None = None) -> int:
    """The number of different rows, or `enough` if there are more."""
    seen: set[int] = set()
    for row in range(X.shape[0]) if among is None else among:
        values = X[[row]].toarray() if issparse(X) else X[row]
        seen.add(hash((values + 0.0).tobytes()))  # adding 0.0 turns -0.0 into 0.0
        if len(seen) >= enough:
            break
    return len(seen)
