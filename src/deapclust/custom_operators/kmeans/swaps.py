"""The swap search: move one centroid at a time, and keep the moves that help."""

import numpy as np
from scipy.spatial import KDTree

from deapclust._base.arrays import Floats, Ints, Labels
from deapclust.custom_operators.kmeans.centroids import draw_by
from deapclust.custom_operators.kmeans.regions import Clusters, Swaps, empty_region, try_swaps
from deapclust.custom_operators.repair import fill_small_clusters
from deapclust.objectives.kmeans import KMeansObjective
from deapclust.partitions import Individual
from deapclust.partitions.sequences import for_any_class

# A round tries a swap for each cluster, and this many more.
EXTRA_SWAPS = 10
# The clusters at each end of a swap that may adapt to it.
N_NEARBY = 8
# This share of swaps takes the centroid from among the few next to its new place.
LOCAL_SHARE, N_NEIGHBOURS = 0.5, 5
# A new place is at least this far along the way from a centroid to one of its rows.
LEAST_REACH = 0.2
# A region has settled when a pass gains less than this share of a cluster's mean error.
TOLERANCE = 1e-3


@for_any_class("individual")
def swap_search(
    individual: Individual, problem: KMeansObjective, rng: np.random.Generator
) -> tuple[Individual]:
    """Try a round of swaps, and keep those that lower the sum of squares.

    A swap moves a centroid to where the error is large. Only the clusters near its old and its
    new place adapt, so a round costs about the same for any k.

    Parameters
    ----------
    individual : Individual
        Changed in place.
    problem : KMeansObjective
        The `objective` of a toolbox from `make_kmeans_toolbox`.
    rng : numpy.random.Generator
        The source of randomness, such as `toolbox.rng`.

    Returns
    -------
    tuple of Individual
        The same individual, without a fitness if it changed.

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
    k, genes = problem.n_clusters, individual.genes
    if k == 1:
        return (individual,)
    fill_small_clusters(individual, rng)
    (centroids,), (masses,) = problem.means(genes[None])
    errors = problem.errors(genes, centroids)
    kept = Clusters(centroids, masses, np.bincount(genes, minlength=k))
    n_distances = try_swaps(
        problem.points,
        problem.weights,
        genes,
        kept,
        Clusters(centroids.copy(), masses.copy(), kept.sizes.copy()),
        empty_region(len(problem), centroids.shape[1], k),
        _draw_swaps(problem.points, genes, errors, kept, rng),
        TOLERANCE * errors.sum() / k,
        float(problem.meter.max_work - problem.work) * len(problem),
    )
    problem.work += round(n_distances / len(problem))
    individual.invalidate()
    return (individual,)


def _draw_swaps(
    points: Floats, genes: Labels, errors: Floats, clusters: Clusters, rng: np.random.Generator
) -> Swaps:
    centroids, k = clusters.centroids, len(clusters.centroids)
    n_swaps = k + EXTRA_SWAPS
    gaps, nearest = KDTree(centroids).query(centroids, min(k, N_NEARBY))

    rows = draw_by(errors, n_swaps, rng)
    hosts = genes[rows]
    reach = rng.uniform(LEAST_REACH, 1, (n_swaps, 1))
    places = centroids[hosts] + reach * (points[rows] - centroids[hosts])

    costs = _merging_costs(clusters.masses, gaps, nearest)
    least_missed = draw_by((costs.min() / costs) ** 2, n_swaps, rng)
    neighbours = nearest[hosts, 1 + rng.integers(min(k - 1, N_NEIGHBOURS), size=n_swaps)]
    movers = np.where(rng.random(n_swaps) < LOCAL_SHARE, neighbours, least_missed)
    return Swaps(movers, places, np.column_stack([movers, nearest[movers], nearest[hosts]]))


def _merging_costs(masses: Floats, gaps: Floats, nearest: Ints) -> Floats:
    """For each cluster, the least that merging it with one of the `nearest` would add. Never 0."""
    own, others = masses[:, None], masses[nearest[:, 1:]]
    costs: Floats = (gaps[:, 1:] ** 2 * own * (others / (own + others))).min(axis=1)
    return costs + np.finfo(float).tiny
