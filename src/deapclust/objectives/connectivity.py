"""Connectivity, after Handl and Knowles (2007): how many near neighbours a partition parts."""

import math

import numpy as np
from scipy.sparse import csr_array

from deapclust._base.arrays import Floats, Ints, Labels
from deapclust.geometry.nearest import nearest_neighbours
from deapclust.objectives import connectivity_kernels as kernels
from deapclust.objectives.geometry import FeatureObjective

NEIGHBOURS = 10
# In these units every 1 / j is whole, so equal cuts have equal scores.
UNIT = math.lcm(*range(1, NEIGHBOURS + 1))
# The neighbours that hold a piece together: few give fragments, and all give whole arms.
REACHES = (2, 4, NEIGHBOURS)


class Connectivity(FeatureObjective):
    """The sum over rows of 1 / j for each j-th nearest neighbour that lies in another cluster.

    No move of one row shifts a border along a chain of rows. So once the rows have settled, the
    local search moves connected pieces of clusters whole.
    """

    name = "connectivity"

    def prepare(self) -> None:
        super().prepare()
        self.neighbours = nearest_neighbours(self.points, NEIGHBOURS)
        self._rank_weights = UNIT // np.arange(1, self.neighbours.shape[1] + 1, dtype=np.int32)
        self._graph = _both_ways(self.neighbours, self._rank_weights)
        self.forbid_stray_clusters()

    def score(self, genes: Labels) -> float:
        return kernels.cut(self.neighbours, self._rank_weights, genes, self.n_clusters) / UNIT

    def path_deltas(self, genes: Labels, rows: Ints, targets: Labels) -> Floats:
        return kernels.cut_path(self._graph, genes, rows, targets) / UNIT

    def _descend(self, genes: Labels, rng: np.random.Generator, passes: int) -> int:
        self.score(genes)  # refuses genes that the kernels below would read out of bounds
        order = rng.permutation(len(genes))
        sizes = np.bincount(genes, minlength=self.n_clusters)
        n_moved = 0
        while passes > 0:
            as_rows, n_passes = kernels.move_rows(
                self._graph, genes, sizes, order, passes, self.min_size
            )
            self.work += n_passes * self.n_clusters
            passes -= n_passes + 1
            in_pieces = self._move_pieces(genes, sizes, order) if passes >= 0 else 0
            n_moved += as_rows + in_pieces
            if not in_pieces:
                break
        return n_moved

    def _move_pieces(self, genes: Labels, sizes: Ints, order: Ints) -> int:
        n_moved = 0
        for reach in REACHES:
            piece_of = kernels.pieces(self.neighbours, genes, reach)
            n_moved += kernels.move_pieces(
                self._graph, genes, sizes, piece_of, order, self.min_size
            )
            self.work += self.n_clusters
        return n_moved


def _both_ways(neighbours: Labels, rank_weights: Labels) -> kernels.Graph:
    """A move also changes the terms of the rows that have the moved one as a neighbour."""
    n_rows, width = neighbours.shape
    starts = np.arange(n_rows + 1) * width
    links = csr_array((np.tile(rank_weights, n_rows), neighbours.flatten(), starts), (n_rows,) * 2)
    links = links + links.T
    return kernels.Graph(links.indptr.astype(np.int64), links.indices.astype(np.int32), links.data)
