"""A weighted sample of an ensemble's rows that keeps rare label patterns."""

import numpy as np

from deapclust._base.arrays import Floats, Ints
from deapclust._base.compiling import kernel
from deapclust.ensembles.ensemble import Ensemble
from deapclust.ensembles.settings import SETTINGS
from deapclust.ensembles.support import row_totals


def rows_to_judge(ensemble: Ensemble) -> int:
    """The size of a sample that shows how each member groups its rows, even if it labels few."""
    return round(SETTINGS.rows_per_member / ensemble.density)


def enough_rows(ensemble: Ensemble) -> int:
    """The least size of a sample to search. What shared names mean was learnt from all rows."""
    return 0 if ensemble.shared_names else rows_to_judge(ensemble)


def sample_rows(ensemble: Ensemble, size: int, rng: np.random.Generator) -> tuple[Ints, Ensemble]:
    """Draw about `size` rows. Returns them, and an ensemble in which they stand for all rows.

    Half of the draws follow the rows' counts. The other half are shared equally among each
    trusted member's base clusters, so a tiny cluster is drawn as surely as a huge one.
    """
    if len(ensemble) <= size:
        return np.arange(len(ensemble)), ensemble
    chance = row_totals(ensemble, ensemble.cluster_odds / ensemble.cluster_sizes)
    _share_out_draws(chance, ensemble.counts, size)
    rows = np.flatnonzero(rng.random(len(ensemble)) < chance)
    counts = np.rint(ensemble.counts[rows] / chance[rows]).astype(np.int64)
    return rows, ensemble.subset(rows, counts)


@kernel
def _share_out_draws(chance: Floats, counts: Ints, size: int) -> None:
    """Turn each row's rarity into its chance of being drawn, in place."""
    total_rarity = n_rows = 0.0
    for row in range(len(chance)):
        total_rarity += chance[row] * counts[row]
        n_rows += counts[row]
    for row in range(len(chance)):
        chance[row] = (chance[row] / total_rarity + 1 / n_rows) * counts[row]
    # Sure rows leave draws unspent; the others share those out.
    for _ in range(6):
        unspent, open_chance, most = size, 0.0, 0.0
        for one in chance:
            unspent -= one >= 1
            open_chance += one if one < 1 else 0.0
        factor = unspent / open_chance
        for row in range(len(chance)):
            scaled = chance[row] * factor if chance[row] < 1 else chance[row]
            chance[row], most = min(scaled, 1.0), max(most, scaled)
        if most <= 1:
            break


def sample_members(ensemble: Ensemble, size: int, rng: np.random.Generator) -> Ensemble:
    """The same rows under at most `size` members, drawn by weight, that stand for them all."""
    ends = np.cumsum(ensemble.member_weights)
    drawn = np.searchsorted(ends, (np.arange(size) + rng.random(size)) * (ends[-1] / size))
    members, times = np.unique(np.minimum(drawn, ensemble.n_members - 1), return_counts=True)
    return ensemble.of_members(members, times.astype(np.float64))


def sample_for(
    ensemble: Ensemble, k: int, least_rows: int, rng: np.random.Generator
) -> tuple[Ints, Ensemble]:
    """A small sample, on which to solve many times."""
    return sample_rows(ensemble, max(600, 25 * k, least_rows), rng)
