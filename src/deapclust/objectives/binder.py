"""Mean Binder loss: the share of row pairs on which the consensus and a base partition differ."""

from deapclust.objectives.contingency import ContingencyObjective


class Binder(ContingencyObjective):
    name = "binder"
    maximise = False

    @staticmethod
    def term(joint: float, consensus: float, base: float, whole: float, rows: float) -> float:
        return (base + consensus - 2 * joint) / max(whole, 1.0)
