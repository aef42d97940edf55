"""From a table of clusterings to one."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np
from deap.base import Toolbox
from deap.tools import HallOfFame, Logbook

from deapclust.adapters.toolbox import OPERATOR_SETS, make_toolbox
from deapclust.algorithms import Stop
from deapclust.algorithms.run import Callback
from deapclust.arrays import Labels
from deapclust.clustering.registry import ALGORITHMS
from deapclust.clustering.result import ConsensusResult, describe
from deapclust.errors import InputError, choose
from deapclust.objectives import OBJECTIVES, ObjectiveChoice
from deapclust.partitions import Ensemble
from deapclust.partitions.encoding import encode_classes
from deapclust.partitions.sampling import sample_rows
from deapclust.partitions.support import place_by_votes
from deapclust.randomness import Seed

# Above this many distinct rows, or this many a cluster if that is more, a sample is searched.
SEARCH_ROWS = 10_000
SEARCH_ROWS_PER_CLUSTER = 50


def consensus(
    labels: Any,
    n_clusters: int,
    algorithm: str = "ga",
    objective: ObjectiveChoice = "information",
    operators: str = "memetic",
    params: Mapping[str, Any] | None = None,
    stop: Stop | None = None,
    X: Any = None,
    truth: Any = None,
    member_weights: Any = None,
    noise: Hashable = -1,
    random_state: Seed = 0,
    callbacks: Iterable[Callback] = (),
) -> ConsensusResult:
    """Merge many clusterings of the same rows into one with exactly `n_clusters` clusters.

    Args:
        labels: one row a sample, one column a base partition; or an Ensemble.
        n_clusters: the number of clusters in the consensus.
        algorithm: the search, by name.
        objective: a name, an Objective subclass, or a function of the labels to maximise.
        operators: "memetic", the strongest, or "published", as in the ensemble paper.
        params: the algorithm's own, such as {"population": 30}.
        stop: limits in place of the algorithm's default ones.
        X: the rows' features, for "sse" and "davies_bouldin".
        truth: the true classes, to score the result. Only "ari_to_truth" searches with them.
        member_weights: a weight for each base partition.
        noise: the label that casts no vote, or None.
        random_state: a seed or a numpy Generator.
        callbacks: functions called with the Run after each iteration; True from one ends it.

    Raises:
        InputError: a ValueError whose message names the cause.
    """
    method = choose("algorithm", algorithm, ALGORITHMS)
    size, stop, settings = method.configure(operators, params, stop)
    ensemble = _as_ensemble(labels, member_weights, noise)
    if truth is not None:
        encode_classes(truth, ensemble.n_samples)  # a mistake shows before the search, not after
    whole = make_toolbox(ensemble, n_clusters, objective, operators, X, truth, random_state)

    def search(toolbox: Toolbox) -> tuple[Labels, Logbook]:
        winners = HallOfFame(1)
        _, logbook = method.function(
            toolbox.population(size),
            toolbox,
            stop=stop,
            halloffame=winners,
            callbacks=callbacks,
            **settings,
        )
        return winners[0].genes, logbook

    sample_size = max(SEARCH_ROWS, SEARCH_ROWS_PER_CLUSTER * n_clusters)
    if operators == "memetic" and whole.objective.votes_only and len(ensemble) > sample_size:
        rows, sample = sample_rows(ensemble, sample_size, whole.rng)
        genes = np.full(len(ensemble), -1, np.int32)
        genes[rows], logbook = search(
            make_toolbox(sample, n_clusters, objective, random_state=whole.rng)
        )
        place_by_votes(ensemble, genes, n_clusters)
        genes = whole.improve(whole.individual(genes))[0].genes
    else:
        genes, logbook = search(whole)
    return describe(genes, whole.objective, logbook).scored_against(truth)


def check_settings(
    algorithm: str,
    objective: ObjectiveChoice,
    operators: str,
    params: Mapping[str, Any] | None,
    stop: Stop | None,
    truth: Any,
) -> bool:
    """Report a mistake before slow work starts. Returns whether the objective is supervised."""
    choose("operator set", operators, OPERATOR_SETS)
    choose("algorithm", algorithm, ALGORITHMS).configure(operators, params, stop)
    chosen = objective if callable(objective) else choose("objective", objective, OBJECTIVES)
    supervised = bool(getattr(chosen, "supervised", False))
    if supervised and truth is None:
        raise InputError(f"the objective {objective!r} needs the true classes (y, or --truth)")
    return supervised


def _as_ensemble(labels: Any, member_weights: Any, noise: Hashable) -> Ensemble:
    if not isinstance(labels, Ensemble):
        return Ensemble(labels, member_weights, noise)
    if member_weights is not None or noise != -1:
        raise InputError("with an Ensemble, give member_weights and noise to Ensemble() itself")
    return labels
