"""The dimensions in which a model compares rows."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.linalg import orth
from scipy.sparse import issparse
from scipy.special import softmax

from deapclust._base.arrays import Floats, Ints, Labels, Matrix
from deapclust.generation.rows import LARGEST_VALUE
from deapclust.models.prototypes import LEAST_ROWS

# A prototype's part in filling a gap falls with this power of its squared distance.
FILLING_POWER = 3
# Beside the axes that tell the clusters apart, one is kept for this many rows.
ROWS_PER_AXIS = 50


@dataclass(frozen=True, eq=False)
class Space:
    """The features that vary, less their `centre`; on orthonormal `axes`, if there are any."""

    features: Ints
    centre: Floats
    axes: Floats | None

    def narrowed(
        self, points: Floats, residuals: Floats, labels: Labels
    ) -> tuple["Space", Floats, Floats]:
        """The space with fewer axes, if it has any; and the points and their residuals there.

        All the axes of a short table span its rows: part of a row would give the rest.
        """
        if self.axes is None:
            return self, points, residuals
        turns = _discriminants(points, labels)
        turns = orth(np.hstack([turns, _shared_axes(points - points @ turns @ turns.T)]))
        turns = turns if turns.size else np.zeros((len(self.axes), 1))
        kept = points @ turns
        left_out = ((points - kept @ turns.T) ** 2).sum(axis=1)
        # The axes are most of a wide table's file, and single precision serves.
        axes = (turns.T @ self.axes).astype(np.float32).astype(np.float64)
        return replace(self, axes=axes), kept, residuals + left_out

    def offsets(self, X: Matrix, prototypes: Floats) -> Matrix:
        """The features less the centre, with gaps filled. A wide sparse matrix stays uncentred."""
        X = X[:, self.features]  # a copy
        if issparse(X) and self.axes is not None:
            X.data = X.data.clip(-LARGEST_VALUE, LARGEST_VALUE)
            return X
        offsets = (X.toarray() if issparse(X) else X) - self.centre
        offsets.clip(-LARGEST_VALUE, LARGEST_VALUE, out=offsets)
        if (has_gap := np.isnan(offsets).any(axis=1)).any():
            offsets[has_gap] = _filled(offsets[has_gap], self.restore(prototypes))
        return offsets

    def project(self, offsets: Any) -> tuple[Floats, Floats]:
        """The points, and the squared length of what the axes leave out of each."""
        if self.axes is None:
            return offsets, np.zeros(len(offsets))
        points, squares = offsets @ self.axes.T, (offsets * offsets).sum(axis=1)
        if issparse(offsets):
            points -= self.axes @ self.centre
            squares += self.centre @ self.centre - 2 * (offsets @ self.centre)
        return points, np.maximum(squares - (points * points).sum(axis=1), 0)

    def restore(self, points: Floats) -> Floats:
        """The offsets that points stand for."""
        return points if self.axes is None else points @ self.axes


def _discriminants(points: Floats, labels: Labels) -> Floats:
    """Fisher's k - 1 directions, as orthonormal columns."""
    means = pd.DataFrame(points).groupby(labels).mean()
    offsets = points - means.loc[labels].to_numpy()
    scatter = offsets.T @ offsets
    # The variance along a usual offset. A smaller ridge would turn them toward noise.
    ridge = np.vdot(scatter / scatter.trace(), scatter) if scatter.any() else 1.0
    scatter += ridge * np.eye(len(scatter))
    turns: Floats = orth(np.linalg.solve(scatter, (means - means.iloc[0]).to_numpy().T))
    return turns


def _shared_axes(points: Floats) -> Floats:
    """A few leading axes, as columns, for curved clusters. One that a row rules is that row."""
    scores, _, axes = np.linalg.svd(points, full_matrices=False)
    is_shared = (scores**2).max(axis=0) < 1 / LEAST_ROWS
    shared: Floats = axes[is_shared][: len(points) // ROWS_PER_AXIS].T
    return shared


def _filled(rows: Floats, donors: Floats) -> Floats:
    """Gaps take a weighted mean of the donors, which changes smoothly with the row's values."""
    is_gap = np.isnan(rows)
    known = np.where(is_gap, 0, rows)
    of_donors = ~is_gap @ (donors * donors).T
    squares = (known * known).sum(axis=1, keepdims=True) - 2 * known @ donors.T + of_donors
    rounding = 1e-9 * of_donors.max(axis=1, keepdims=True) + np.finfo(float).tiny
    # In many dimensions all distances are alike, so their differences must count for more.
    power = np.maximum(FILLING_POWER, np.sqrt((~is_gap).sum(axis=1, keepdims=True)))
    weights = softmax(-power * np.log(np.maximum(squares, rounding)), axis=1)
    return np.where(is_gap, weights @ donors, rows)
