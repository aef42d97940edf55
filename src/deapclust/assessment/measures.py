"""The ensemble paper's measures of one consensus: performance, robustness and novelty."""

from copy import copy
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

from deapclust._base.arrays import Data, Labels
from deapclust._base.docstrings import shared_entries
from deapclust._base.errors import InputError
from deapclust.assessment.settings import SETTINGS
from deapclust.ensembles.ensemble import Ensemble
from deapclust.ensembles.support import place_by_votes
from deapclust.objectives import Objective, ObjectiveChoice, ignores_junk, make_objective
from deapclust.tables.encoding import encode_classes
from deapclust.tables.matching import in_order_of

_described = shared_entries(
    """
    Parameters
    ----------
    labels : array-like of int
        The consensus: one cluster a row.
    base : array-like or Ensemble
        The base partitions, one in each column.
    objective
        As in `deapclust.consensus`.
    X
        As in `deapclust.consensus`.
    truth
        As in `deapclust.consensus`.

    Returns
    -------
    float
    """
)


@_described
def performance(
    labels: Data,
    base: Any,
    objective: ObjectiveChoice = "information",
    X: Data = None,
    truth: Data = None,
) -> float:
    """The objective's score for the consensus `labels` of the base partitions `base`.

    Examples
    --------
    >>> from deapclust.experiments import performance
    >>> performance([0, 0, 1, 1], [["a", 1], ["a", 1], ["b", 2], ["b", 2]], "ari")
    1.0
    """
    scorer, genes = _problem(labels, base, objective, X, truth)
    return scorer.score(genes)


@_described
def robustness(
    labels: Data,
    base: Any,
    objective: ObjectiveChoice = "information",
    X: Data = None,
    truth: Data = None,
) -> float:
    """By how much the consensus scores better than the mean base partition; positive is better."""
    scorer, genes = _problem(labels, base, objective, X, truth)
    return robustness_of(scorer.score(genes), scorer)


@_described
def novelty(labels: Data, base: Any) -> float:
    """The mean share of rows on which the consensus and a base partition differ, once aligned."""
    scorer, genes = _problem(labels, base, "ari", None, None)
    return novelty_of(genes, scorer.ensemble)


def robustness_of(score: float, objective: Objective) -> float:
    """A base partition is scored at its own k. Rows that it did not see go by the others' votes."""
    ensemble, scores = objective.ensemble, []
    weighted = np.flatnonzero(objective.member_shares > 0)
    most = round(np.interp(ensemble.sparse_votes.n_votes, SETTINGS.votes, SETTINGS.members_scored))
    for member in weighted[:: -(-len(weighted) // most)]:
        genes = ensemble.member_labels(member)
        own_k = int(genes.max()) + 1
        place_by_votes(ensemble, genes, own_k)
        scores.append(objective.unpenalised().resized(own_k).score(genes))
    return objective.sign * (score - float(np.mean(scores)))


def novelty_of(genes: Labels, ensemble: Ensemble) -> float:
    tables = np.split(ensemble.tally(genes, int(genes.max()) + 1), ensemble.offsets[1:-1])
    matched = [
        table[linear_sum_assignment(table, maximize=True)].sum() / table.sum() for table in tables
    ]
    return 1 - float(np.mean(matched))


def _problem(
    labels: Data, base: Any, objective: ObjectiveChoice, X: Data, truth: Data
) -> tuple[Objective, Labels]:
    ensemble = base if isinstance(base, Ensemble) else Ensemble(base)
    ensemble = (ensemble.without_junk() if ignores_junk(objective) else ensemble).uncollapsed()
    labels = in_order_of(ensemble.index, labels, "labels")
    if np.shape(labels) != (ensemble.n_samples,):
        raise InputError(
            f"labels must hold one cluster for each of the {ensemble.n_samples:,} rows"
        )
    genes = encode_classes(np.asarray(labels)[ensemble.row_of >= 0], len(ensemble))
    if genes.min() < 0:
        raise InputError("labels has no cluster for a row that has votes")
    ensemble = copy(ensemble)
    ensemble.n_distinct_rows = len(ensemble)  # given labels may split rows with the same votes
    return make_objective(objective, ensemble, int(genes.max()) + 1, X, truth), genes
