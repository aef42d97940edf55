"""The default objective: information shared with the base clusters that the ensemble trusts."""

import numpy as np

from deapclust.arrays import Floats, sum_by
from deapclust.objectives.contingency import ContingencyObjective, x_log_x

# Near 1 the search isolates outliers; near 0.5 it forces clusters of equal size.
BALANCE = 0.92


class Information(ContingencyObjective):
    """The sum over base clusters c of w(c) |c| (H - H(z inside c)) / min(H, B)^0.92, in nats.

    H is the entropy of the consensus z on the rows that c's member saw, and B is the member's
    own, weighted. A member can tell no more than B, so it has nothing against a finer consensus.
    Dividing by H there would spend the clusters that it cannot tell apart on single rows.
    """

    name = "information"
    f = x_log_x

    @staticmethod
    def term(joint: float, consensus: float, base: float, whole: float, rows: float) -> float:
        # rows x an entropy is 0 or about 1 at least; anything between is rounding.
        if whole - consensus < 0.5 or whole - base < 0.5:
            return 0.0
        entropy, members_own = (whole - consensus) / rows, (whole - base) / rows
        return float((entropy - (base - joint) / rows) / min(entropy, members_own) ** BALANCE)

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
