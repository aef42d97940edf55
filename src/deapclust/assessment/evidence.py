"""The ensembles on which k is judged: the data's own, and structureless ones to compare with."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.stats import pearson3

from deapclust._base.arrays import Floats
from deapclust._base.threads import reproducibly
from deapclust.custom_operators.kmeans.lloyd import assign, converge, spread_out
from deapclust.generation.feature_space import count_distinct_rows
from deapclust.partitions import Ensemble

SCAN_ROWS = 2000
SCAN_MEMBERS = 40
N_NULLS = 4
MOST_USUAL_KS = 40
MOST_GRID_VALUES = 12
LLOYD_STEPS = 15


@dataclass(frozen=True)
class Evidence:
    """What k is judged on.

    Attributes
    ----------
    usual_ks
        The range that `auto` starts with.
    most_k
        The largest k that the data allow.
    ensembles
        For some values of k, the data's ensemble and then its null references.
    is_clear
        Whether there are clusters, given the data's residual entropy over the nulls'.
    failure
        What to say if there are none.
    n_names
        How many shared names the rows go by, if the base partitions share any.
    """

    usual_ks: range
    most_k: int
    ensembles: Callable[[list[int]], list[Ensemble]]
    is_clear: Callable[[float], bool]
    failure: str
    n_names: int | None = None


def from_labels(ensemble: Ensemble) -> Evidence:
    """The null has each column shuffled. Its agreement is known exactly, so none is drawn."""
    counts = np.diff(ensemble.offsets)[ensemble.reliability.gate > 0]
    low, high = (int(count) for count in np.quantile(counts, [0.1, 0.9], method="nearest"))
    low = min(low, len(ensemble))
    names = ensemble.likeliest_names
    n_names = None if names is None else len(np.unique(names))
    if n_names:
        low = high = n_names
    return Evidence(
        range(max(2, low - 1), min(high, low + MOST_USUAL_KS) + 2),
        ensemble.n_distinct_rows,
        lambda _: [ensemble],
        lambda _: not ensemble.reliability.only_chance,
        "the base partitions agree no more than shuffled ones would",
        n_names,
    )


def from_features(space: Floats, rng: np.random.Generator) -> Evidence:
    """The nulls have the data's covariance and one mode; by turns its shape, or a uniform one.

    A uniform box is the unimodal shape that looks most like clusters.
    """
    if len(space) > SCAN_ROWS:
        space = space[rng.choice(len(space), SCAN_ROWS, replace=False)]
    with reproducibly():
        variances, directions = np.linalg.eigh(np.atleast_2d(np.cov(space.T, bias=True)))
        spreads, nulls = np.sqrt(np.maximum(variances, 0)), []
        for _ in range(N_NULLS // 2):
            nulls.append(rng.uniform(-(3**0.5), 3**0.5, space.shape) * spreads)
            nulls.append(_shaped_like(space, rng.normal(size=space.shape) * spreads @ directions.T))
    most_k = min(count_distinct_rows(space, len(space)), len(space) - 1)

    def ensembles(ks: list[int]) -> list[Ensemble]:
        finest = min(2 * ks[-1], max(ks[-1], len(space) // 4), most_k)
        # A member coarser than k must merge true clusters, and would count against that k.
        sizes = np.linspace(min(ks[-1], finest), finest, SCAN_MEMBERS).round().astype(int)
        return [_kmeans_ensemble(points, sizes, rng) for points in (space, *nulls)]

    # By chance alone, that ratio strays further from 1 on fewer rows.
    threshold = 0.9 * np.exp(-5 / np.sqrt(len(space)))
    return Evidence(
        range(2, int(np.clip(np.sqrt(len(space)), 3, 11)) + 1),
        most_k,
        ensembles,
        lambda ratio: bool(ratio < threshold),
        "data with one mode and the same covariance split as cleanly",
    )


def _shaped_like(data: Floats, gaussian: Floats) -> Floats:
    """Give each column the data's skew; or its very values, if it has only a few.

    A long tail, or a grid of ratings, splits cleanly without holding any clusters.
    """
    quantiles, columns = (np.arange(len(data)) + 0.5) / len(data), []
    for values, draws in zip(data.T, gaussian.T, strict=True):
        ordered, spread = np.sort(values), values.std()
        if len(np.unique(values)) > min(MOST_GRID_VALUES, len(values) / 5) and spread > 0:
            skew = (((values - values.mean()) / spread) ** 3).mean()
            ordered = pearson3.ppf(quantiles, skew, scale=spread)
        columns.append(ordered[draws.argsort().argsort()])
    return np.column_stack(columns)


def _kmeans_ensemble(points: Floats, sizes: np.ndarray, rng: np.random.Generator) -> Ensemble:
    """k-means on 80% of the rows, for each size."""
    points, columns = points / (np.abs(points).max() or 1), []
    for size in map(int, sizes):
        part = points[rng.permutation(len(points))[: max(size, round(0.8 * len(points)))]]
        weights, far = np.ones(len(part)), np.full(len(part), 4.0 * points.shape[1])
        centroids = part[spread_out(np.ascontiguousarray(part.T), weights, far, rng.random(size))]
        converge(part, weights, centroids, LLOYD_STEPS, False)
        columns.append(assign(points, centroids)[0])
    return Ensemble(np.column_stack(columns), keep_trivial=True, use_names=False)
