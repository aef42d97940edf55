"""Every registered algorithm, with a problem that is too hard to solve by luck."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from deapclust import Ensemble, EvolutionaryKMeans, consensus, make_kmeans_toolbox, make_toolbox
from deapclust.algorithms.registry import ALGORITHMS, KMEANS_ALGORITHMS
from tests.helpers import planted

LABELS, _ = planted(n=80, k=6, members=6, noise=0.75)
POINTS = np.random.default_rng(0).random((150, 4))
# What the caller of an algorithm's function settles, and does not pass to it as a keyword.
BUDGET = ("population", "iterations", "stagnation")


@dataclass(frozen=True)
class Case:
    task: str
    name: str
    algorithm: Any

    def __str__(self):
        return f"{self.task}-{self.name}"

    def toolbox(self, operators, seed=0):
        if self.task == "kmeans":
            return make_kmeans_toolbox(POINTS, 12, operators, random_state=seed)
        objectives = self.algorithm.needs.objectives
        objective = objectives if len(objectives) > 1 else "ari"
        return make_toolbox(Ensemble(LABELS), 6, objective, operators, random_state=seed)

    def trace(self, params, operators):
        """The logbook and the work of a search through the public door."""
        if self.task == "kmeans":
            model = EvolutionaryKMeans(12, algorithm=self.name, params=params).fit(POINTS)
            return model.logbook_, model.work_
        result = consensus(LABELS, 6, self.name, operators=operators, params=params)
        return result.logbook, result.work

    def settings(self, operators):
        defaults = self.algorithm.defaults(operators)
        return {name: value for name, value in defaults.items() if name not in BUDGET}


CASES = [
    Case(task, name, algorithm)
    for task, registry in (("consensus", ALGORITHMS), ("kmeans", KMEANS_ALGORITHMS))
    for name, algorithm in registry.items()
]
