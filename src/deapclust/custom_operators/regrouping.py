"""A mutation that opens spare clusters, lets them compete, and merges back down to k."""

from collections.abc import Callable

import numpy as np

from deapclust._base.arrays import Floats, Labels
from deapclust._base.compiling import kernel
from deapclust.custom_operators import documented
from deapclust.objectives.contingency import ContingencyObjective
from deapclust.partitions import Individual
from deapclust.partitions.alignment import number_by_appearance
from deapclust.partitions.sequences import for_any_class
from deapclust.partitions.sparse_votes import SparseVotes

# Up to 2k spare clusters are opened, but no more than this.
MOST_OPENED = 16
# Passes of local search that the spare clusters get, before the weakest are merged away.
PASSES = 2


@documented.in_place
@for_any_class("individual")
def regroup_mutation(
    individual: Individual, objective: ContingencyObjective, rng: np.random.Generator
) -> tuple[Individual]:
    """Split clusters along random base clusters, improve, and merge where that costs least.

    One random merge and split seldom helps. Here many splits are tried at once, and the
    objective chooses which to keep. It works in place, and may leave fewer than k clusters.

    Parameters
    ----------
    objective : ContingencyObjective
        The one being searched. Its `merges_exactly` must be true.
    """
    genes, k = individual.genes, individual.n_clusters
    objective.ensemble.check_genes(genes)
    if k > 1:
        open_spares(genes, k, objective, rng)
        merge_down(genes, k, objective.merge_deltas, objective.sign)
        individual.invalidate()
    return (individual,)


def open_spares(
    genes: Labels, n_clusters: int, objective: ContingencyObjective, rng: np.random.Generator
) -> None:
    """Split off a few more clusters in place, and let them draw rows."""
    ensemble, n_opened = objective.ensemble, int(rng.integers(min(2 * n_clusters, MOST_OPENED))) + 1
    uniform = rng.random((2, n_opened))
    _split(genes, n_clusters, ensemble.rows_of_clusters, ensemble.cluster_odds.cumsum(), uniform)
    objective.resized(n_clusters + n_opened, objective.meter).descend(genes, rng, PASSES)


@kernel
def _split(
    genes: Labels, first_spare: int, rows_of: SparseVotes, ends: Floats, uniform: Floats
) -> None:
    """Give each spare the rows that a random base cluster shares with one cluster.

    `ends` are the running totals of the base clusters' odds.
    """
    for spare in range(uniform.shape[1]):
        base_cluster = 0
        while ends[base_cluster] <= uniform[0, spare] * ends[-1]:
            base_cluster += 1
        rows = rows_of.clusters[rows_of.starts[base_cluster] : rows_of.starts[base_cluster + 1]]
        cluster = genes[rows[int(uniform[1, spare] * len(rows))]]
        for row in rows:
            if genes[row] == cluster:
                genes[row] = first_spare + spare


def merge_down(
    genes: Labels, n_clusters: int, deltas: Callable[[Labels], Floats], sign: float
) -> None:
    """Merge clusters in place until at most `n_clusters` are left, the cheapest pairs first."""
    genes[:] = number_by_appearance(genes)
    excess = int(genes.max()) + 1 - n_clusters
    while excess > 0:
        n_pairs = (excess + 1) // 2
        names = _best_pairs(deltas(genes), sign, n_pairs)
        genes[:] = number_by_appearance(names[genes])
        excess -= n_pairs


@kernel
def _best_pairs(deltas: Floats, sign: float, n_pairs: int) -> Labels:
    """New names that merge the best pairs. No cluster is in two, as its gains would be stale."""
    names, is_open = np.empty(len(deltas), np.int32), np.ones(len(deltas), np.bool_)
    for cluster in range(len(names)):
        names[cluster] = cluster
    for _ in range(n_pairs):
        kept, merged, best = 0, 0, -np.inf
        for one in range(len(deltas)):
            for other in range(one + 1, len(deltas) if is_open[one] else 0):
                if sign * deltas[one, other] > best and is_open[other]:
                    kept, merged, best = one, other, sign * deltas[one, other]
        names[merged] = kept
        is_open[kept] = is_open[merged] = False
    return names
