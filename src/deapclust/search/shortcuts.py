"""What shortens a consensus search: a sample of a large ensemble, and starts that agree."""

from collections.abc import Sequence

from deap.base import Toolbox
from deap.tools import Logbook

from deapclust._base.arrays import Ints
from deapclust.adapters.toolbox import make_toolbox
from deapclust.algorithms.run import Callback, Run
from deapclust.custom_operators import select_best, select_distinct_best
from deapclust.ensembles.ensemble import Ensemble
from deapclust.ensembles.sampling import enough_rows, sample_members, sample_rows
from deapclust.ensembles.support import extend_by_votes
from deapclust.partitions import Individual
from deapclust.search.method import Method
from deapclust.search.settings import SETTINGS


def is_large(ensemble: Ensemble, k: int) -> bool:
    return len(ensemble) > _size(SETTINGS.search_rows, ensemble, k) or _is_wide(ensemble)


def search_on_sample(
    whole: Toolbox, method: Method, callbacks: list[Callback]
) -> tuple[Individual, Logbook]:
    ensemble, k, rng, budget = whole.ensemble, whole.objective.n_clusters, whole.rng, method.budget
    few = ensemble
    if _is_wide(ensemble):
        few = sample_members(ensemble, round(SETTINGS.search_votes / ensemble.density), rng)

    def toolbox_on(size: int) -> tuple[Ints, Toolbox]:
        rows, sample = sample_rows(few, _size(size, few, k), rng)
        return rows, make_toolbox(sample, k, method.objective, random_state=rng)

    rows, toolbox = toolbox_on(SETTINGS.pilot_rows)
    ends = _pilot(toolbox) if budget.is_default and len(rows) < len(few) else []
    if count_alike(ends) >= SETTINGS.agreeing:
        budget = budget.shortened()
        toolbox.register("population", select_best, ends)
    else:
        whole.objective.work += toolbox.objective.work
        rows, toolbox = toolbox_on(SETTINGS.search_rows)
    population, logbook = method.run(toolbox, budget, callbacks)
    whole.objective.work += toolbox.objective.work

    finalists = []
    for winner in select_distinct_best(population, 1 if few is ensemble else SETTINGS.finalists):
        genes = extend_by_votes(ensemble, rows, toolbox.individual(winner).genes, k)
        finalists += whole.improve(whole.individual(genes))
    if few is ensemble:
        return finalists[0], logbook
    return _best_on_all_members(finalists, whole, budget.is_default), logbook


def _best_on_all_members(finalists: list[Individual], whole: Toolbox, has_time: bool) -> Individual:
    for finalist in finalists:
        finalist.fitness.values = whole.evaluate(finalist)
    (best,) = select_best(finalists, 1)
    for _ in range(SETTINGS.last_mutations if has_time else 0):
        best = _or_better_mutant(best, whole)
    return best


def _pilot(toolbox: Toolbox) -> list[Individual]:
    """A few local optima. A start that has only joined two clusters is soon mended by mutation."""
    ends = [_improved(start, toolbox) for start in toolbox.population(SETTINGS.pilot_starts)]
    for _ in range(SETTINGS.pilot_mutations):
        if count_alike(ends) >= SETTINGS.agreeing:
            break
        ends = [_or_better_mutant(end, toolbox) for end in ends]
    return ends


def _improved(individual: Individual, toolbox: Toolbox) -> Individual:
    (individual,) = toolbox.improve(individual)
    individual.fitness.values = toolbox.evaluate(individual)
    return individual


def _or_better_mutant(individual: Individual, toolbox: Toolbox) -> Individual:
    (mutant,) = toolbox.mutate(toolbox.clone(individual))
    return select_best([individual, _improved(mutant, toolbox)], 1)[0]


def _is_wide(ensemble: Ensemble) -> bool:
    return ensemble.density * ensemble.n_members > 2 * SETTINGS.search_votes


def _size(rows: int, ensemble: Ensemble, k: int) -> int:
    return max(rows, SETTINGS.rows_per_cluster * k, enough_rows(ensemble))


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
