"""Operators for k-means. They act on an individual's centroids, and leave labels in its genes."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from deapclust._base.arrays import Floats, Ints, Labels, sum_by
from deapclust.custom_operators import documented
from deapclust.custom_operators.repair import fill_small_clusters
from deapclust.geometry.kmeans import spread_out
from deapclust.geometry.lloyd import assign, converge
from deapclust.objectives.kmeans import KMeansObjective
from deapclust.partitions import Individual
from deapclust.partitions.sequences import for_any_class

MAX_STEPS = 10_000  # only rounding could make Lloyd's algorithm go on for so long
# Lloyd steps between adding centroids and removing some.
BREATH_STEPS = 8


@documented.start
def assigned_population(
    n: int, problem: KMeansObjective, rng: np.random.Generator
) -> list[Individual]:
    """MPTACO's start: each individual assigns every row to a random cluster."""
    draws = (rng.integers(problem.n_clusters, size=len(problem), dtype=np.int32) for _ in range(n))
    return [fill_small_clusters(problem.individual(genes), rng)[0] for genes in draws]


@documented.start
def forgy_population(
    n: int, problem: KMeansObjective, rng: np.random.Generator
) -> list[Individual]:
    """Forgy's start: each individual has k random rows as its centroids."""
    draws = (rng.choice(len(problem.points), problem.n_clusters, replace=False) for _ in range(n))
    return [individual_around(problem.points[rows], problem) for rows in draws]


@documented.start
def spread_population(
    n: int, problem: KMeansObjective, rng: np.random.Generator
) -> list[Individual]:
    """A start in which each individual has centroids drawn by k-means++."""
    columns = np.ascontiguousarray(problem.points.T)
    uniform = rng.random((n, problem.n_clusters, 1))
    draws = (spread_out(columns, problem.weights, own) for own in uniform)
    return [individual_around(problem.points[rows], problem) for rows in draws]


@documented.crossover
@for_any_class("first", "second")
def matching_crossover(
    first: Individual, second: Individual, problem: KMeansObjective, rng: np.random.Generator
) -> tuple[Individual, Individual]:
    """Pair the parents' centroids by least total distance; each child takes one of each pair."""
    ours, theirs = problem.centroids(first.genes), problem.centroids(second.genes)
    theirs = theirs[linear_sum_assignment(cdist(ours, theirs))[1]]
    swapped = rng.random((len(ours), 1)) < 0.5
    if (ours != theirs).any():
        _move_to(first, np.where(swapped, theirs, ours), problem)
        _move_to(second, np.where(swapped, ours, theirs), problem)
    return first, second


@documented.in_place
@for_any_class("individual")
def relocation_mutation(
    individual: Individual, problem: KMeansObjective, rng: np.random.Generator
) -> tuple[Individual]:
    """Move a random centroid to a row, drawn by its squared distance from its own centroid."""
    centroids = problem.centroids(individual.genes)
    centroids[rng.integers(len(centroids))] = _far_rows(individual, centroids, 1, problem, rng)
    return _move_to(individual, centroids, problem)


@documented.in_place
@for_any_class("individual")
def breathing_mutation(
    individual: Individual, problem: KMeansObjective, rng: np.random.Generator
) -> tuple[Individual]:
    """Add a few centroids where the error is large, let them settle, and drop the least useful."""
    k = problem.n_clusters
    depth = min(int(rng.integers(1, 2 + k // 10)), len(problem.points) - k)
    if depth == 0:
        return (individual,)
    centroids = problem.centroids(individual.genes)
    centroids = np.vstack([centroids, _far_rows(individual, centroids, depth, problem, rng)])
    _converge(centroids, problem, BREATH_STEPS, hartigan=False)

    labels, first, second = assign(problem.points, centroids)
    usefulness = sum_by(labels, problem.weights * (second - first), len(centroids))
    gaps = cdist(centroids, centroids) + np.diag(np.full(len(centroids), np.inf))
    kept = np.ones(len(centroids), np.bool_)
    # Usefulness ignores how the others would adapt, so it is only a rough guide.
    usefulness *= rng.lognormal(0, 0.3, len(usefulness))
    for _ in range(depth):
        dropped = np.flatnonzero(kept)[usefulness[kept].argmin()]
        kept[dropped] = False
        usefulness[gaps[dropped].argmin()] = np.inf  # its neighbour takes over its rows
    return _move_to(individual, centroids[kept], problem)


@documented.in_place
@for_any_class("individual")
def lloyd_steps(individual: Individual, steps: int, problem: KMeansObjective) -> tuple[Individual]:
    """Take steps of Lloyd's algorithm: compute the means, and give each row the nearest.

    Parameters
    ----------
    steps : int
        The number of steps, at least 1.
    """
    return _move_to(individual, problem.centroids(individual.genes), problem, steps - 1)


@documented.in_place
@for_any_class("individual")
def lloyd_hartigan_search(individual: Individual, problem: KMeansObjective) -> tuple[Individual]:
    """Lloyd's algorithm and then single-row moves, until neither helps.

    Examples
    --------
    >>> import deapclust as dc
    >>> from deapclust.custom_operators import lloyd_hartigan_search
    >>> X = [[0.0], [1.0], [10.0], [11.0]]
    >>> toolbox = dc.make_kmeans_toolbox(X, 2)
    >>> (improved,) = lloyd_hartigan_search(toolbox.individual([0, 1, 1, 1]), toolbox.objective)
    >>> toolbox.evaluate(improved)
    (1.0,)
    """
    centroids = problem.centroids(individual.genes)
    return _move_to(individual, centroids, problem, MAX_STEPS, hartigan=True)


def _far_rows(
    individual: Individual,
    centroids: Floats,
    n: int,
    problem: KMeansObjective,
    rng: np.random.Generator,
) -> Floats:
    return problem.points[draw_by(problem.errors(individual.genes, centroids), n, rng)]


def draw_by(odds: Floats, n: int, rng: np.random.Generator) -> Ints:
    """Places in `odds`, drawn in proportion to them. If all are 0, the first."""
    ends = np.cumsum(odds)
    places: Ints = np.searchsorted(ends, rng.random(n) * ends[-1])
    return places


def individual_around(centroids: Floats, problem: KMeansObjective) -> Individual:
    """Each row goes to the nearest of `centroids`, which become the means."""
    return problem.individual(_converge(centroids, problem, 0, hartigan=False))


def _move_to(
    individual: Individual,
    centroids: Floats,
    problem: KMeansObjective,
    steps: int = 0,
    hartigan: bool = False,
) -> tuple[Individual]:
    if problem.work <= problem.meter.max_work:
        individual.genes[:] = _converge(centroids, problem, steps, hartigan)
    individual.invalidate()
    return (individual,)


def _converge(centroids: Floats, problem: KMeansObjective, steps: int, hartigan: bool) -> Labels:
    labels, n_scanned = converge(problem.points, problem.weights, centroids, steps, hartigan)
    problem.work += round(len(centroids) * n_scanned / len(labels))
    return labels
