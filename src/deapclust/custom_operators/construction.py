"""Building partitions from the ensemble's votes, for ants, scouts and GRASP."""

from functools import cached_property

import numpy as np

from deapclust._base.arrays import Floats
from deapclust._base.limits import check_row_table
from deapclust.custom_operators.ants.pheromone import draw_choices
from deapclust.custom_operators.initialisation import (
    aligned_members,
    feasible_individual,
    mix_members,
    random_start,
)
from deapclust.ensembles.support import weighted_shares
from deapclust.objectives import Objective
from deapclust.partitions import Individual
from deapclust.partitions.sequences import fitted_genes, spread_table
from deapclust.partitions.voting import sum_over_votes


class AlignedVotes:
    """The paper's view of the ensemble: all base partitions under one set of names."""

    def __init__(self, objective: Objective, rng: np.random.Generator) -> None:
        self._objective, self._rng = objective, rng

    def votes(self, leader: Individual | None = None) -> Floats:
        """How many base partitions give each row each label. `leader` gives only its length."""
        if leader is None:
            return self._votes
        return spread_table(self._votes, leader, self._objective.ensemble.row_of)

    def scout(self) -> Individual:
        """One more individual like those of the first population."""
        genes = mix_members(self._members, self._objective.n_clusters, self._rng)
        return feasible_individual(genes, self._objective, self._rng)

    def construct(self, greediness: float) -> Individual:
        """Each row draws evenly from the labels with at least `greediness` of its top votes."""
        shortlist = self._votes >= greediness * self._votes.max(axis=1, keepdims=True)
        genes = draw_choices(shortlist.astype(np.float64), 1, self._rng)[0]
        return feasible_individual(genes, self._objective, self._rng)

    @cached_property
    def _members(self) -> np.ndarray:
        return aligned_members(self._objective.ensemble, self._objective.n_clusters)

    @cached_property
    def _votes(self) -> Floats:
        check_row_table(len(self._objective.ensemble), self._objective.n_clusters)
        votes = np.zeros((len(self._members), self._objective.n_clusters + 1))
        weights = self._objective.ensemble.member_weights
        for labels, weight in zip(self._members.T, weights, strict=True):
            votes[np.arange(len(votes)), labels] += weight
        return np.ascontiguousarray(votes[:, :-1])  # the last column took "no vote"


def soft_votes(leader: Individual, objective: Objective) -> Floats:
    """Votes in the names of `leader`: each base cluster splits its vote as `leader` splits it."""
    objective, genes = fitted_genes(leader, objective)
    ensemble, weights, k = objective.ensemble, objective.cluster_weights, objective.n_clusters
    check_row_table(len(ensemble), k)
    shares = weighted_shares(ensemble, genes, k, weights / weights.max())
    return spread_table(sum_over_votes(ensemble.sparse_votes, shares), leader, ensemble.row_of)


def grow_from_seeds(
    greediness: float, objective: Objective, rng: np.random.Generator
) -> Individual:
    """Grow k clusters from k rows. The greedier, the less alike those rows are."""
    genes = random_start(objective.ensemble, objective.n_clusters, rng, 4 * greediness)
    return feasible_individual(genes, objective, rng)
