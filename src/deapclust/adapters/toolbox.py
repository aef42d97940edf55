"""A DEAP toolbox for a consensus problem."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from deap.base import Toolbox

from deapclust import custom_operators as ops
from deapclust._base.errors import InputError, choose
from deapclust._base.randomness import Seed, make_rng
from deapclust.adapters.swarm import Swarm
from deapclust.custom_operators.construction import AlignedVotes, grow_from_seeds, soft_votes
from deapclust.objectives import Objective, ObjectiveChoice, can_merge_exactly, make_objective
from deapclust.partitions import Ensemble, Individual


def make_toolbox(
    ensemble: Ensemble,
    n_clusters: int,
    objective: ObjectiveChoice = "information",
    operators: str = "memetic",
    X: Any = None,
    truth: Any = None,
    random_state: Seed = 0,
) -> Toolbox:
    """Build a DEAP toolbox whose individuals are partitions of the ensemble's rows.

    It registers `population`, `individual`, `clone`, `evaluate`, `mate`, `mutate`, `select`,
    `survive`, `improve`, `refine`, `repair`, `relink`, `perturb`, `align`, `votes`, `construct`,
    `scout`, `swarm` and `march`.

    Parameters
    ----------
    ensemble : Ensemble
        The base partitions.
    n_clusters : int
        The number of clusters.
    objective : str, Objective subclass, callable, or a pair of them, default="information"
        A name in `OBJECTIVES`, a class, or a function of the labels to maximise. A pair is for
        `nsga2`.
    operators : {"memetic", "published"}, default="memetic"
        Good starts and a full local search on every new individual, or the paper's operators.
    X : array-like of shape (n_samples, n_features), optional
        The features, for an objective that needs them.
    truth : array-like of shape (n_samples,), optional
        The true classes. Only a supervised objective receives them.
    random_state : int, numpy.random.Generator or None, default=0
        Seeds `toolbox.rng`, from which every operator draws.

    Returns
    -------
    deap.base.Toolbox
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
    register_operators = choose("operator set", operators, OPERATOR_SETS)
    if not isinstance(ensemble, Ensemble):
        raise InputError("make_toolbox takes an Ensemble; wrap the labels in Ensemble(labels)")
    if operators == "published":
        ensemble = ensemble.uncollapsed()
    rng = make_rng(random_state)
    scorer = make_objective(objective, ensemble, n_clusters, X, truth)

    toolbox = Toolbox()
    toolbox.ensemble, toolbox.objective, toolbox.rng = scorer.ensemble, scorer, rng
    toolbox.register("clone", Individual.clone)
    toolbox.register("individual", scorer.individual)
    toolbox.register("evaluate", scorer.evaluate)
    toolbox.register("select", ops.select_tournament, rng=rng)
    toolbox.register(
        "repair", ops.repair, ensemble=scorer.ensemble, rng=rng, min_size=scorer.min_size
    )
    toolbox.register("swarm", Swarm, individual=scorer.individual)
    register_operators(toolbox, scorer, rng)
    toolbox.register("march", ops.march_by_votes, votes=toolbox.votes, rng=rng)
    for name in ("mate", "mutate"):
        toolbox.register(name, partial(_then_repair, getattr(toolbox, name), toolbox.repair))
    return toolbox


def _register_memetic(toolbox: Toolbox, objective: Objective, rng: np.random.Generator) -> None:
    ensemble = objective.ensemble
    toolbox.register("population", ops.memetic_population, objective=objective, rng=rng)
    toolbox.register("mate", ops.aligned_crossover, ensemble=ensemble, rng=rng)
    if can_merge_exactly(type(objective)):
        toolbox.register("mutate", ops.regroup_mutation, objective=objective, rng=rng)
    else:
        toolbox.register("mutate", ops.merge_split_mutation, ensemble=ensemble, rng=rng)
    toolbox.register("improve", ops.full_local_search, objective=objective, rng=rng)
    toolbox.register("refine", toolbox.improve)
    toolbox.register("survive", ops.select_distinct_best)
    toolbox.register("relink", ops.block_relinking, objective=objective, rng=rng)
    toolbox.register("perturb", ops.shake_mutation, mutate=toolbox.mutate)
    toolbox.register("align", ops.align_names, ensemble=ensemble)
    toolbox.register("votes", soft_votes, objective=objective)
    toolbox.register("construct", grow_from_seeds, objective=objective, rng=rng)
    toolbox.register("scout", toolbox.construct, 0.5)


def _register_published(toolbox: Toolbox, objective: Objective, rng: np.random.Generator) -> None:
    toolbox.register("population", ops.published_population, objective=objective, rng=rng)
    toolbox.register("mate", ops.two_point_crossover, rng=rng)
    toolbox.register("mutate", ops.relabel_mutation, rng=rng)
    toolbox.register("improve", ops.one_pass_local_search, objective=objective, rng=rng)
    toolbox.register("refine", toolbox.repair)
    toolbox.register("survive", ops.select_best)
    toolbox.register("relink", ops.path_relinking, objective=objective, rng=rng)
    toolbox.register("perturb", ops.redraw_mutation, rng=rng)
    toolbox.register("align", _keep_names)
    aligned = AlignedVotes(objective, rng)
    toolbox.register("votes", aligned.votes)
    toolbox.register("construct", aligned.construct)
    toolbox.register("scout", aligned.scout)


def _keep_names(individual: Individual, reference: Individual) -> tuple[Individual]:
    return (individual,)


OPERATOR_SETS = {"memetic": _register_memetic, "published": _register_published}


def _then_repair(
    operator: Callable[..., tuple[Individual, ...]],
    repair: Callable[[Individual], object],
    *individuals: Individual,
) -> tuple[Individual, ...]:
    children = operator(*individuals)
    for child in children:
        if not child.fitness.valid:
            repair(child)
    return children
