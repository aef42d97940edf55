"""What repeats of an analysis say about its clusters."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from deapclust._base.arrays import Floats, Ints, Labels, Mask, sum_by
from deapclust.partitions.comparing import agreement
from deapclust.partitions.sparse_votes import SparseVotes

# A cluster is stable if repeats bring it back with this mean Jaccard index.
STABLE = 0.75


def are_stable(sizes: Ints | Floats, stability: Floats) -> Mask:
    """A row alone comes back whenever it is drawn, which shows nothing.

    Stability is shown to two places, and the words must agree with what is shown.
    """
    return (stability.round(2) >= STABLE) & (sizes > 1)


def mean_ari(labels: Labels, others: Labels, counts: Ints) -> float:
    """With each column of `others`, on the rows where it is not -1."""
    offsets = (others.max() + 1) * np.arange(others.shape[1] + 1)
    is_seen = others >= 0
    votes = SparseVotes.of_lengths(is_seen.sum(axis=1), (others + offsets[:-1])[is_seen])
    return float(agreement(votes, counts, offsets, labels).mean())


@dataclass(frozen=True, eq=False)
class Repeats:
    """The labels of some rows in the result and in each repeat of the analysis."""

    # Their positions.
    rows: Ints
    # How many rows each stands for.
    counts: Ints
    # Their clusters in the result.
    own: Labels
    # Their clusters in each repeat, or -1 where it left them out.
    labels: Labels
    n_clusters: int

    def stability(self) -> float:
        """The mean ARI of the result with the repeats."""
        return mean_ari(self.own, self.labels, self.counts)

    def cluster_stability(self) -> Floats:
        """Each cluster's mean Jaccard index with its best match, in the repeats that saw it."""
        totals, times_seen = np.zeros((2, self.n_clusters))
        for repeat in self.labels.T:
            shared = self._shared_rows(repeat)
            either = shared.sum(axis=0) + shared.sum(axis=1, keepdims=True) - shared
            totals += (shared / np.maximum(either, 1)).max(axis=1)
            times_seen += shared.any(axis=1)
        means: Floats = totals / np.maximum(times_seen, 1)
        return means

    def stays(self) -> tuple[Ints, Ints]:
        """For each row: the repeats that put it in its cluster's match, and those that saw it."""
        stays = np.zeros(len(self.rows), np.int64)
        for repeat in self.labels.T:
            _, match = linear_sum_assignment(self._shared_rows(repeat), maximize=True)
            stays += repeat == match[self.own]
        return stays, (self.labels >= 0).sum(axis=1)

    def pair_shares(self, rng: np.random.Generator, n_pairs: int = 20_000) -> Floats:
        """For random pairs of rows, the share of the repeats that saw both that joined them."""
        drawn = rng.choice(len(self.rows), (2, n_pairs), p=self.counts / self.counts.sum())
        first, second = self.labels[drawn]
        seen = (first >= 0) & (second >= 0)
        known = seen.any(axis=1)
        shares: Floats = (seen & (first == second)).sum(axis=1)[known] / seen.sum(axis=1)[known]
        return shares

    def _shared_rows(self, repeat: Labels) -> Floats:
        k, seen = self.n_clusters, repeat >= 0
        cells = self.own[seen].astype(np.int64) * k + repeat[seen]
        return sum_by(cells, self.counts[seen], k * k).reshape(k, k)
