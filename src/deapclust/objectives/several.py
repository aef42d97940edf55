"""Several objectives at once."""

from collections.abc import Sequence
from copy import copy
from typing import Any, Self

import numpy as np
from deap.base import Fitness

from deapclust._base.arrays import Floats, Labels
from deapclust._base.meter import Meter
from deapclust.objectives.base import Objective
from deapclust.objectives.indices import AdjustedRand
from deapclust.partitions import Individual
from deapclust.partitions.sequences import fitted_genes

# The most by which one standard deviation of disagreement multiplies a member's weight, as a log.
MAX_TILT = 1.5


class WeightedFitness(Fitness):
    """A fitness whose directions are its own, not its class's."""

    def __init__(self, weights: tuple[float, ...]) -> None:
        self.weights = weights

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return copy(self)


class SeveralObjectives(Objective):
    """Scores on each. Wherever one number is needed, it is the first objective's."""

    def __init__(self, *parts: Objective) -> None:
        self.parts, first = parts, parts[0]
        self.ensemble, self.n_clusters = first.ensemble, first.n_clusters
        self.name, self.maximise = first.name, first.maximise
        self.supervised = any(part.supervised for part in parts)
        self.min_size = max(part.min_size for part in parts)
        self.meter = first.meter
        self.meter.work_an_evaluation = len(parts)
        for part in self.parts:
            part.min_size, part.meter = self.min_size, self.meter

    @property
    def counts_calls(self) -> bool:
        return self.parts[0].counts_calls

    @property
    def cluster_weights(self) -> Floats:
        return self.parts[0].cluster_weights

    def new_fitness(self) -> Fitness:
        return WeightedFitness(tuple(part.sign for part in self.parts))

    def score(self, genes: Labels) -> float:
        return self.parts[0].score(genes)

    def resized(self, n_clusters: int, meter: Meter | None = None) -> Self:
        return type(self)(*(part.resized(n_clusters, meter) for part in self.parts))

    def propose_starts(self, rng: np.random.Generator) -> list[Labels]:
        return [genes for part in self.parts for genes in part.propose_starts(rng)]

    def uncollapsed(self) -> Self:
        return type(self)(*(part.uncollapsed() for part in self.parts))

    def evaluate(self, individual: Individual) -> tuple[float, ...]:
        objective, genes = fitted_genes(individual, self)
        values = tuple(part.counted_score(genes) for part in objective.parts)
        # Together they are one evaluation.
        self.meter.evaluations -= max(0, sum(part.counts_calls for part in self.parts) - 1)
        return values

    def descend(self, genes: Labels, rng: np.random.Generator, passes: int) -> int:
        """Improve one of them, at random, so that the population spreads along the front."""
        return self.parts[rng.integers(len(self.parts))].descend(genes, rng, passes)

    def compromise(self, front: Sequence[Individual]) -> Individual:
        """The point nearest to the best of each, each scaled by its range on the front.

        Mean and spread of ARI share their units, so there it is the highest mean less spread.
        Scaling would reward the front's far end, where a random partition has no spread.
        """
        values = np.array([individual.fitness.wvalues for individual in front])
        if [type(part) for part in self.parts] == [AdjustedRand, AriSpread]:
            return front[int(values.sum(axis=1).argmax())]
        losses = (values.max(axis=0) - values) / np.maximum(np.ptp(values, axis=0), 1e-300)
        distances = (losses**2).sum(axis=1).round(12)  # ties go to the first objective
        return front[int(np.lexsort((losses[:, 0], distances))[0])]


class AriSpread(Objective):
    """The standard deviation of ARI over the members: Chatterjee and Mukhopadhyay's second aim.

    Never the first: alone, a random partition minimises it.
    """

    name = "ari_spread"
    maximise = False
    votes_only = True

    def prepare(self) -> None:
        self._ari = AdjustedRand(self.ensemble, self.n_clusters)

    def resized(self, n_clusters: int, meter: Meter | None = None) -> Self:
        twin = super().resized(n_clusters, meter)
        twin._ari = self._ari.resized(n_clusters)
        return twin

    def score(self, genes: Labels) -> float:
        return self._deviations(genes)[1]

    def descend(self, genes: Labels, rng: np.random.Generator, passes: int) -> int:
        """Climb a mean ARI that leans toward the members that agree least.

        Descending on the spread itself would lead to agreeing with none of them.
        """
        deviations, spread = self._deviations(genes)
        tilt = np.clip(deviations / (spread or 1.0), -3, 3) * rng.uniform(0, MAX_TILT)
        reweighted = copy(self._ari)
        reweighted.reweight(self.ensemble.member_weights * np.exp(-tilt))
        reweighted.min_size, reweighted.meter = self.min_size, self.meter
        return reweighted.descend(genes, rng, passes)

    def _deviations(self, genes: Labels) -> tuple[Floats, float]:
        each, weights = self._ari.member_scores(genes), self.ensemble.member_weights
        deviations = each - np.average(each, weights=weights)
        return deviations, float(np.sqrt(np.average(deviations**2, weights=weights)))
