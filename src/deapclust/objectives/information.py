"""The default objective: information shared with the base clusters that the ensemble trusts."""

import numpy as np

from deapclust.arrays import Floats, sum_by
from deapclust.objectives.contingency import ContingencyObjective, x_log_x

# Near 1 the search isolates outliers; near 0.5 it forces clusters of equal size.
BALANCE = 0.92


class Information(ContingencyObjective):
    """The sum over base clusters c of w(c) |c| (H - H(z inside c)) / H^0.92, in nats.

    H is the entropy of the consensus z on the rows that c's member saw.
    """

    name = "information"
    f = x_log_x

    @staticmethod
    def term(joint: float, consensus: float, base: float, whole: float, rows: float) -> float:
        # rows x H is 0 or at least 2 log 2; anything between is rounding.
        if whole - consensus < 0.5:
            return 0.0
        entropy = (whole - consensus) / rows
        return float((entropy - (base - joint) / rows) / entropy**BALANCE)

    @property
    def cluster_weights(self) -> Floats:
        return self.ensemble.reliability.cluster_weights

    def _weights(self) -> tuple[Floats, Floats]:
        ensemble, member_of = self.ensemble, self.ensemble.member_of
        mass = self.cluster_weights * ensemble.cluster_sizes
        of_member = sum_by(member_of, mass, ensemble.n_members)
        rows = np.bincount(member_of, ensemble.cluster_sizes, ensemble.n_members)
        within = self.cluster_weights * (rows / np.where(of_member > 0, of_member, 1))[member_of]
        return of_member, within
