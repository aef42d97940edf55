"""Single linkage that passes over small branches, so that noise does not use up the clusters."""

import numpy as np

from deapclust._base.arrays import Ints
from deapclust._base.compiling import kernel
from deapclust.partitions.disjoint_sets import point_to_roots, root_of


def cut_tree(edges: Ints, k: int, least_size: float) -> Ints:
    """Remove the k - 1 longest edges that join two parts of `least_size` or more.

    `edges` go from the shortest up. If too few qualify, smaller parts will do.
    """
    _, smaller_sides = _join(edges, len(edges) + 1)
    least = min(least_size, np.sort(smaller_sides)[1 - k])
    removed = np.flatnonzero(smaller_sides >= least)[::-1][: k - 1]
    roots, _ = _join(np.delete(edges, removed, axis=0), len(edges) + 1)
    return np.unique(roots, return_inverse=True)[1]


@kernel
def _join(edges: Ints, n_nodes: int) -> tuple[Ints, Ints]:
    """Add the edges in turn. Returns each node's root, and the smaller part that each edge met."""
    parents, sizes = np.arange(n_nodes), np.ones(n_nodes, np.int64)
    smaller_sides = np.empty(len(edges), np.int64)
    for edge in range(len(edges)):
        one, other = root_of(parents, edges[edge, 0]), root_of(parents, edges[edge, 1])
        smaller_sides[edge] = min(sizes[one], sizes[other])
        parents[one] = other
        sizes[other] += sizes[one]
    point_to_roots(parents)
    return parents, smaller_sides
