"""What a study measures. Each measure gets a table, and a column of runs.csv."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import entr

from deapclust._base.arrays import Labels
from deapclust.assessment.measures import novelty_of, robustness_of
from deapclust.objectives import Objective
from deapclust.partitions.comparing import adjusted_rand


@dataclass(frozen=True, eq=False)
class Finished:
    """A run's labels and score; the true classes, if known; and a consensus's objective."""

    labels: Labels
    score: float
    classes: Labels | None
    objective: Objective | None


@dataclass(frozen=True)
class Measure:
    """`maximise` is None where the objective decides. `of_run` gives None if it does not apply."""

    meaning: str
    maximise: bool | None
    of_run: Callable[[Finished], float | None] | None = None


def _robustness(run: Finished) -> float | None:
    return None if run.objective is None else robustness_of(run.score, run.objective)


def _novelty(run: Finished) -> float | None:
    genes = run.labels[run.labels >= 0]
    return None if run.objective is None else novelty_of(genes, run.objective.ensemble)


def _ari(run: Finished) -> float | None:
    return None if run.classes is None else adjusted_rand(run.classes, run.labels)


def _nmi(run: Finished) -> float | None:
    """scikit-learn's own function spends longer on checking its input than a short run takes."""
    if run.classes is None:
        return None
    known = (run.labels >= 0) & (run.classes >= 0)
    classes, labels = run.classes[known].astype(np.int64), run.labels[known]
    cells = classes * (labels.max() + 1) + labels
    ours, theirs, joint = map(_entropy, (labels, classes, cells))
    return 2 * (ours + theirs - joint) / (ours + theirs) if ours + theirs else 1.0


def _entropy(labels: Any) -> float:
    return float(entr(np.unique_counts(labels).counts / len(labels)).sum())


MEASURES = {
    "performance": Measure("The objective's own score.", None, lambda run: run.score),
    "robustness": Measure(
        "By how much the consensus scores better than the mean base partition.", True, _robustness
    ),
    "novelty": Measure(
        "The share of rows on which the consensus differs from a base partition.", True, _novelty
    ),
    "stability": Measure(
        "The mean absolute deviation of the score when class proportions are redrawn.", False
    ),
    "ari": Measure("The adjusted Rand index against the true classes.", True, _ari),
    "nmi": Measure("Normalised mutual information with the true classes.", True, _nmi),
    "evaluations": Measure("Evaluations of the objective in a run.", False),
    "seconds": Measure("Seconds a run.", False),
}
