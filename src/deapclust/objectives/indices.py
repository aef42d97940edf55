"""The classic indices of agreement between partitions."""

import numpy as np

from deapclust._base.errors import InputError
from deapclust.objectives.contingency import ContingencyObjective, x_log_x
from deapclust.partitions.sparse_votes import SparseVotes
from deapclust.tables.encoding import encode_classes


class AdjustedRand(ContingencyObjective):
    """Mean adjusted Rand index to the base partitions."""

    name = "ari"
    compares_across_k = True

    @staticmethod
    def term(joint: float, consensus: float, base: float, whole: float, rows: float) -> float:
        scale = base * (whole - consensus) + consensus * (whole - base)
        if scale == 0:  # both are one cluster, or both are all singletons
            return 1.0
        return 2 * (joint * whole - base * consensus) / scale


class AdjustedRandToTruth(AdjustedRand):
    """The ensemble paper's ARI: against the true classes, and therefore supervised."""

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


class NormalisedMutualInformation(ContingencyObjective):
    """Mean NMI, normalised by the arithmetic mean of the two entropies, as in scikit-learn."""

    name = "nmi"
    compares_across_k = True
    f = x_log_x

    @staticmethod
    def term(joint: float, consensus: float, base: float, whole: float, rows: float) -> float:
        entropies = 2 * whole - base - consensus
        if entropies < 0.5:  # both are one cluster, give or take rounding
            return 1.0
        return 2 * (joint + whole - base - consensus) / entropies


class VariationOfInformation(ContingencyObjective):
    """Mean variation of information from the base partitions, in nats."""

    name = "vi"
    compares_across_k = True
    maximise = False
    f = x_log_x

    @staticmethod
    def term(joint: float, consensus: float, base: float, whole: float, rows: float) -> float:
        return (base + consensus - 2 * joint) / rows


class Binder(ContingencyObjective):
    """Mean Binder loss: the share of row pairs on which consensus and base partition differ."""

    name = "binder"
    compares_across_k = True
    maximise = False

    @staticmethod
    def term(joint: float, consensus: float, base: float, whole: float, rows: float) -> float:
        return (base + consensus - 2 * joint) / max(whole, 1.0)
