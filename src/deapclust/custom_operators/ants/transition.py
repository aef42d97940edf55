"""MPTACO's transition: how each ant picks a cluster for each row.

Every ant draws from a stream of its own, so ants can be shared out among any number of threads.
"""

from typing import NamedTuple

import numpy as np

from deapclust._base.arrays import Floats, Ints, Labels
from deapclust._base.compiling import inner_kernel, kernel


class Rule(NamedTuple):
    """How an ant chooses a cluster. A choice is worth pheromone x attraction^beta.

    An ant that neither takes the best nor draws plainly first keeps each choice with the chance in
    the negative table, and then draws by worth.

    Parameters
    ----------
    beta : float
        The power of the attraction.
    greedy : float
        The chance that an ant takes the best choice.
    plain : float
        The chance that it draws by worth among all choices.
    """

    beta: float
    greedy: float
    plain: float


@inner_kernel
def _uniform(seed: int, count: int) -> float:
    """The count-th number of a SplitMix64 stream."""
    bits = np.uint64(seed) + np.uint64(count) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float(np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(11))) * 2.0**-53


@inner_kernel
def _raise(values: Floats, power: float, results: Floats) -> None:
    """Overwrites `values`. A whole power goes by squaring, which is vectorised."""
    remaining = int(power)
    if remaining != power:
        for place in range(len(values)):
            results[place] = values[place] ** power
        return
    for place in range(len(values)):
        results[place] = 1.0
    while remaining:
        odd = remaining & 1
        for place in range(len(values)):
            results[place] *= values[place] if odd else 1.0
            values[place] *= values[place]
        remaining >>= 1


@kernel
def by_attraction(
    attraction: Floats,
    start: int,
    positive: Floats,
    negative: Floats,
    rule: Rule,
    seed: int,
    genes: Labels,
) -> None:
    """Choose for the rows from `start`. `attraction` is (clusters, rows), each row's best at 1.

    It is overwritten. Loops run along the rows, where they are long enough to be vectorised.
    """
    n_clusters, n_rows = attraction.shape
    worth, strategy = np.empty((n_clusters, n_rows)), np.empty(n_rows)
    best, total = np.zeros(n_rows), np.zeros(n_rows)
    favourite, drawn = np.zeros(n_rows, np.int64), np.zeros(n_rows, np.int64)
    stride = len(genes)
    for row in range(n_rows):
        strategy[row] = _uniform(seed, start + row)
    for cluster in range(n_clusters):
        values = worth[cluster]
        _raise(attraction[cluster], rule.beta, values)
        trail, keep = positive[cluster, start:], negative[cluster, start:]
        for row in range(n_rows):
            value = values[row] * trail[row]
            favourite[row] = cluster if value > best[row] else favourite[row]
            best[row] = max(best[row], value)
            kept = _uniform(seed, (cluster + 2) * stride + start + row) < keep[row]
            total[row] += value if kept | (strategy[row] < rule.greedy + rule.plain) else 0.0
            values[row] = total[row]
    for row in range(n_rows):
        best[row] = _uniform(seed, stride + start + row) * total[row]
    for cluster in range(n_clusters - 1):
        for row in range(n_rows):
            drawn[row] += worth[cluster, row] <= best[row]
    for row in range(n_rows):
        takes_best = strategy[row] < rule.greedy or total[row] == 0
        genes[start + row] = favourite[row] if takes_best else drawn[row]


@kernel
def by_distance(
    columns: Floats,
    centroids: Floats,
    positive: Floats,
    negative: Floats,
    rule: Rule,
    seeds: Ints,
    colony: Labels,
) -> None:
    """Each ant's transition, attracted by 1 / the distance to its own centroids.

    `columns` is the points transposed. Rows go in blocks that fit the CPU's cache.
    """
    n_features, n_rows = columns.shape
    n_clusters = centroids.shape[1]
    for start in range(0, n_rows, 256):
        size = min(256, n_rows - start)
        squares, least = np.empty((n_clusters, size)), np.empty(size)
        for ant in range(len(colony)):
            least[:] = np.inf
            for cluster in range(n_clusters):
                line = squares[cluster]
                line[:] = 1e-200  # so that a row on a centroid divides by no zero
                for feature in range(n_features):
                    centre, values = centroids[ant, cluster, feature], columns[feature, start:]
                    for row in range(size):
                        line[row] += (values[row] - centre) ** 2
                for row in range(size):
                    least[row] = min(least[row], line[row])
            # Relative to the nearest, or a power of it would overflow.
            for cluster in range(n_clusters):
                for row in range(size):
                    squares[cluster, row] = np.sqrt(least[row] / squares[cluster, row])
            by_attraction(squares, start, positive, negative, rule, seeds[ant], colony[ant])
