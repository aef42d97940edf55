"""The k-means problem: the weighted sum of squares of feature rows, with no ensemble."""

from copy import copy
from functools import cached_property
from typing import Any, Self

import numpy as np

from deapclust._base.arrays import Floats, Ints, Labels, sum_by
from deapclust._base.compiling import kernel
from deapclust._base.errors import InputError, check_distinct_rows, whole_number
from deapclust._base.limits import check_cluster_pairs
from deapclust._base.meter import Meter, Metered
from deapclust.geometry.centroids import (
    means,
    row_errors,
    sums_of_squares,
)
from deapclust.partitions.individual import FitnessMin, Individual, spread
from deapclust.partitions.sequences import fitted_genes


class KMeansObjective(Metered):
    """Finite features, ready to search.

    Equal rows become one weighted point, and the points are put in an order of their own, so
    neither the rows' order nor repeating a row in place of weighting it changes a result.

    `points` are centred, and divided by `unit`, so that neither offset nor units cost digits.
    `row_of` is each input row's point, or -1 if its weight is 0. A pass over all distances counts
    as k of `work`.
    """

    def __init__(self, X: Floats, n_clusters: int, sample_weight: Floats | None = None) -> None:
        self.n_clusters = whole_number("n_clusters", n_clusters, 1)
        X = np.ascontiguousarray(X, np.float64) + 0.0  # a copy, with no -0.0
        weights = np.ones(len(X)) if sample_weight is None else sample_weight
        kept = np.flatnonzero(weights > 0)
        order = kept[np.argsort(_digests(X.view(np.uint64))[kept])]
        X = X.take(order, axis=0)
        is_new = np.ones(len(X), np.bool_)
        is_new[1:] = (X[1:] != X[:-1]).any(axis=1)
        check_distinct_rows(n_clusters, int(is_new.sum()), len(X))
        check_cluster_pairs(self.n_clusters)
        self.row_of = np.full(len(weights), -1, np.int32)
        self.row_of[order] = np.cumsum(is_new) - 1
        self.weights = sum_by(self.row_of[order], weights[order])
        self.points: Floats = X if is_new.all() else X[is_new]
        self.origin: Floats = self.points.mean(axis=0)
        self.points -= self.origin
        extent = max(self.points.max(), -self.points.min())
        if not extent < 1e150:
            raise InputError(f"features as large as {extent:.3g} have no finite sum of squares")
        self.unit = float(2.0 ** np.frexp(extent)[1])  # a power of two divides exactly
        self.points /= self.unit
        self._row_weights = weights[kept]
        self.meter = Meter()

    def __len__(self) -> int:
        return len(self.points)

    def in_input_order(self) -> Self:
        """The same problem, with each point where its first row is."""
        points, first_rows = np.unique(self.row_of, return_index=True)
        order = np.argsort(first_rows[points >= 0])
        twin = copy(self)
        twin.points, twin.weights = self.points[order], self.weights[order]
        twin.row_of = spread(np.argsort(order).astype(np.int32), self.row_of)
        return twin

    def sample(self, rows: Ints, weights: Floats) -> Self:
        """The problem of only these points, with these weights and a meter of its own."""
        twin = copy(self)
        twin.points, twin.meter = self.points[rows], Meter()
        twin.weights = twin._row_weights = weights
        twin.row_of = np.arange(len(rows), dtype=np.int32)
        return twin

    def uncollapsed(self) -> "KMeansObjective":
        """The same problem with a point for each row that has weight, and the same meter."""
        return self._uncollapsed

    @cached_property
    def _uncollapsed(self) -> "KMeansObjective":
        twin, kept = copy(self), self.row_of >= 0
        twin.points, twin.weights = self.points[self.row_of[kept]], self._row_weights
        twin.row_of = np.where(kept, np.cumsum(kept) - 1, -1).astype(np.int32)
        return twin

    def new_fitness(self) -> FitnessMin:
        return FitnessMin()

    def individual(self, genes: Any) -> Individual:
        """From genes, or from one label for each input row. Equal rows take the last one's."""
        individual = Individual(genes, self.n_clusters, FitnessMin(), self.row_of)
        if len(individual) == len(self.row_of) != len(self):
            labels, kept = individual.genes, self.row_of >= 0
            individual.genes = np.empty(len(self), np.int32)
            individual.genes[self.row_of[kept]] = labels[kept]
        return individual

    def evaluate(self, individual: Individual) -> tuple[float]:
        """The sum of squares, in the features' own units."""
        self.work += 1
        problem, genes = fitted_genes(individual, self)
        return (float(problem.sums_of_squares(genes[None])[0][0]),)

    def centroids(self, genes: Labels) -> Floats:
        centroids: Floats = self.means(genes[None])[0][0]
        return centroids

    def errors(self, genes: Labels, centroids: Floats) -> Floats:
        """Each point's weighted squared distance from its centroid."""
        return row_errors(self.points, self.weights, genes, centroids)

    def means(self, colony: Labels) -> tuple[Floats, Floats]:
        """For each row of `colony`, which holds genes: the centroids, and the clusters' weights."""
        return means(self.points, self.weights, colony, self.n_clusters)

    def sums_of_squares(self, colony: Labels) -> tuple[Floats, Floats]:
        """For each row of `colony`: its sum of squares, and its lightest cluster's weight."""
        centroids, masses = self.means(colony)
        totals = sums_of_squares(self.points, self.weights, colony, centroids)
        return totals * self.unit**2, masses.min(axis=1)


@kernel
def _digests(bits: np.ndarray) -> Ints:
    digests = np.empty(len(bits), np.int64)
    for row in range(len(bits)):
        digest = np.uint64(0)
        for word in bits[row]:
            digest ^= word
            for _ in range(2):  # round numbers differ only in their top bits
                digest = (digest ^ (digest >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
            digest += np.uint64(1)
        digests[row] = digest
    return digests
