"""Mean normalised mutual information with the base partitions."""

from deapclust.objectives.contingency import ContingencyObjective, x_log_x


class NormalisedMutualInformation(ContingencyObjective):
    """Normalised by the arithmetic mean of the two entropies, as in scikit-learn."""

    name = "nmi"
    f = x_log_x

    @staticmethod
    def term(joint: float, consensus: float, base: float, whole: float, rows: float) -> float:
        entropies = 2 * whole - base - consensus
        if entropies < 0.5:  # both are one cluster, give or take rounding
            return 1.0
        return 2 * (joint + whole - base - consensus) / entropies
