"""Two objectives at once, for NSGA-II."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from deap.base import Fitness

from deapclust._base.arrays import Labels
from deapclust.objectives.ari import AdjustedRand
from deapclust.objectives.base import Objective
from deapclust.objectives.spread import AriSpread
from deapclust.partitions import Individual


class FitnessPair(Fitness):
    """A fitness whose two directions are its own, not its class's."""

    weights = (1.0, 1.0)

    def __init__(self, weights: tuple[float, float]) -> None:
        super().__init__()
        self.weights = weights


class ObjectivePair(Objective):
    """Scores on both. Wherever one number is needed, it is the first objective's."""

    def __init__(self, first: Objective, second: Objective) -> None:
        self.parts = first, second
        self.ensemble, self.n_clusters = first.ensemble, first.n_clusters
        self.name, self.maximise = first.name, first.maximise
        self.supervised = first.supervised or second.supervised
        self.min_size = max(first.min_size, second.min_size)
        for part in self.parts:
            part.min_size = self.min_size
        self.work = 0

    @property
    def cluster_weights(self) -> Any:
        return self.parts[0].cluster_weights

    def new_fitness(self) -> Fitness:
        return FitnessPair((self.parts[0].sign, self.parts[1].sign))

    def score(self, genes: Labels) -> float:
        return self.parts[0].score(genes)

    def resized(self, n_clusters: int) -> Self:
        return type(self)(*(part.resized(n_clusters) for part in self.parts))

    def evaluate(self, individual: Individual) -> tuple[float, ...]:
        self.work += 2
        return tuple(part.score(individual.genes) for part in self.parts)

    def descend(self, genes: Labels, rng: np.random.Generator, passes: int) -> int:
        """Improve one of the two, at random, so that the population spreads along the front."""
        part = self.parts[rng.integers(2)]
        part.work = 0
        n_moved = part.descend(genes, rng, passes)
        self.work += part.work
        return n_moved

    def compromise(self, front: Sequence[Individual]) -> Individual:
        """The point nearest to the best of both, each scaled by its range on the front.

        Mean and spread of ARI share their units, so there it is the highest mean less spread.
        Scaling would reward the front's far end, where a random partition has no spread.
        """
        values = np.array([individual.fitness.wvalues for individual in front])
        if [type(part) for part in self.parts] == [AdjustedRand, AriSpread]:
            return front[int(values.sum(axis=1).argmax())]
        losses = (values.max(axis=0) - values) / np.maximum(np.ptp(values, axis=0), 1e-300)
        distances = (losses**2).sum(axis=1).round(12)  # ties go to the first objective
        return front[int(np.lexsort((losses[:, 0], distances))[0])]
