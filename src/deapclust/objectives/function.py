"""A user's own Python function as an objective."""

import math
from collections.abc import Callable
from numbers import Real

from deapclust._base.arrays import Labels
from deapclust._base.errors import InputError
from deapclust._base.meter import counting_calls
from deapclust.ensembles.ensemble import Ensemble
from deapclust.objectives.base import Objective
from deapclust.partitions.individual import spread


class FunctionObjective(Objective):
    """Maximises `function(labels)`, where `labels` has one entry for each input row."""

    def __init__(self, ensemble: Ensemble, n_clusters: int, function: Callable[[Labels], float]):
        super().__init__(ensemble, n_clusters)
        self.function = function

    @counting_calls
    def score(self, genes: Labels) -> float:
        value: object = self.function(spread(genes, self.ensemble.row_of))
        if isinstance(value, tuple) and len(value) == 1:  # DEAP's habit
            (value,) = value
        # A NaN would push the best individual out of a HallOfFame.
        if not isinstance(value, Real) or not math.isfinite(value):
            raise InputError(f"the objective function must return a finite number, not {value!r}")
        return float(value)
