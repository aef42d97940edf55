"""Ending a default search early, on the evidence of its starts."""

from collections.abc import Sequence

from deapclust.algorithms.run import Run
from deapclust.partitions import Individual

# Scores this close differ by a few rows on a border.
ALIKE = 1e-4


class Settled:
    """A callback. Each further start that ends at the best score halves the wait for a gain."""

    def __init__(self) -> None:
        self._first_best, self._wait = 0.0, 0

    def __call__(self, run: Run) -> bool:
        best = run.best.fitness.wvalues[0]
        if run.iteration == 0:
            halvings = max(count_alike(run.population) - 1, 0)
            self._first_best, self._wait = best, max(1, (run.stop.stagnation or 0) >> halvings)
        return run.iteration >= self._wait and _is_alike(self._first_best, best)


def count_alike(individuals: Sequence[Individual]) -> int:
    """How many have the best score among them."""
    scores = [individual.fitness.wvalues[0] for individual in individuals]
    return sum(_is_alike(score, max(scores)) for score in scores)


def _is_alike(score: float, best: float) -> bool:
    return bool(best - score <= ALIKE * abs(best))
