"""A view's rows, with what the base algorithms share whatever k is."""

from copy import copy

import numpy as np
from scipy.sparse import issparse

from deapclust._base.arrays import Floats, Ints, Mask, Matrix
from deapclust._base.errors import InputError
from deapclust._base.randomness import draw_seed
from deapclust._base.threads import reproducibly
from deapclust.generation.settings import SETTINGS
from deapclust.geometry.feature_space import FeatureSpace
from deapclust.geometry.lloyd import assign
from deapclust.geometry.neighbours import NeighbourGraph
from deapclust.tables.profile import profile_numbers, spread_of_rows

LARGEST_VALUE = 1e100


class Rows:
    """Finite features, dense or sparse, that are ready for any recipe.

    Attributes
    ----------
    features
        As they were given. A user's own clusterers get these.
    space, points
        The named clusterers' dimensions, and the rows in them.
    profile
        Of the points, so that steps are in their units.
    usable
        The rows that are not `empty`. The others get no vote.
    outlying
        In a long table, neighbourhoods far from the rest. Samples add them, lest they miss a group.
    """

    def __init__(
        self,
        features: Matrix,
        rng: np.random.Generator,
        empty: Mask | None = None,
    ) -> None:
        if max(features.max(), -features.min()) > LARGEST_VALUE:
            raise InputError("the features are too large to square; use the scale 'minmax'")
        self.features, self.space = features, FeatureSpace(features, rng)
        self.points = self.space.transform(features)
        self.profile = profile_numbers(self.points)
        self.usable = np.arange(len(self.points)) if empty is None else np.flatnonzero(~empty)
        self._seed = draw_seed(rng)
        is_long = len(self.usable) > SETTINGS.fit_rows
        self.outlying = _outlying(self.points, self.usable, rng) if is_long else np.arange(0)
        self._graphs: dict[int, list[NeighbourGraph]] = {}

    def __len__(self) -> int:
        return len(self.points)

    @property
    def dense_features(self) -> Floats:
        """What the objectives that read features get."""
        dense: Floats = self.points if issparse(self.features) else self.features
        return dense

    def subset(self, rows: Ints) -> "Rows":
        """Some usable rows, with graphs of their own."""
        part = copy(self)
        part.features, part.points = self.features[rows], self.points[rows]
        part.usable, part.outlying, part._graphs = np.arange(len(rows)), np.arange(0), {}
        return part

    def realigned(self) -> "Rows":
        """A subset of wide data on its own principal components, as if it were all."""
        part = copy(self)
        if self.space.is_wide:
            centred = self.points - self.points.mean(axis=0)
            axes = np.linalg.eigh(centred.T @ centred)[1][:, ::-1]
            part.points = centred @ axes[:, : max(len(self) - 1, 1)]
        return part

    def originals(self) -> Ints:
        """For each row, the first that it is a copy of. In discrete data, equal rows are chance."""
        if self.profile.is_discrete.all():
            return np.arange(len(self))
        _, firsts, which = np.unique(self.points, return_index=True, return_inverse=True, axis=0)
        return np.asarray(firsts[which.ravel()])

    def sample(self, rows: Ints, size: int, rng: np.random.Generator, step: int = 1) -> Ints:
        """The rows; or if they are over `size`, that many and the outlying ones at this step."""
        if len(rows) <= size:
            return rows
        return np.concatenate([rng.choice(rows, size, replace=False), self.outlying[::step]])

    def graphs(self, k: int) -> list[NeighbourGraph]:
        """The neighbour graph by distance and, for wide data, that by angle.

        A long table's is built on a sample, so the cost is linear in the rows.
        """
        size = min(max(SETTINGS.graph_rows, SETTINGS.rows_per_cluster * k), len(self.usable))
        if size not in self._graphs:
            rows = self.sample(self.usable, size, np.random.default_rng(self._seed))
            # Copies of a row would be each other's only neighbours.
            points = np.unique(self.points[rows], axis=0)
            with reproducibly():
                self._graphs[size] = [NeighbourGraph(points)]
                if self.space.is_wide:
                    # Correlated columns say one thing many times, so a leading axis counts less.
                    spreads = points.std(axis=0) + 1e-3 * (points.std() or 1)
                    self._graphs[size].append(NeighbourGraph(points, spreads**-SETTINGS.evening))
        return self._graphs[size]


def most_fit_rows(n_clusters: int) -> int:
    return max(SETTINGS.fit_rows, SETTINGS.rows_per_cluster * n_clusters)


def _outlying(points: Floats, usable: Ints, rng: np.random.Generator) -> Ints:
    """Farthest-first traversal (Gonzalez 1985), so that no one far group takes every place."""
    cells = assign(points, points[rng.choice(usable, 200, replace=False)])[0]
    # A sample has enough of the fuller cells. In many dimensions only means tell near from far.
    full = np.flatnonzero((sizes := np.bincount(cells)) >= sizes.mean())
    squares = assign(points, np.array([points[cells == cell].mean(0) for cell in full]))[1]
    found, size = [], SETTINGS.judging_neighbours + 1
    for _ in range(SETTINGS.outlying_places):
        to_farthest = assign(points, points[[squares.argmax()]])[1]
        won = np.flatnonzero(to_farthest <= squares)
        # Spread over the least group that counts: the very nearest would be an island in a sample.
        nearest = np.argsort(to_farthest[won], kind="stable")[: max(size, len(usable) // 1000)]
        found.append(won[spread_of_rows(nearest, size)])
        squares = np.minimum(squares, assign(points, points[found[-1]].mean(0, keepdims=True))[1])
    rows = np.concatenate(found)
    return rows[np.isin(rows, usable)]
