"""Which samples a map shows, and where. The clusters play no part in where."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, issparse

from deapclust._base.arrays import Data, Floats, Ints, Labels, Matrix
from deapclust._base.progress import reported
from deapclust._base.threads import reproducibly
from deapclust.api.result import ConsensusResult
from deapclust.geometry.feature_space import FeatureSpace
from deapclust.geometry.neighbours import NeighbourGraph
from deapclust.reports.shown import even_rows, vote_features
from deapclust.tables.table import Table

_ROWS = 3000
# Enough for a small cluster's rows to be each other's neighbours.
_LEAST_ROWS = 20
# Votes take few values. Without noise, a cluster would fall apart into a patch for each.
_VOTE_NOISE = 0.08
_NEIGHBOURS = 15
_MOST_DIMENSIONS = 30
_STEPS = 300
# At each step, a row is pushed away from this many random others.
_PUSHES = 12


@dataclass(frozen=True, eq=False)
class Map:
    """Points for some rows. `axes` names the user's columns, if the points are those."""

    rows: Ints
    points: Floats
    axes: tuple[str, ...] | None = None
    is_layout: bool = False


def make_map(
    result: ConsensusResult, partitions: Sequence[Labels], features: Table | None, X: Data
) -> Map:
    """Every cluster of every partition is on it."""
    rng = np.random.default_rng(0)
    order = rng.permutation(len(result.labels))
    picked = [even_rows(result.labels, order, _ROWS, 1)]
    for labels in partitions:
        least = int(np.clip(_ROWS // (labels.max() + 1), 1, _LEAST_ROWS))
        ranks = pd.Series(labels[order]).groupby(labels[order]).cumcount().to_numpy()
        picked.append(order[(ranks < least) & (labels[order] >= 0)])
    rows = rng.permutation(np.unique(np.concatenate(picked)))  # no cluster always lies on top

    if features is not None and (plain := _plain_map(features, rows, rng)):
        return plain
    if X is None:
        votes = vote_features(result, rows)
        return Map(rows, lay_out(votes + rng.normal(0, _VOTE_NOISE, votes.shape), rng), None, True)
    points = csr_array(X)[rows].astype(float) if issparse(X) else np.asarray(X)[rows].astype(float)
    is_flat = points.shape[1] == 2 and not issparse(points)
    if is_flat and len(np.unique(points, axis=0)) > len(rows) / 2:  # or they would hide each other
        return Map(rows, points)
    return Map(rows, lay_out(points, rng), is_layout=True)


def _plain_map(features: Table, rows: Ints, rng: np.random.Generator) -> Map | None:
    """One or two columns of numbers, as they are."""
    if issparse(features.data) or features.kinds not in (["number"], ["number", "number"]):
        return None
    points = features.data.iloc[rows].to_numpy(float)
    if np.isnan(points).any():
        return None
    if points.shape[1] == 1:
        points = np.column_stack([points, rng.random(len(rows))])
    return Map(rows, points, tuple(map(str, features.feature_names)))


def lay_out(features: Matrix, rng: np.random.Generator) -> Floats:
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
        graph = NeighbourGraph(points)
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
    for left in reported("The map", np.linspace(1, 0, _STEPS, endpoint=False).tolist(), _STEPS):
        towards = places[weights.indices] - places[heads]
        pull = np.add.reduceat(towards * (strengths / (1 + np.abs(towards) ** 2)), starts)
        away = places - places[rng.integers(n_rows, size=(_PUSHES, n_rows))]
        squares = np.abs(away) ** 2
        push = (away / ((0.05 + squares) * (1 + squares))).mean(axis=0)
        # Weak pushes at first let the rows of a group find each other.
        places += min(1, 3 * left) * (pull + (1 if left > 0.75 else 4) * push)
    return places
