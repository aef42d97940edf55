"""Under the default budget, a k-means search ends as soon as its starts agree.

A long table's starts are found on summaries of it: small samples, weighted to stand for all rows.
"""

from collections.abc import Iterator

import numpy as np

from deapclust._base.arrays import Floats, sum_by
from deapclust.adapters.kmeans_toolbox import toolbox_for
from deapclust.algorithms import Stop
from deapclust.algorithms.budget import Budget
from deapclust.algorithms.run import Population, Run
from deapclust.custom_operators.kmeans.centroids import individual_around, lloyd_hartigan_search
from deapclust.custom_operators.kmeans.swaps import Survey
from deapclust.geometry.lloyd import assign
from deapclust.objectives.kmeans import KMeansObjective
from deapclust.search.method import Method
from deapclust.search.settings import SETTINGS

ONE_FOUNDER = Budget(1, Stop(iterations=1), is_default=False)
POLISH_ONLY = Budget(1, Stop(iterations=0), is_default=False)


def founders_agree(run: Run) -> bool:
    """A callback that ends a search whose founders all ended alike."""
    if run.iteration not in (SETTINGS.n_agreeing, run.size + SETTINGS.n_confirming):
        return False
    founders = run.logbook[min(run.iteration, run.size)]  # they come one an iteration
    if not _are_alike([founders["mean"], run.best.fitness.values[0]], SETTINGS.sse_tolerance):
        return False
    return run.iteration > run.size or Survey(run.best.genes, run.toolbox.objective).lie_far_apart


def gains_are_slight(run: Run) -> bool:
    """A callback for a long table, where each generation costs much and may move a few rows."""
    best = run.logbook.select("best")[run.size :]
    return len(best) > SETTINGS.n_generations and _are_alike(
        best[-1 - SETTINGS.n_generations :], SETTINGS.least_gain
    )


def is_long(problem: KMeansObjective) -> bool:
    return len(problem) > SETTINGS.long_table * _summary_size(problem)


def pilot(
    problem: KMeansObjective, method: Method, budget: Budget, rng: np.random.Generator
) -> tuple[Population, Budget]:
    """Mature founders for a long table, the most promising first, and what to spend on them.

    Each has a summary of its own, so a choice that the luck of a sample decides is a disagreement.
    """
    summaries = _summaries(problem, method, rng)
    common = next(summaries)
    starts: list[Floats] = []
    scores: list[float] = []
    while len(starts) < budget.population:
        starts.append(_mature_on(next(summaries), problem, method, rng))
        scores.append(_score_on(common, starts[-1]))
        if len(starts) == SETTINGS.n_agreeing and _are_alike(scores, SETTINGS.summary_tolerance):
            budget = POLISH_ONLY
    _charge(problem, common)
    best_first = np.argsort(scores, kind="stable")[: budget.population]
    return [individual_around(starts[start], problem) for start in best_first], budget


def _summary_size(problem: KMeansObjective) -> int:
    return SETTINGS.summary_rows + SETTINGS.summary_rows_per_cluster * problem.n_clusters


def _summaries(
    problem: KMeansObjective, method: Method, rng: np.random.Generator
) -> Iterator[KMeansObjective]:
    """Samples that favour the rows which a rough solution fits badly, or has few like.

    So a tiny, far cluster is in every one, though the rough solution's plain sample missed it.
    """
    size, weights = _summary_size(problem), problem.weights
    rows = rng.choice(len(problem), size, replace=False)
    rough = _mature_on(problem.sample(rows, weights[rows]), problem, method, rng)
    labels, squares, _ = assign(problem.points, rough)
    problem.work += problem.n_clusters
    errors, shares = weights * squares, weights / sum_by(labels, weights)[labels]
    # The even third ensures more than k different rows, however uneven the weights.
    odds = errors / (errors.sum() or 1) + shares / shares.sum() + 1 / len(problem)
    ends = np.cumsum(odds)
    step = ends[-1] / size
    while True:
        drawn = np.searchsorted(ends[:-1], (np.arange(size) + rng.random(size)) * step)
        rows, times = np.unique(drawn, return_counts=True)
        yield problem.sample(rows, weights[rows] * times * step / odds[rows])


def _mature_on(
    summary: KMeansObjective, problem: KMeansObjective, method: Method, rng: np.random.Generator
) -> Floats:
    """The centroids of one founder."""
    (founder, *_), _ = method.run(toolbox_for(summary, method.operators, rng), ONE_FOUNDER, [])
    _charge(problem, summary)
    return summary.centroids(founder.genes)


def _score_on(summary: KMeansObjective, centroids: Floats) -> float:
    (settled,) = lloyd_hartigan_search(individual_around(centroids, summary), summary)
    return summary.evaluate(settled)[0]


def _charge(problem: KMeansObjective, summary: KMeansObjective) -> None:
    problem.work += round(summary.work * len(summary) / len(problem))


def _are_alike(scores: list[float], tolerance: float) -> bool:
    return max(scores) <= min(scores) * (1 + tolerance)
