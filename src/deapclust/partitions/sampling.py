"""A weighted sample of an ensemble's rows that keeps rare label patterns."""

import numpy as np

from deapclust._base.arrays import Ints
from deapclust.partitions.ensemble import Ensemble
from deapclust.partitions.support import row_totals

# In a sample, a member needs about this many rows to show how it groups them.
ROWS_PER_MEMBER = 100


def enough_rows(ensemble: Ensemble) -> int:
    """The least size of a sample. It matters where each member labels few of the rows."""
    return round(ROWS_PER_MEMBER / ensemble.density)


def sample_rows(ensemble: Ensemble, size: int, rng: np.random.Generator) -> tuple[Ints, Ensemble]:
    """Draw about `size` rows. Returns them, and an ensemble in which they stand for all rows.

    Half of the draws follow the rows' counts. The other half are shared equally among each
    trusted member's base clusters, so a tiny cluster is drawn as surely as a huge one.
    """
    if len(ensemble) <= size:
        return np.arange(len(ensemble)), ensemble
    # In place throughout: on a long table, fresh arrays cost more than the arithmetic.
    chance = row_totals(ensemble, ensemble.cluster_odds / ensemble.cluster_sizes)
    chance /= np.einsum("r,r->", chance, ensemble.counts)
    chance += 1 / ensemble.counts.sum()
    chance *= ensemble.counts
    # Sure rows leave draws unspent; the others share those out.
    for _ in range(6):
        is_open = chance < 1
        unspent = size - len(chance) + np.count_nonzero(is_open)
        np.multiply(chance, unspent / chance.sum(where=is_open), out=chance, where=is_open)
        if chance.max() <= 1:
            break
        np.minimum(chance, 1, out=chance)

    rows = np.flatnonzero(rng.random(len(ensemble)) < chance)
    counts = np.rint(ensemble.counts[rows] / chance[rows]).astype(np.int64)
    return rows, ensemble.subset(rows, counts)


def sample_members(ensemble: Ensemble, size: int, rng: np.random.Generator) -> Ensemble:
    """The same rows under at most `size` members, drawn by weight, that stand for them all."""
    ends = np.cumsum(ensemble.member_weights)
    drawn = np.searchsorted(ends, (np.arange(size) + rng.random(size)) * (ends[-1] / size))
    members, times = np.unique(np.minimum(drawn, ensemble.n_members - 1), return_counts=True)
    return ensemble.of_members(members, times.astype(np.float64))
