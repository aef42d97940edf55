"""Comparing each cluster with the other rows in one column of numbers, by ranks."""

import numpy as np

from deapclust._base.arrays import Floats, Ints, Labels
from deapclust._base.compiling import kernel

# The rows of what `compare` returns. It has a column for each cluster.
N_FIGURES = 10
KNOWN, EFFECT, SHIFT, INSIDE, OUTSIDE, IS_MEAN, MEAN, OTHERS_MEAN, LEAST, IS_FLAG = range(N_FIGURES)


def compare(values: Floats, clusters: Labels, counts: Ints, n_clusters: int) -> Floats | None:
    """Each cluster against the rest; None if the column is constant.

    Each value stands for `counts` rows, so a sparse column's zeros take one entry a cluster.
    """
    known = np.flatnonzero((counts > 0) & ~np.isnan(values))
    order = known[np.argsort(values[known])]
    if not len(order) or values[order[0]] == values[order[-1]]:
        return None
    figures = np.zeros((N_FIGURES, n_clusters))
    _compare_sorted(values[order], clusters[order], counts[order], figures)
    return figures


@kernel
def _compare_sorted(values: Floats, clusters: Labels, counts: Ints, figures: Floats) -> None:
    k = figures.shape[1]
    sizes, wins, sums = np.zeros(k), np.zeros(k), np.zeros(k)
    for at in range(len(values)):
        sizes[clusters[at]] += counts[at]
        sums[clusters[at]] += counts[at] * values[at]
    n, total = sizes.sum(), sums.sum()  # so that other rows of zeros have a mean of exactly 0

    # A row's wins less its losses against all rows. Those within its cluster cancel out.
    start, below, n_distinct = 0, 0.0, 0
    while start < len(values):
        end, tied = start, 0.0
        while end < len(values) and values[end] == values[start]:
            tied += counts[end]
            end += 1
        for at in range(start, end):
            wins[clusters[at]] += counts[at] * (2 * below + tied - n)
        start, below, n_distinct = end, below + tied, n_distinct + 1

    deviation = 0.0
    for at in range(len(values)):
        deviation += counts[at] * abs(values[at] - total / n) / n
    for upper in range(2):
        _add_half_medians(values, clusters, counts, sizes, n, upper, figures)
    figures[LEAST] = values[0]
    figures[IS_FLAG] = n_distinct == 2 and values[0] == 0 and values[-1] == 1
    for cluster in range(k):
        size, rest = sizes[cluster], n - sizes[cluster]
        inside = sums[cluster] / size if size else np.nan
        outside = (total - sums[cluster]) / rest if rest else np.nan
        figures[KNOWN, cluster] = size
        figures[MEAN, cluster], figures[OTHERS_MEAN, cluster] = inside, outside
        if size and rest and deviation:
            figures[EFFECT, cluster] = wins[cluster] / (size * rest)
            figures[SHIFT, cluster] = abs(inside - outside) / deviation
        medians_tie = figures[INSIDE, cluster] == figures[OUTSIDE, cluster]
        if medians_tie or n_distinct == 2 or not (size and rest):
            figures[INSIDE, cluster] = inside
            figures[OUTSIDE, cluster] = outside
            figures[IS_MEAN, cluster] = 1


@kernel
def _add_half_medians(
    values: Floats,
    clusters: Labels,
    counts: Ints,
    sizes: Floats,
    n: float,
    upper: int,
    figures: Floats,
) -> None:
    """Half the lower or the upper middle value, inside and outside each cluster, in one pass."""
    seen, skipped, ends = np.zeros(len(sizes)), np.zeros(len(sizes)), np.zeros(len(values))
    below = 0.0
    for at in range(len(values)):
        cluster = clusters[at]
        if seen[cluster] <= (sizes[cluster] - 1 + upper) // 2 < seen[cluster] + counts[at]:
            figures[INSIDE, cluster] += values[at] / 2
        if below - seen[cluster] <= (n - sizes[cluster] - 1 + upper) // 2:
            skipped[cluster] += counts[at]  # these come before the middle of the other rows
        seen[cluster] += counts[at]
        below += counts[at]
        ends[at] = below
    for cluster in range(len(sizes)):
        place = (n - sizes[cluster] - 1 + upper) // 2 + skipped[cluster]
        at = min(int(np.searchsorted(ends, place + 0.5)), len(values) - 1)
        figures[OUTSIDE, cluster] += values[at] / 2
