"""The ensemble paper's ARI: against the true classes, and therefore supervised."""

import numpy as np

from deapclust._base.errors import InputError
from deapclust.objectives.ari import AdjustedRand
from deapclust.partitions.sparse_votes import SparseVotes
from deapclust.tables.encoding import encode_classes


class AdjustedRandToTruth(AdjustedRand):
    name = "ari_to_truth"
    supervised = True
    votes_only = False

    def prepare(self) -> None:
        if self.truth is None:
            raise InputError("the objective 'ari_to_truth' needs the true classes (truth, --truth)")
        classes = encode_classes(self.truth, self.ensemble.n_samples)[self.ensemble.row_of >= 0]
        if np.count_nonzero(classes >= 0) < 2:
            raise InputError("'ari_to_truth' needs at least two rows with both a class and a vote")
        sizes = np.bincount(classes + 1)[1:]
        self._model = self._describe(
            SparseVotes.of_labels(classes),
            np.array([0, len(sizes)]),
            sizes,
            np.ones(1),
            np.ones(len(sizes)),
        )
