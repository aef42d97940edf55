"""Which samples a map shows, and where."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, issparse

from deapclust._base.arrays import Floats, Ints, Labels
from deapclust.api.result import ConsensusResult
from deapclust.reports.layout import lay_out
from deapclust.reports.sampling import even_rows
from deapclust.reports.votes import vote_features
from deapclust.tables.table import Table

_ROWS = 3000
# Enough for a small cluster's rows to be each other's neighbours.
_LEAST_ROWS = 20
# Votes take few values. Without noise, a cluster would fall apart into a patch for each.
_VOTE_NOISE = 0.08


@dataclass(frozen=True, eq=False)
class Map:
    """Points for some rows. `axes` names the user's columns, if the points are those."""

    rows: Ints
    points: Floats
    axes: tuple[str, ...] | None = None
    is_layout: bool = False


def make_map(
    result: ConsensusResult, partitions: Sequence[Labels], features: Table | None, X: Any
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
