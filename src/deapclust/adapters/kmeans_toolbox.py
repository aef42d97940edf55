"""A DEAP toolbox for a k-means problem."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from deapclust import custom_operators as ops
from deapclust._base.arrays import Data, Floats
from deapclust._base.errors import InputError, choose
from deapclust._base.randomness import Seed
from deapclust.adapters.seeded_toolbox import Link, SeededToolbox, delegate
from deapclust.objectives.kmeans import KMeansObjective
from deapclust.partitions import Individual
from deapclust.tables.encoding import as_finite

# Each one's first population, and the slot that its `refine` calls.
_OPERATOR_SETS = {
    "memetic": (ops.spread_population, "improve"),
    "published": (ops.assigned_population, "repair"),
}


def make_kmeans_toolbox(
    X: Data,
    n_clusters: int,
    operators: str = "memetic",
    sample_weight: Data = None,
    random_state: Seed = 0,
) -> SeededToolbox:
    """Build a toolbox whose individuals are partitions of X, scored by their sum of squares.

    It registers `population`, `individual`, `clone`, `evaluate`, `mate`, `mutate`, `select`,
    `survive`, `improve`, `refine`, `repair`, `perturb`, `breathe`, `swap`, `lloyd` and `march`. The
    genes are the distinct rows in the input's order; `labels` has an entry for every row.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
        Finite features, taken as they are.
    n_clusters : int
        The number of clusters.
    operators : {"memetic", "published"}, default="memetic"
        Under "memetic", starts are k-means++ and `refine` is the local search. Under "published",
        starts are random assignments and `refine` only refills empty clusters.
    sample_weight : array-like of shape (n_samples,), optional
        A weight of 0 or more for each row.
    random_state : int, numpy.random.Generator or None, default=0
        Seeds `toolbox.rng`, from which every operator draws.

    Returns
    -------
    SeededToolbox
        Its attributes `objective` and `rng` are the ones to give to further operators.

    Examples
    --------
    >>> import deapclust as dc
    >>> X = [[0.0], [1.0], [10.0], [11.0]]
    >>> toolbox = dc.make_kmeans_toolbox(X, 2)
    >>> (best,) = toolbox.improve(toolbox.population(1)[0])
    >>> toolbox.evaluate(best)
    (1.0,)
    """
    problem = make_kmeans_objective(X, n_clusters, sample_weight)
    return toolbox_for(problem.in_input_order(), operators, random_state)


def make_kmeans_objective(X: Data, n_clusters: int, sample_weight: Data) -> KMeansObjective:
    features = as_finite(X)
    return KMeansObjective(features, n_clusters, as_weights(sample_weight, len(features)))


def toolbox_for(problem: KMeansObjective, operators: str, random_state: Seed) -> SeededToolbox:
    population, refiner = choose("operator set", operators, _OPERATOR_SETS)
    toolbox = SeededToolbox(random_state)
    toolbox.objective, rng, k = problem, toolbox.rng, problem.n_clusters
    toolbox.register("individual", problem.individual)
    toolbox.register("evaluate", problem.evaluate)
    for name, operator in {
        "population": population,
        "mate": ops.matching_crossover,
        "mutate": ops.relocation_mutation,
        "breathe": ops.breathing_mutation,
        "swap": ops.swap_search,
    }.items():
        toolbox.register(name, operator, problem=problem, rng=rng)
    toolbox.register("improve", ops.lloyd_hartigan_search, problem=problem)
    toolbox.register("lloyd", ops.lloyd_steps, problem=problem)
    toolbox.register("perturb", ops.redraw_mutation, rng=rng, n_clusters=k)
    toolbox.register("repair", ops.fill_small_clusters, rng=rng, n_clusters=k)
    toolbox.register("refine", delegate, **{refiner: Link(getattr(toolbox, refiner))})
    links = {name: Link(getattr(toolbox, name)) for name in ("refine", "evaluate")}
    toolbox.register("march", _march, problem=problem, rng=rng, refiner=refiner, **links)
    toolbox.register("select", ops.select_tournament, rng=rng)
    toolbox.register("survive", ops.select_distinct_best)
    return toolbox


def _march(
    ants: Sequence[Individual],
    *colony: Any,
    refiner: str,
    refine: Link,
    evaluate: Link,
    **data: Any,
) -> None:
    """The march repairs and scores its ants. That stands only if the toolbox would do the same."""
    ops.march_by_distance(ants, *colony, **data)
    if refiner != "repair" or refine.is_replaced or evaluate.is_replaced:
        for ant in ants:
            del ant.fitness.values


def as_weights(sample_weight: Data, n_rows: int) -> Floats:
    weights = np.asarray(1.0 if sample_weight is None else sample_weight, np.float64)
    if weights.shape not in ((), (n_rows,)):
        raise InputError(f"sample_weight has the shape {weights.shape}, but X has {n_rows} rows")
    if not (np.isfinite(weights) & (weights >= 0)).all() or not weights.any():
        raise InputError("sample_weight must be finite and not negative, and not all weights zero")
    return np.broadcast_to(weights, n_rows)
