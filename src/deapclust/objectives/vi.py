"""Mean variation of information from the base partitions, in nats."""

from deapclust.objectives.contingency import ContingencyObjective, x_log_x


class VariationOfInformation(ContingencyObjective):
    name = "vi"
    maximise = False
    f = x_log_x

    @staticmethod
    def term(joint: float, consensus: float, base: float, whole: float, rows: float) -> float:
        return (base + consensus - 2 * joint) / rows
