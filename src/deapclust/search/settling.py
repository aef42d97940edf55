"""Ending a default search early, on the evidence of its starts."""

from collections.abc import Sequence

from deapclust.algorithms.run import Run
from deapclust.partitions import Individual
from deapclust.search.settings import SETTINGS


class Settled:
    """A callback. If the starts agree, and one iteration finds no better, it ends the search."""

    def __init__(self) -> None:
        self._agreed: float | None = None

    def __call__(self, run: Run) -> bool:
        best = run.best.fitness.wvalues[0]
        if run.iteration == 0:
            self._agreed = best if count_alike(run.population) >= SETTINGS.agreeing else None
        return run.iteration == 1 and self._agreed is not None and _is_alike(self._agreed, best)


def count_alike(individuals: Sequence[Individual]) -> int:
    """How many have the best score among them."""
    scores = [individual.fitness.wvalues[0] for individual in individuals]
    best = max(scores, default=0.0)
    return sum(_is_alike(score, best) for score in scores)


def _is_alike(score: float, best: float) -> bool:
    return bool(best - score <= SETTINGS.alike * abs(best))
