"""Where each row lies on a map. The clusters play no part in it."""

from typing import Any

import numpy as np

from deapclust._base.arrays import Floats
from deapclust._base.threads import reproducibly
from deapclust.geometry.feature_space import FeatureSpace
from deapclust.geometry.neighbours import NeighbourGraph

_NEIGHBOURS = 15
_MOST_DIMENSIONS = 30
_STEPS = 300
# At each step, a row is pushed away from this many random others.
_PUSHES = 12


def lay_out(features: Any, rng: np.random.Generator) -> Floats:
    """Two coordinates for each row, which keep neighbours together, along curves too."""
    n_rows = features.shape[0]
    with reproducibly():
        centred = FeatureSpace(features, rng).transform(features)
        left, spreads, _ = np.linalg.svd(centred, full_matrices=False)
    n_kept = min(len(spreads), _MOST_DIMENSIONS)
    points = np.zeros((n_rows, max(n_kept, 2)))
    points[:, :n_kept] = (left * spreads)[:, :n_kept]
    points /= points[:, 0].std() or 1
    points += rng.normal(0, 1e-5, points.shape)  # equal rows become a patch, not one point
    if n_rows < 4:
        return points[:, :2]
    with reproducibly():
        graph = NeighbourGraph(points, by_angle=False)
        weights = graph.weights(int(np.clip(n_rows // 5, 2, _NEIGHBOURS)))
    places = _pull_and_push(3 * (points[:, 0] + 1j * points[:, 1]), weights, rng)
    return np.column_stack([places.real, places.imag])


def _pull_and_push(places: Any, weights: Any, rng: np.random.Generator) -> Any:
    """The forces of UMAP, on all rows at once. A place is a complex number."""
    n_rows, starts = len(places), weights.indptr[:-1]
    places, strengths = places.astype(np.complex64), weights.data.astype(np.float32)
    heads = np.repeat(np.arange(n_rows), np.diff(weights.indptr))
    totals = np.add.reduceat(strengths, starts) - 1  # without the row's own loop
    strengths /= np.maximum(totals, 1e-12)[heads]
    for left in np.linspace(1, 0, _STEPS, endpoint=False).tolist():
        towards = places[weights.indices] - places[heads]
        pull = np.add.reduceat(towards * (strengths / (1 + np.abs(towards) ** 2)), starts)
        away = places - places[rng.integers(n_rows, size=(_PUSHES, n_rows))]
        squares = np.abs(away) ** 2
        push = (away / ((0.05 + squares) * (1 + squares))).mean(axis=0)
        # Weak pushes at first let the rows of a group find each other.
        places += min(1, 3 * left) * (pull + (1 if left > 0.75 else 4) * push)
    return places
