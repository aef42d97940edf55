"""The swap search: move one centroid at a time, and keep the moves that help."""

import numpy as np
from scipy.spatial import KDTree

from deapclust._base.arrays import Floats, Labels, sum_by
from deapclust.custom_operators import documented
from deapclust.custom_operators.kmeans.centroids import draw_by
from deapclust.custom_operators.kmeans.regions import Clusters, Swaps, empty_region, try_swaps
from deapclust.custom_operators.repair import fill_small_clusters
from deapclust.objectives.kmeans import KMeansObjective
from deapclust.partitions import Individual
from deapclust.partitions.sequences import for_any_class

# A round tries a swap for each cluster, and this many more.
EXTRA_SWAPS = 10
# The clusters at each end of a swap that may adapt to it.
N_NEARBY = 12
# This share of swaps takes the centroid from among the few next to its new place.
LOCAL_SHARE, N_NEIGHBOURS = 0.35, 5
# A new place is at least this far along the way from a centroid to one of its rows.
LEAST_REACH = 0.2
# A region has settled when a pass gains less than this share of a cluster's mean error.
TOLERANCE = 1e-3
# Clusters lie far apart if the cheapest merge costs this many times the largest cluster's error.
# Evenly spread rows give at most 6.
FAR_APART = 8


@documented.in_place
@for_any_class("individual")
def swap_search(
    individual: Individual, problem: KMeansObjective, rng: np.random.Generator
) -> tuple[Individual]:
    """Try a round of swaps, and keep those that lower the sum of squares.

    A swap moves a centroid to where the error is large. Only the clusters near its old and its
    new place adapt, so a round costs about the same for any k.

    Examples
    --------
    >>> import deapclust as dc
    >>> from deapclust.custom_operators import swap_search
    >>> X = [[0.0], [1.0], [10.0], [11.0], [20.0], [21.0]]
    >>> toolbox = dc.make_kmeans_toolbox(X, 3)
    >>> stuck = toolbox.individual([0, 1, 2, 2, 2, 2])
    >>> (improved,) = swap_search(stuck, toolbox.objective, toolbox.rng)
    >>> round(toolbox.evaluate(improved)[0], 9)
    1.5
    """
    fill_small_clusters(individual, rng)
    survey = Survey(individual.genes, problem)
    if survey.lie_far_apart:
        return (individual,)
    before, kept = individual.genes.copy(), survey.clusters
    n_distances = try_swaps(
        problem.points,
        problem.weights,
        individual.genes,
        kept,
        Clusters(kept.centroids.copy(), kept.masses.copy(), kept.sizes.copy()),
        empty_region(problem.points, problem.weights, problem.n_clusters),
        _draw_swaps(problem.points, individual.genes, survey, rng),
        TOLERANCE * survey.errors.sum() / problem.n_clusters,
        float(problem.meter.max_work - problem.work) * len(problem),
    )
    problem.work += round(n_distances / len(problem))
    if (individual.genes != before).any():
        individual.invalidate()
    return (individual,)


class Survey:
    """Where a partition with no empty cluster could use a centroid, and where spare one."""

    def __init__(self, genes: Labels, problem: KMeansObjective) -> None:
        (centroids,), (masses,) = problem.means(genes[None])
        self.clusters = Clusters(centroids, masses, np.bincount(genes))
        self.errors = problem.errors(genes, centroids)
        ranks = np.arange(1, min(len(masses), N_NEARBY) + 1)
        # For each cluster, itself and the next few.
        gaps, self.nearest = KDTree(centroids).query(centroids, ranks)
        costs = gaps**2 / (1 / masses[:, None] + 1 / masses[self.nearest])
        # The least that merging it with one of those would add. Never 0.
        self.merging_costs = costs[:, 1:].min(axis=1, initial=np.inf) + np.finfo(float).tiny
        largest_error = sum_by(genes, self.errors).max()
        # Any merge then costs far more than any split could gain, so no swap can help.
        self.lie_far_apart = bool(self.merging_costs.min() > FAR_APART * largest_error)


def _draw_swaps(points: Floats, genes: Labels, survey: Survey, rng: np.random.Generator) -> Swaps:
    centroids, nearest, costs = survey.clusters.centroids, survey.nearest, survey.merging_costs
    k = len(centroids)
    n_swaps = k + EXTRA_SWAPS

    rows = draw_by(survey.errors, n_swaps, rng)
    hosts = genes[rows]
    reach = rng.uniform(LEAST_REACH, 1, (n_swaps, 1))
    places = centroids[hosts] + reach * (points[rows] - centroids[hosts])

    least_missed = draw_by((costs.min() / costs) ** 2, n_swaps, rng)
    neighbours = nearest[hosts, 1 + rng.integers(min(k - 1, N_NEIGHBOURS), size=n_swaps)]
    movers = np.where(rng.random(n_swaps) < LOCAL_SHARE, neighbours, least_missed)
    return Swaps(movers, places, np.column_stack([movers, nearest[movers], nearest[hosts]]))
