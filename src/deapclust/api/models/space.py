"""The dimensions in which a model compares rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import issparse
from scipy.special import softmax

from deapclust._base.arrays import Floats, Ints
from deapclust.generation.feature_space import FeatureSpace
from deapclust.generation.rows import LARGEST_VALUE

# A prototype's part in filling a gap falls with this power of its squared distance.
FILLING_POWER = 3


@dataclass(frozen=True, eq=False)
class Space:
    """The features that vary, less their `centre`; on principal `axes`, if there are any."""

    features: Ints
    centre: Floats
    axes: Floats | None

    @classmethod
    def of(cls, space: FeatureSpace) -> "Space":
        # The axes are most of a wide table's file, and single precision serves.
        axes = None if space.pca is None else space.pca.components_.astype(np.float32)
        return cls(space.columns, space.mean, None if axes is None else axes.astype(np.float64))

    def offsets(self, X: Any, prototypes: Floats) -> Any:
        """The features less the centre, with gaps filled. A wide sparse matrix stays uncentred."""
        X = X[:, self.features]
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
