"""The Calinski-Harabasz index."""

import numpy as np

from deapclust._base.arrays import Floats, Ints, Labels
from deapclust.objectives.sse import SumOfSquares
from deapclust.objectives.validity import ValidityIndex, finite_ratio


class CalinskiHarabasz(ValidityIndex, SumOfSquares):
    """The variance between the clusters over that within them.

    At one k it falls as the sum of squares rises, so it has the same local search.
    """

    name = "calinski_harabasz"

    def prepare(self) -> None:
        super().prepare()
        self._total = float(np.square(self.points).sum())

    def score(self, genes: Labels) -> float:
        within = super().score(genes)
        return self._index(within, int(np.count_nonzero(np.bincount(genes))))

    def path_deltas(self, genes: Labels, rows: Ints, targets: Labels) -> Floats:
        start, k = super().score(genes), self.n_clusters
        along = start + super().path_deltas(genes, rows, targets)
        first = self._index(start, k)
        return np.array([self._index(within, k) - first for within in along])

    def _index(self, within: float, k: int) -> float:
        if k == 1:
            return 0.0
        return finite_ratio((self._total - within) * (len(self.points) - k), within * (k - 1))
