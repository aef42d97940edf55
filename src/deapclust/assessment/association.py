"""Whether one column goes with the clusters: a test, and an effect from 0 to 1."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from deapclust._base.arrays import Floats, Ints, Labels
from deapclust.assessment.settings import SETTINGS


class Association(NamedTuple):
    test: str
    effect: float
    p: float


def of_groups(groups: Ints, clusters: Labels, rng: np.random.Generator) -> Association:
    """Both are numbered from 0 with no gap. The effect is Cramér's V, less its value by chance."""
    n, totals, sizes = len(groups), np.bincount(groups), np.bincount(clusters)
    pairs, counts = np.unique(groups * len(sizes) + clusters, return_counts=True)
    group, cluster = np.divmod(pairs, len(sizes))
    phi_squared = (counts / totals[group] * counts / sizes[cluster]).sum() - 1
    by_chance = (len(totals) - 1) * (len(sizes) - 1) / (n - 1)
    effect = _effect(phi_squared, by_chance, min(len(totals), len(sizes)) - 1)

    by_frequency = np.argsort(np.argsort(-totals, kind="stable"))
    is_expected = totals.min() * sizes.min() >= SETTINGS.least_expected * n
    if len(totals) == len(sizes) == 2:
        return Association("Fisher", effect, stats.fisher_exact(_table(groups, clusters)).pvalue)
    if is_expected:
        freedom = (len(totals) - 1) * (len(sizes) - 1)
        return Association("chi-squared", effect, stats.chi2.sf(n * phi_squared, freedom))
    table = _table(np.minimum(by_frequency, SETTINGS.most_levels - 1)[groups], clusters)
    weights = 1 / np.outer(table.sum(axis=1), sizes)
    p = _shuffled_p(table, lambda tables: (tables**2 * weights).sum(axis=(-2, -1)), rng)
    return Association("chi-squared, shuffled", effect, p)


def of_ranks(values: Floats, clusters: Labels, rng: np.random.Generator) -> Association:
    """The effect is the correlation ratio of the ranks, less its value by chance."""
    n, sizes = len(values), np.bincount(clusters)
    _, levels, totals = np.unique(values, return_inverse=True, return_counts=True)
    ranks = (np.cumsum(totals) - totals / 2 - n / 2)[levels]
    between = (np.bincount(clusters, ranks) ** 2 / sizes).sum() / (ranks**2).sum()
    effect = _effect(between, (len(sizes) - 1) / (n - 1), 1)
    # Rows with the commonest value carry little, so a cluster must expect enough of the others.
    if sizes.min() * (n - totals.max() + 1) >= SETTINGS.least_expected * n:
        p = stats.chi2.sf((n - 1) * between, len(sizes) - 1)
        return Association("Kruskal-Wallis", effect, p)
    if len(totals) > SETTINGS.most_levels:
        levels = np.unique(np.floor(SETTINGS.most_levels * ranks / n), return_inverse=True)[1]
    scores = np.bincount(levels, ranks) / np.bincount(levels)
    table = _table(levels, clusters)
    p = _shuffled_p(table, lambda tables: ((scores @ tables) ** 2 / sizes).sum(axis=-1), rng)
    return Association("Kruskal-Wallis, shuffled", effect, p)


def _effect(observed: float, by_chance: float, most: float) -> float:
    if by_chance >= most:
        return 0.0
    return float(np.sqrt(np.clip((observed - by_chance) / (most - by_chance), 0, 1)))


def _table(levels: Ints, clusters: Labels) -> Ints:
    k = int(clusters.max()) + 1
    return np.bincount(levels * k + clusters, minlength=(levels.max() + 1) * k).reshape(-1, k)


def _shuffled_p(table: Ints, statistic: Callable[[Any], Any], rng: np.random.Generator) -> float:
    """The share of random tables with these margins whose statistic is as high."""
    if len(table) == 1:
        return 1.0
    tables = stats.random_table(table.sum(axis=1), table.sum(axis=0))
    observed = statistic(table) * (1 - 1e-12)  # a tie counts, however it is rounded
    most = np.clip(
        SETTINGS.shuffled_cells // table.size, SETTINGS.least_shuffles, SETTINGS.most_shuffles
    )
    n_extreme = n_drawn = 0
    while n_extreme < SETTINGS.enough_extreme and n_drawn < most:
        n_extreme += int(
            (statistic(tables.rvs(SETTINGS.shuffles_at_once, random_state=rng)) >= observed).sum()
        )
        n_drawn += SETTINGS.shuffles_at_once
    return (n_extreme + 1) / (n_drawn + 1)
