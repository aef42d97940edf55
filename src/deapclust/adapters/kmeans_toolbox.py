"""A DEAP toolbox for a k-means problem."""

from typing import Any

import numpy as np
from deap.base import Toolbox

from deapclust import custom_operators as ops
from deapclust._base.arrays import Floats
from deapclust._base.errors import InputError, choose
from deapclust._base.randomness import Seed, make_rng
from deapclust.objectives.kmeans import KMeansObjective
from deapclust.partitions import Individual
from deapclust.partitions.encoding import as_finite


def make_kmeans_toolbox(
    X: Any,
    n_clusters: int,
    operators: str = "memetic",
    sample_weight: Any = None,
    random_state: Seed = 0,
) -> Toolbox:
    """Build a toolbox whose individuals are partitions of X, scored by their sum of squares.

    It registers `population`, `individual`, `clone`, `evaluate`, `mate`, `mutate`, `select`,
    `survive`, `improve`, `refine`, `repair`, `perturb`, `breathe`, `lloyd` and `march`. The genes
    are the distinct rows in an order of their own; `labels` has the input's order.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
        Finite features, taken as they are.
    n_clusters : int
        The number of clusters.
    operators : {"memetic", "published"}, default="memetic"
        Under "memetic", starts are k-means++ and `refine` is the local search. Under "published",
        starts are random rows and `refine` only refills empty clusters.
    sample_weight : array-like of shape (n_samples,), optional
        A weight of 0 or more for each row.
    random_state : int, numpy.random.Generator or None, default=0
        Seeds `toolbox.rng`, from which every operator draws.

    Returns
    -------
    deap.base.Toolbox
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
    starts = {"memetic": ops.spread_population, "published": ops.forgy_population}
    population = choose("operator set", operators, starts)
    features = as_finite(X)
    problem = KMeansObjective(features, n_clusters, as_weights(sample_weight, len(features)))
    rng = make_rng(random_state)

    toolbox = Toolbox()
    toolbox.objective, toolbox.rng = problem, rng
    toolbox.register("clone", Individual.clone)
    toolbox.register("individual", problem.individual)
    toolbox.register("evaluate", problem.evaluate)
    for name, operator in {
        "population": population,
        "mate": ops.matching_crossover,
        "mutate": ops.relocation_mutation,
        "breathe": ops.breathing_mutation,
        "march": ops.march_by_distance,
    }.items():
        toolbox.register(name, operator, problem=problem, rng=rng)
    toolbox.register("improve", ops.lloyd_hartigan_search, problem=problem)
    toolbox.register("lloyd", ops.lloyd_steps, problem=problem)
    toolbox.register("perturb", ops.redraw_mutation, rng=rng)
    toolbox.register("repair", ops.fill_small_clusters, rng=rng)
    toolbox.register("refine", toolbox.improve if operators == "memetic" else toolbox.repair)
    toolbox.register("select", ops.select_tournament, rng=rng)
    toolbox.register("survive", ops.select_distinct_best)
    return toolbox


def as_weights(sample_weight: Any, n_rows: int) -> Floats:
    weights = np.asarray(1.0 if sample_weight is None else sample_weight, np.float64)
    if weights.shape not in ((), (n_rows,)):
        raise InputError(f"sample_weight has the shape {weights.shape}, but X has {n_rows} rows")
    if not (np.isfinite(weights) & (weights >= 0)).all() or not weights.any():
        raise InputError("sample_weight must be finite and not negative, and not all weights zero")
    return np.broadcast_to(weights, n_rows)
