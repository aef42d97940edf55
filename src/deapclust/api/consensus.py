"""From a table of clusterings to one."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, Literal

import pandas as pd

from deapclust._base.arrays import Data
from deapclust._base.errors import InputError
from deapclust._base.process_state import keeping_warning_filters
from deapclust._base.progress import OnProgress, reporting_to
from deapclust._base.randomness import Seed
from deapclust.algorithms import Stop
from deapclust.algorithms.run import Callback
from deapclust.api.result import ConsensusResult
from deapclust.api.road import Request, combine_ensemble
from deapclust.constraints.constraints import read_constraints
from deapclust.ensembles.ensemble import Ensemble
from deapclust.objectives import ObjectiveChoice
from deapclust.search.consensus import ConsensusProblem
from deapclust.selection.scans import KChoice
from deapclust.tables.encoding import as_native, as_table
from deapclust.tables.long_tables import for_each_item
from deapclust.tables.matching import in_order_of
from deapclust.tables.noise import AUTO, named_noise


@keeping_warning_filters()
def consensus(
    labels: Data,
    n_clusters: KChoice = "auto",
    algorithm: str = "ga",
    objective: ObjectiveChoice | None = None,
    operators: str = "memetic",
    params: Mapping[str, Any] | None = None,
    stop: Stop | None = None,
    X: Data = None,
    truth: Data = None,
    member_weights: Data = None,
    noise: Any = AUTO,
    random_state: Seed = 0,
    callbacks: Iterable[Callback] = (),
    on_progress: OnProgress | None = None,
    *,
    long: Sequence[Hashable] | Literal[False] | None = None,
    must_link: Data = None,
    cannot_link: Data = None,
    min_size: int | None = None,
) -> ConsensusResult:
    """Merge many clusterings of the same rows into one with exactly `n_clusters` clusters.

    Parameters
    ----------
    labels : array-like, DataFrame or Ensemble
        One row a sample, one column a base partition. Or a DataFrame with a row for each item
        and rater; the result then has a row for each item, named in its `index`.
    n_clusters : int, range or "auto"
        The number of clusters, or the values to choose it from.
    algorithm : str
        The search, by name.
    objective : str, Objective subclass or callable, optional
        A function of the labels is maximised. By default "information". "nsga2" takes two, by
        default ("ari", "ari_spread").
    operators : {"memetic", "published"}
        The strongest, or those of the ensemble paper.
    params : dict, optional
        The algorithm's own, such as {"population": 30}.
    stop : Stop, optional
        Limits in place of the algorithm's default ones.
    X : array-like, optional
        The rows' features, for "sse", "connectivity" and the validity indices, as "silhouette".
    truth : array-like, optional
        The true classes, to score the result. Only "ari_to_truth" searches with them. Like `X`,
        it is matched to the labels by its pandas index, if both have one.
    member_weights : sequence or dict, optional
        A weight for each base partition.
    noise : label, list of labels, None or "auto"
        What casts no vote. By default -1, unless it may be an answer.
    random_state : int or Generator
        The same seed gives the same result.
    callbacks : iterable of callable
        Each is called with the Run after each iteration; True from one ends the search.
    on_progress : callable, optional
        Called with a stage, and its steps done and to do, while k is chosen.
    long : (item, rater, answer) or False, optional
        The columns of a table with a row for each answer, or False if it is no such table. By
        default they are recognised.
    must_link, cannot_link : sequence of pairs, optional
        Rows that share a cluster, and rows that do not, by position from 0 or by a name that is
        text; or by their numbers in the index, if those cannot be positions. They always hold,
        and pull similar rows along.
    min_size : int, optional
        The fewest rows that a cluster may hold.

    Returns
    -------
    ConsensusResult
        The labels, and how far to trust them.

    Raises
    ------
    InputError
        A ValueError whose message names the cause.

    Examples
    --------
    >>> import deapclust as dc
    >>> labels = [["a", 0, 1], ["a", 0, 1], ["a", 1, 1], ["b", 1, 2], ["b", 1, 2]]
    >>> dc.consensus(labels, n_clusters=2).labels.tolist()
    [0, 0, 0, 1, 1]
    """
    method = ConsensusProblem.method(algorithm, objective, operators, params, stop)
    labels = as_native(labels)
    ensemble = _as_ensemble(labels, member_weights, noise, long)
    if ensemble is not labels and ensemble.long_columns and truth is not None:
        truth = _for_each_item(truth, labels[ensemble.long_columns[0]], ensemble.n_samples)
    known = read_constraints(must_link, cannot_link, min_size, ensemble.n_samples, ensemble.index)
    request = Request(n_clusters, method, random_state, callbacks, known)
    with reporting_to(on_progress):
        return combine_ensemble(ensemble, request, X, truth)


def _for_each_item(truth: Data, items: pd.Series, n_items: int) -> Any:
    if len(truth) != len(items) or len(items) == n_items:
        return truth
    classes = as_table(in_order_of(items.index, truth, "truth"), "truth")
    return for_each_item(classes.squeeze(axis=1), items)


def _as_ensemble(labels: Data, member_weights: Data, noise: Any, long: Any) -> Ensemble:
    if not isinstance(labels, Ensemble):
        return Ensemble(labels, member_weights, noise, long=long)
    if member_weights is not None or named_noise(noise) != [-1] or long is not None:
        raise InputError("give member_weights, noise and long to Ensemble() itself")
    return labels
