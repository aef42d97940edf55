"""A quick k-means, for base partitions and their starts."""

from typing import NamedTuple

import numpy as np

from deapclust._base.arrays import Floats, Ints, Labels
from deapclust._base.compiling import inner_kernel, kernel
from deapclust.geometry.centroids import squares_to_each
from deapclust.geometry.lloyd import converge

MOST_STEPS, ROUGH_STEPS = 30, 2


class KMeansFit(NamedTuple):
    sse: float
    labels: Labels
    centres: Floats


def quick_kmeans(
    X: Floats, k: int, rng: np.random.Generator, n_starts: int = 1, rough: bool = False
) -> KMeansFit:
    """The best of some runs from greedy k-means++. No cluster is empty.

    A `rough` one, to sum up many rows, takes plain seeds and a few steps.
    """
    unit = float(np.abs(X).max()) or 1.0  # `converge` expects values of about 1
    points, k = np.ascontiguousarray(X / unit), min(k, len(X))
    columns, weights, fits = np.ascontiguousarray(points.T), np.ones(len(X)), []
    n_trials, n_steps = (1, ROUGH_STEPS) if rough else (2 + int(np.log(k)), MOST_STEPS)
    for _ in range(n_starts):
        centres = points[spread_out(columns, weights, rng.random((k, n_trials)))]
        labels, _ = converge(points, weights, centres, n_steps, True)
        sse = float(((points - centres[labels]) ** 2).sum())
        fits.append(KMeansFit(sse * unit**2, labels, centres * unit))
    return min(fits, key=lambda fit: fit.sse)


@inner_kernel
def _first_above(totals: Floats, value: float) -> int:
    """Or else the last. `np.searchsorted` takes half a second to compile."""
    low, high = 0, len(totals) - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if totals[middle] > value else (middle + 1, high)
    return low


@kernel
def spread_out(columns: Floats, weights: Floats, uniform: Floats) -> Ints:
    """k-means++. For each row of `uniform`, each number draws a point, and the best of them stays.

    `columns` is the points transposed. They lie within -1..1, which bounds their distances.
    """
    n_rows = columns.shape[1]
    seeds, squares = np.zeros(len(uniform), np.int64), np.full(n_rows, 4.0 * len(columns))
    trial, kept, totals = np.empty(n_rows), np.empty(n_rows), np.empty(n_rows)
    for seed in range(len(uniform)):
        total, least = 0.0, np.inf
        for row in range(n_rows):
            total += weights[row] * squares[row]
            totals[row] = total
        for draw in uniform[seed, : 1 if seed == 0 else uniform.shape[1]]:
            drawn = _first_above(totals, draw * totals[-1])
            squares_to_each(columns.T, drawn, columns, trial)
            total = 0.0
            for row in range(n_rows):
                trial[row] = min(trial[row], squares[row])
                total += weights[row] * trial[row]
            if total < least:
                least, seeds[seed], kept, trial = total, drawn, trial, kept
        squares, kept = kept, squares
    return seeds
