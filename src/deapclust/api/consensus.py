"""From a table of clusterings to one."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import pandas as pd

from deapclust._base.errors import InputError
from deapclust._base.randomness import Seed, draw_seed, make_rng
from deapclust.adapters.toolbox import make_toolbox
from deapclust.algorithms import Stop
from deapclust.algorithms.run import Callback, as_callbacks
from deapclust.assessment.choosing_k import KChoice, OnProgress
from deapclust.assessment.confirming_k import consensus_at_best_k
from deapclust.assessment.references import from_labels
from deapclust.assessment.result import ConsensusResult, describe
from deapclust.custom_operators import pareto_front
from deapclust.objectives import ObjectiveChoice
from deapclust.objectives.information import Information
from deapclust.objectives.pair import ObjectivePair
from deapclust.partitions import Ensemble
from deapclust.partitions.encoding import encode_classes, in_order_of
from deapclust.search.large_tables import is_large, search_on_sample
from deapclust.search.method import Settings, check_settings


def consensus(
    labels: Any,
    n_clusters: KChoice = "auto",
    algorithm: str = "ga",
    objective: ObjectiveChoice | None = None,
    operators: str = "memetic",
    params: Mapping[str, Any] | None = None,
    stop: Stop | None = None,
    X: Any = None,
    truth: Any = None,
    member_weights: Any = None,
    noise: Hashable = -1,
    random_state: Seed = 0,
    callbacks: Iterable[Callback] = (),
    on_progress: OnProgress | None = None,
) -> ConsensusResult:
    """Merge many clusterings of the same rows into one with exactly `n_clusters` clusters.

    Args:
        labels: one row a sample, one column a base partition; or an Ensemble.
        n_clusters: the number of clusters in the consensus; or a range, or "auto", to choose.
        algorithm: the search, by name.
        objective: a name, an Objective subclass, or a function of the labels to maximise.
            By default "information". "nsga2" takes two, by default ("ari", "ari_spread").
        operators: "memetic", the strongest, or "published", as in the ensemble paper.
        params: the algorithm's own, such as {"population": 30}.
        stop: limits in place of the algorithm's default ones.
        X: the rows' features, for "sse" and "davies_bouldin".
        truth: the true classes, to score the result. Only "ari_to_truth" searches with them.
        member_weights: a weight for each base partition.
        noise: the label that casts no vote, or None.
        random_state: a seed or a numpy Generator.
        callbacks: functions called with the Run after each iteration; True from one ends it.
        on_progress: called with a stage, and its steps done and to do, while k is chosen.

    Raises:
        InputError: a ValueError whose message names the cause.
    """
    settings = check_settings(algorithm, objective, operators, params, stop, truth is not None)
    ensemble = _as_ensemble(labels, member_weights, noise)
    if isinstance(truth, pd.Series) and isinstance(labels, pd.DataFrame):
        truth = in_order_of(labels.index, truth)
    if truth is not None:
        encode_classes(truth, ensemble.n_samples)  # a mistake shows before the search, not after
    callbacks = as_callbacks(callbacks)
    return consensus_at_best_k(
        n_clusters,
        lambda _: from_labels(ensemble),
        lambda k, rng: find_consensus(ensemble, k, settings, X, truth, rng, callbacks),
        make_rng(random_state),
        on_progress,
    )


def find_consensus(
    ensemble: Ensemble,
    n_clusters: int,
    settings: Settings,
    X: Any = None,
    truth: Any = None,
    random_state: Seed = 0,
    callbacks: Iterable[Callback] = (),
) -> ConsensusResult:
    """`consensus`, once its arguments are checked."""
    if settings.objective in (Information, Information.name) and n_clusters > 1:
        clean = ensemble.without_junk()
        ensemble = clean if clean.n_distinct_rows >= n_clusters else ensemble
    toolbox = make_toolbox(
        ensemble, n_clusters, settings.objective, settings.operators, X, truth, random_state
    )
    objective, front = toolbox.objective, []
    if settings.operators == "memetic" and objective.votes_only and is_large(ensemble, n_clusters):
        best, logbook = search_on_sample(toolbox, settings, list(callbacks))
    else:
        population, logbook = settings.search(toolbox, list(callbacks))
        best = population[0]
        if isinstance(objective, ObjectivePair):
            front = pareto_front(population)
            best = objective.compromise(front)
    return describe(best.genes, objective, logbook, front, draw_seed(toolbox.rng)).scored_against(
        truth
    )


def _as_ensemble(labels: Any, member_weights: Any, noise: Hashable) -> Ensemble:
    if not isinstance(labels, Ensemble):
        return Ensemble(labels, member_weights, noise)
    if member_weights is not None or noise != -1:
        raise InputError("with an Ensemble, give member_weights and noise to Ensemble() itself")
    return labels
