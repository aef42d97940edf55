"""Average linkage on the weighted co-association of a few rows."""

import numpy as np

from deapclust._base.arrays import Floats, Ints, Labels
from deapclust._base.compiling import kernel
from deapclust.ensembles.ensemble import Ensemble
from deapclust.partitions.alignment import number_by_appearance
from deapclust.partitions.sparse_votes import SparseVotes


def average_linkage(ensemble: Ensemble, n_clusters: int, cluster_weights: Floats) -> Labels:
    """Cut the tree at `n_clusters`. Holds a square matrix of the ensemble's rows.

    scipy's linkage cannot weight rows, and a collapsed row stands for many.
    """
    similarity = _co_association(ensemble.sparse_votes, ensemble.rows_of_clusters, cluster_weights)
    absorbed, into, heights = _merge_nearest(similarity, ensemble.counts.astype(np.float64))
    # Each merge is no closer than those below it, so the closest ones form whole subtrees.
    merges = np.argsort(-heights, kind="stable")[: max(len(ensemble) - n_clusters, 0)]
    root = np.arange(len(ensemble), dtype=np.int32)
    for merge in np.sort(merges)[::-1]:
        root[absorbed[merge]] = root[into[merge]]
    return number_by_appearance(root)


@kernel
def _co_association(votes: SparseVotes, rows_of: SparseVotes, cluster_weights: Floats) -> Floats:
    n_rows = len(votes.starts) - 1
    similarity = np.zeros((n_rows, n_rows))
    for row in range(n_rows):
        for vote in votes.clusters[votes.starts[row] : votes.starts[row + 1]]:
            weight = cluster_weights[vote]
            for place in range(rows_of.starts[vote], rows_of.starts[vote + 1]):
                similarity[row, rows_of.clusters[place]] += weight
    return similarity


@kernel
def _merge_nearest(similarity: Floats, sizes: Floats) -> tuple[Ints, Ints, Floats]:
    """The nearest-neighbour chain algorithm. Overwrites its arguments."""
    n_rows = len(sizes)
    absorbed, into = np.zeros(n_rows - 1, np.int64), np.zeros(n_rows - 1, np.int64)
    heights = np.zeros(n_rows - 1)
    chain, depth = np.zeros(n_rows, np.int64), 0
    alive, n_alive = np.arange(n_rows), n_rows
    while n_alive > 1:
        if depth == 0:
            chain[0], depth = alive[0], 1
        tip = chain[depth - 1]
        previous = chain[depth - 2] if depth > 1 else -1
        nearest, closeness = previous, similarity[tip, previous] if depth > 1 else -1.0
        place_of_tip = 0
        for place in range(n_alive):
            other = alive[place]
            if other == tip:
                place_of_tip = place
            elif similarity[tip, other] > closeness:
                nearest, closeness = other, similarity[tip, other]
        if nearest != previous:
            chain[depth] = nearest
            depth += 1
            continue
        depth -= 2
        merge = n_rows - n_alive
        absorbed[merge], into[merge], heights[merge] = tip, nearest, closeness
        n_alive -= 1
        for place in range(place_of_tip, n_alive):
            alive[place] = alive[place + 1]
        share = sizes[tip] / (sizes[tip] + sizes[nearest])
        sizes[nearest] += sizes[tip]
        for place in range(n_alive):
            other = alive[place]
            ours, theirs = similarity[nearest, other], similarity[tip, other]
            # Rounding must not lift a mean above both of its parts.
            mean = min(ours + share * (theirs - ours), max(ours, theirs))
            similarity[nearest, other] = similarity[other, nearest] = mean
    return absorbed, into, heights
