"""The few dense dimensions in which the named clusterers work."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.linalg import svd
from scipy.sparse import issparse

from deapclust._base.arrays import Floats, Ints, Matrix
from deapclust._base.errors import counted
from deapclust._base.progress import reported
from deapclust._base.randomness import draw_seed
from deapclust._base.threads import count_threads, in_threads, reproducibly
from deapclust.tables.profile import (
    JUDGED_ROWS,
    MOST_NARROW_COLUMNS,
    of_columns,
    ranges,
    spread_of_rows,
    with_cells,
)

MOST_COMPONENTS = 100
EXACT_WORK = 2_000_000_000
PART_CELLS = 1_000_000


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
        if not self.is_wide:
            self.axes = np.eye(len(self.columns))
            return
        n_axes = min(most, X.shape[0] - 1, len(self.columns) - 1)
        with reproducibly():
            find_axes = self._sparse_axes if issparse(X) else self._dense_axes
            self.axes = find_axes(X, n_axes, draw_seed(rng))

    @property
    def notes(self) -> list[str]:
        note = f"Worked on the first {counted(len(self.axes), 'principal component')}."
        return [note] * self.is_wide

    def transform(self, X: Matrix) -> Floats:
        if not self.is_wide:
            X = of_columns(X, self.columns)
            return np.ascontiguousarray((X.toarray() if issparse(X) else X) - self.mean)
        axes = np.ascontiguousarray(self.axes.T)
        with reproducibly():
            parts = self._in_parts(lambda part: part @ axes, X, np.arange(X.shape[0]))
            points: Floats = np.vstack(list(parts)) - self.mean @ axes
        return points

    def _dense_axes(self, X: Floats, n_axes: int, seed: int) -> Floats:
        from sklearn.decomposition import PCA

        X = of_columns(X, self.columns)
        # Where it is cheap the exact solver is used, so that the graph does not turn on the seed.
        solver = "full" if X.size * min(X.shape) <= EXACT_WORK else "auto"
        return np.asarray(PCA(n_axes, svd_solver=solver, random_state=seed).fit(X).components_)

    def _sparse_axes(self, X: Matrix, most: int, seed: int) -> Floats:
        """Subspace iteration, with a shift. Early steps see few rows; the last two see all."""
        n_rows, width, largest = X.shape[0], len(self.columns), max(X.data.max(), -X.data.min())
        # In a large table, further axes cost much, and their noise blurs faint groups.
        n_axes = min(most, max(EXACT_WORK // (2 * X.nnz), MOST_NARROW_COLUMNS))
        n_steps = int(np.clip(EXACT_WORK // (n_axes * (X.nnz + n_axes * width)), 6, 20))
        basis, shift = np.random.default_rng(seed).standard_normal((width, n_axes), np.float32), 0
        mean = (self.mean / largest).astype(np.float32)

        def scatter_of(part: Matrix) -> Matrix:
            part = with_cells(part, (part.data / largest).astype(np.float32))
            scores = part @ basis - mean @ basis
            return part.T @ scores - np.outer(mean, scores.sum(axis=0))

        for step in reported("Principal components", range(n_steps), n_steps):
            n_seen = max(n_rows // 3 ** max(n_steps - 2 - step, 0), JUDGED_ROWS)
            rows = spread_of_rows(np.arange(n_rows), n_seen)
            scatter = sum(self._in_parts(scatter_of, X, rows)) / len(rows)
            basis, variances, _ = svd(scatter - shift * basis, full_matrices=False)
            basis = np.ascontiguousarray(basis)
            shift = max(shift, (shift + variances[-1]) / 2) if step else 0
        is_real = variances >= 1e-6 * variances[0]  # the rest is rounding
        return np.asarray(basis.T[is_real], np.float64)

    def _in_parts(
        self, work: Callable[[Matrix], Matrix], X: Matrix, rows: Ints
    ) -> Iterator[Matrix]:
        """Each part of the rows has more cells than the axes do. Threads do not set the cuts."""
        n_parts = int(X.size * len(rows) / X.shape[0] / max(100 * X.shape[1], PART_CELLS)) + 1
        return in_threads(
            lambda part: work(of_columns(X[part], self.columns)),
            np.array_split(rows, n_parts),
            min(count_threads(), n_parts),
        )


def count_distinct_rows(X: Matrix, enough: int, among: Ints | None = None) -> int:
    """The number of different rows, or `enough` if there are more."""
    seen: set[int] = set()
    for row in range(X.shape[0]) if among is None else among:
        values = X[[row]].toarray() if issparse(X) else X[row]
        seen.add(hash((values + 0.0).tobytes()))  # adding 0.0 turns -0.0 into 0.0
        if len(seen) >= enough:
            break
    return len(seen)
