"""Searching a sample of a large ensemble's rows or members, and finishing on the whole."""

from deap.base import Toolbox
from deap.tools import Logbook

from deapclust._base.arrays import Ints
from deapclust.adapters.toolbox import make_toolbox
from deapclust.algorithms.run import Callback
from deapclust.custom_operators import select_best, select_distinct_best
from deapclust.ensembles.ensemble import Ensemble
from deapclust.ensembles.sampling import enough_rows, sample_members, sample_rows
from deapclust.ensembles.support import extend_by_votes
from deapclust.partitions import Individual
from deapclust.search.method import Method
from deapclust.search.settling import AGREEING, count_alike

# The search sees about this many distinct rows, or this many a cluster if that is more,
SEARCH_ROWS = 10_000
ROWS_PER_CLUSTER = 50
# and enough members to cast this many votes a row.
SEARCH_VOTES = 100
# If most of a few starts on a small sample end alike, a long search has nothing to find.
PILOT_ROWS = 1000
PILOT_STARTS, PILOT_MUTATIONS = 6, 2
# A sample of members ranks close rivals unsurely, so this many are finished on all members.
FINALISTS = 4
# It also misplaces small groups of rows that no single move frees, so the best is mutated there.
LAST_MUTATIONS = 3


def is_large(ensemble: Ensemble, k: int) -> bool:
    return len(ensemble) > _size(SEARCH_ROWS, ensemble, k) or _is_wide(ensemble)


def search_on_sample(
    whole: Toolbox, method: Method, callbacks: list[Callback]
) -> tuple[Individual, Logbook]:
    ensemble, k, rng, budget = whole.ensemble, whole.objective.n_clusters, whole.rng, method.budget
    few = ensemble
    if _is_wide(ensemble):
        few = sample_members(ensemble, round(SEARCH_VOTES / ensemble.density), rng)

    def toolbox_on(size: int) -> tuple[Ints, Toolbox]:
        rows, sample = sample_rows(few, _size(size, few, k), rng)
        return rows, make_toolbox(sample, k, method.objective, random_state=rng)

    rows, toolbox = toolbox_on(PILOT_ROWS)
    ends = _pilot(toolbox) if budget.is_default and len(rows) < len(few) else []
    if count_alike(ends) >= AGREEING:
        budget = budget.shortened()
        toolbox.register("population", select_best, ends)
    else:
        whole.objective.work += toolbox.objective.work
        rows, toolbox = toolbox_on(SEARCH_ROWS)
    population, logbook = method.run(toolbox, budget, callbacks)
    whole.objective.work += toolbox.objective.work

    finalists = []
    for winner in select_distinct_best(population, 1 if few is ensemble else FINALISTS):
        genes = extend_by_votes(ensemble, rows, winner.genes, k)
        finalists += whole.improve(whole.individual(genes))
    if few is ensemble:
        return finalists[0], logbook
    return _best_on_all_members(finalists, whole, budget.is_default), logbook


def _best_on_all_members(finalists: list[Individual], whole: Toolbox, has_time: bool) -> Individual:
    for finalist in finalists:
        finalist.fitness.values = whole.evaluate(finalist)
    (best,) = select_best(finalists, 1)
    for _ in range(LAST_MUTATIONS if has_time else 0):
        best = _or_better_mutant(best, whole)
    return best


def _pilot(toolbox: Toolbox) -> list[Individual]:
    """A few local optima. A start that has only joined two clusters is soon mended by mutation."""
    ends = [_improved(start, toolbox) for start in toolbox.population(PILOT_STARTS)]
    for _ in range(PILOT_MUTATIONS):
        if count_alike(ends) >= AGREEING:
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
    return ensemble.density * ensemble.n_members > 2 * SEARCH_VOTES


def _size(rows: int, ensemble: Ensemble, k: int) -> int:
    return max(rows, ROWS_PER_CLUSTER * k, enough_rows(ensemble))
