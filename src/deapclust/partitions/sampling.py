"""A weighted sample of an ensemble's rows that keeps rare label patterns."""

import numpy as np

from deapclust.arrays import Ints
from deapclust.partitions.ensemble import Ensemble
from deapclust.partitions.support import row_totals


def sample_rows(ensemble: Ensemble, size: int, rng: np.random.Generator) -> tuple[Ints, Ensemble]:
    """Draw about `size` rows. Returns them, and an ensemble in which they stand for all rows.

    Half of the draws follow the rows' counts. The other half are shared equally among each
    trusted member's base clusters, so a tiny cluster is drawn as surely as a huge one.
    """
    if len(ensemble) <= size:
        return np.arange(len(ensemble)), ensemble
    member_of = ensemble.member_of
    per_cluster = ensemble.reliability.gate[member_of] / np.diff(ensemble.offsets)[member_of]
    rarity = ensemble.counts * row_totals(ensemble, per_cluster / ensemble.cluster_sizes)
    appeal = rarity / rarity.sum() + ensemble.counts / ensemble.counts.sum()

    chance = np.minimum(appeal * (size / 2), 1)
    # Sure rows leave draws unspent; the others share those out.
    for _ in range(5):
        open_rows = chance < 1
        unspent = size - np.count_nonzero(~open_rows)
        chance[open_rows] = np.minimum(chance[open_rows] * (unspent / chance[open_rows].sum()), 1)

    rows = np.flatnonzero(rng.random(len(ensemble)) < chance)
    counts = np.rint(ensemble.counts[rows] / chance[rows]).astype(np.int64)
    return rows, ensemble.subset(rows, counts)


def sample_members(ensemble: Ensemble, size: int, rng: np.random.Generator) -> Ensemble:
    """The same rows under at most `size` members, drawn by weight, that stand for them all."""
    ends = np.cumsum(ensemble.member_weights)
    drawn = np.searchsorted(ends, (np.arange(size) + rng.random(size)) * (ends[-1] / size))
    members, times = np.unique(np.minimum(drawn, ensemble.n_members - 1), return_counts=True)
    return ensemble.of_members(members, times.astype(np.float64))
