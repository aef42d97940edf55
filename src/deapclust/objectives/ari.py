"""Mean adjusted Rand index to the base partitions."""

from deapclust.objectives.contingency import ContingencyObjective


class AdjustedRand(ContingencyObjective):
    name = "ari"

    @staticmethod
    def term(joint: float, consensus: float, base: float, whole: float, rows: float) -> float:
        scale = base * (whole - consensus) + consensus * (whole - base)
        if scale == 0:  # both are one cluster, or both are all singletons
            return 1.0
        return 2 * (joint * whole - base * consensus) / scale
