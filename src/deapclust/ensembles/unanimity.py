"""Finding the clusters on which all members agree."""

import numpy as np

from deapclust._base.arrays import Ints, Labels, Mask
from deapclust._base.compiling import kernel
from deapclust.ensembles.ensemble import Ensemble
from deapclust.partitions.disjoint_sets import point_to_roots, root_of
from deapclust.partitions.sparse_votes import SparseVotes


def unanimous_groups(ensemble: Ensemble, is_counted: Mask) -> Labels:
    """Number the groups that no counted member splits or mixes with others; -1 elsewhere.

    They are the connected parts of the row-to-base-cluster graph with at most one base cluster
    of each member.
    """
    part_of_cluster, part_of_row = _connect(ensemble.sparse_votes, is_counted, ensemble.member_of)
    places, n_clusters = np.unique(
        part_of_cluster * ensemble.n_members + ensemble.member_of, return_counts=True
    )
    disputed = np.zeros(ensemble.n_base_clusters + 1, np.bool_)
    disputed[places[n_clusters > 1] // ensemble.n_members] = True
    if disputed[part_of_cluster[is_counted[ensemble.member_of]]].all():
        return np.full(len(ensemble), -1, np.int32)
    return np.where(disputed[part_of_row], np.int32(-1), part_of_row)


@kernel
def _connect(votes: SparseVotes, is_counted: Mask, member_of: Ints) -> tuple[Ints, Labels]:
    """Union-find. A connected part is named after one of its base clusters."""
    parents, n_parts = np.arange(len(member_of)), is_counted[member_of].sum()
    is_disputed = n_parts > is_counted.sum()
    part_of_row = np.full(len(votes.starts) - 1, -1, np.int32)
    for row in range(len(part_of_row)):
        part = -1
        for place in range(votes.starts[row], votes.starts[row + 1]):
            vote = int(np.int64(votes.clusters[place]))
            if is_counted[member_of[vote]] and parents[vote] != part:
                root = root_of(parents, vote)
                part = root if part < 0 else part
                n_parts -= root != part
                parents[root] = parents[vote] = part
        part_of_row[row] = part
        if n_parts == 1 and is_disputed:  # usual within a few rows, and then there is no group
            break
    point_to_roots(parents)
    for row in range(len(part_of_row)):
        if part_of_row[row] >= 0:
            part_of_row[row] = parents[part_of_row[row]]
    return parents, part_of_row
