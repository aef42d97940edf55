"""A DEAP toolbox for a consensus problem."""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import Any

import numpy as np

from deapclust import custom_operators as ops
from deapclust._base.arrays import Data
from deapclust._base.errors import InputError, choose, whole_number
from deapclust._base.randomness import Seed, make_rng
from deapclust.adapters.across_k import AcrossK
from deapclust.adapters.seeded_toolbox import Link, SeededToolbox, delegate
from deapclust.algorithms.run import PAPER_STOP
from deapclust.constraints.constraints import Constraints, read_constraints
from deapclust.custom_operators.construction import AlignedVotes, grow_from_seeds, soft_votes
from deapclust.custom_operators.guidance import constrain
from deapclust.ensembles.ensemble import Ensemble
from deapclust.objectives import Objective, ObjectiveChoice, make_objective
from deapclust.objectives.base import problem_entries
from deapclust.partitions import Individual


@problem_entries
def make_toolbox(
    ensemble: Ensemble,
    n_clusters: int | Iterable[int],
    objective: ObjectiveChoice = "information",
    operators: str = "memetic",
    X: Data = None,
    truth: Data = None,
    random_state: Seed = 0,
    *,
    must_link: Data = None,
    cannot_link: Data = None,
    min_size: int | None = None,
) -> SeededToolbox:
    """Build a DEAP toolbox whose individuals are partitions of the ensemble's rows.

    It registers `population`, `individual`, `clone`, `evaluate`, `mate`, `mutate`, `select`,
    `survive`, `improve`, `refine`, `repair`, `relink`, `perturb`, `align`, `votes`, `construct`,
    `scout`, `swarm` and `march`. A slot that calls another calls what is registered there now.

    Parameters
    ----------
    n_clusters : int or iterable of int
        Given several, as by a range, individuals differ in k. Then `split` and `merge` are
        registered too, and `mutate` may call them. The objective must not favour the most
        clusters, or the fewest, unless another pulls against it.
    operators : {"memetic", "published"}, default="memetic"
        Good starts and a full local search on every new individual, or the paper's operators.
    random_state : int, numpy.random.Generator or None, default=0
        Seeds `toolbox.rng`, from which every operator draws.
    must_link, cannot_link, min_size
        As in `consensus`. Each row then has its own gene. Every slot returns individuals that
        meet them; after an operator of your own, call `repair`.

    Returns
    -------
    SeededToolbox
        Its attributes `ensemble`, `objective` and `rng` are the ones to give to further operators.

    Examples
    --------
    >>> import deapclust as dc
    >>> labels = [[0, 1, 0], [0, 1, 0], [0, 1, 1], [1, 0, 1], [1, 0, 2], [1, 0, 2]]
    >>> toolbox = dc.make_toolbox(dc.Ensemble(labels), 2, "ari")
    >>> (best,) = toolbox.improve(toolbox.individual([0, 0, 1, 1, 1, 1]))
    >>> best.labels.tolist()
    [0, 0, 0, 1, 1, 1]
    """
    choose("operator set", operators, OPERATOR_SETS)
    if not isinstance(ensemble, Ensemble):
        raise InputError("make_toolbox takes an Ensemble; wrap the labels in Ensemble(labels)")
    ks, rng = _checked_ks(n_clusters, ensemble.n_samples), make_rng(random_state)
    known = read_constraints(must_link, cannot_link, min_size, ensemble.n_samples, ensemble.index)
    return build_toolbox(ensemble, ks, objective, operators, X, truth, rng, known)


def build_toolbox(
    ensemble: Ensemble,
    ks: Sequence[int],
    objective: ObjectiveChoice,
    operators: str,
    X: Data,
    truth: Data,
    rng: np.random.Generator,
    constraints: Constraints | None,
) -> SeededToolbox:
    """`ks` rise. The toolbox's `objective` is that of the largest, and all share its meter."""
    bound = constrain(ensemble, constraints, ks[-1], rng) if constraints else ensemble
    if operators == "published":
        bound = bound.uncollapsed()
    scorer = make_objective(objective, bound, ks[-1], X, truth)
    toolbox = _at_one_k(scorer, operators, rng)
    if len(ks) > 1:
        scorers = [scorer.resized(k, scorer.meter) for k in ks]
        if constraints:
            for each in scorers[:-1]:  # the way to meet them depends on k
                each.ensemble = constrain(ensemble, constraints, each.n_clusters, rng)
        toolboxes = {each.n_clusters: _at_one_k(each, operators, rng) for each in scorers}
        AcrossK(toolboxes).register(toolbox)
    for name in ("mate", "mutate", *(("relink", "perturb") if bound.rules else ())):
        operator = getattr(toolbox, name)
        links = {slot: link for slot, link in operator.keywords.items() if isinstance(link, Link)}
        links["repair"] = Link(toolbox.repair)
        toolbox.register(name, _then_repair, operator=operator, **links)
    return toolbox


def _checked_ks(n_clusters: int | Iterable[int], n_rows: int) -> list[int]:
    if isinstance(n_clusters, str) or not isinstance(n_clusters, Iterable):
        return [whole_number("n_clusters", n_clusters, 1)]
    # A longer range than this holds a k that the objective will refuse.
    ks = {whole_number("n_clusters", k, 1) for k in islice(n_clusters, n_rows + 1)}
    if not ks:
        raise InputError("n_clusters lists no value")
    return sorted(ks)


def _at_one_k(scorer: Objective, operators: str, rng: np.random.Generator) -> SeededToolbox:
    toolbox = SeededToolbox(rng)
    toolbox.ensemble, toolbox.objective = scorer.ensemble, scorer
    toolbox.register("individual", scorer.individual)
    toolbox.register("evaluate", scorer.evaluate)
    toolbox.register("select", ops.select_tournament, rng=rng)
    toolbox.register(
        "repair",
        ops.repair,
        ensemble=scorer.ensemble,
        rng=rng,
        min_size=scorer.min_size,
        n_clusters=scorer.n_clusters,
    )
    toolbox.register("swarm", _swarm, rng=rng)
    OPERATOR_SETS[operators](toolbox, scorer, rng)
    toolbox.register("march", ops.march_by_votes, votes=Link(toolbox.votes), rng=rng)
    return toolbox


def _register_memetic(
    toolbox: SeededToolbox, objective: Objective, rng: np.random.Generator
) -> None:
    k = objective.n_clusters
    data = {"ensemble": objective.ensemble, "n_clusters": k}
    toolbox.register("population", ops.memetic_population, objective=objective, rng=rng)
    toolbox.register("mate", ops.aligned_crossover, rng=rng, **data)
    if objective.merges_exactly:
        toolbox.register("mutate", ops.regroup_mutation, objective=objective, rng=rng)
    else:
        toolbox.register("mutate", ops.merge_split_mutation, rng=rng, **data)
    toolbox.register("improve", ops.full_local_search, objective=objective, rng=rng)
    toolbox.register("refine", delegate, improve=Link(toolbox.improve))
    toolbox.register("survive", ops.select_distinct_best)
    toolbox.register("relink", ops.block_relinking, objective=objective, rng=rng)
    toolbox.register("perturb", ops.shake_mutation, mutate=Link(toolbox.mutate), n_clusters=k)
    toolbox.register("align", ops.align_names, **data)
    toolbox.register("votes", soft_votes, objective=objective)
    toolbox.register("construct", grow_from_seeds, objective=objective, rng=rng)
    toolbox.register("scout", delegate, 0.5, construct=Link(toolbox.construct))


def _register_published(
    toolbox: SeededToolbox, objective: Objective, rng: np.random.Generator
) -> None:
    toolbox.stop = PAPER_STOP
    toolbox.register("population", ops.published_population, objective=objective, rng=rng)
    toolbox.register("mate", ops.two_point_crossover, rng=rng)
    toolbox.register("mutate", ops.relabel_mutation, rng=rng, n_clusters=objective.n_clusters)
    toolbox.register("improve", ops.one_pass_local_search, objective=objective, rng=rng)
    toolbox.register("refine", delegate, repair=Link(toolbox.repair))
    toolbox.register("survive", ops.select_best)
    toolbox.register("relink", ops.path_relinking, objective=objective, rng=rng)
    toolbox.register("perturb", ops.redraw_mutation, rng=rng, n_clusters=objective.n_clusters)
    toolbox.register("align", _keep_names)
    aligned = AlignedVotes(objective, rng)
    toolbox.register("votes", aligned.votes)
    toolbox.register("construct", aligned.construct)
    toolbox.register("scout", aligned.scout)


def _swarm(*arguments: Any, **keywords: Any) -> Any:
    from deapclust.adapters.swarm import Swarm  # pyswarms takes a second to import

    return Swarm(*arguments, **keywords)


def _keep_names(individual: Individual, reference: Individual) -> tuple[Individual]:
    return (individual,)


OPERATOR_SETS = {"memetic": _register_memetic, "published": _register_published}


def _then_repair(
    *individuals: Individual,
    operator: Callable[..., tuple[Individual, ...]],
    repair: Callable[[Individual], object],
    **links: Link,
) -> tuple[Individual, ...]:
    children = operator(*individuals, **links)
    for child in children:
        if not child.fitness.valid:
            repair(child)
    return children
