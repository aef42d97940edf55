"""Making base partitions from features, by a recipe."""

import math
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import pairwise_distances_argmin_min
from threadpoolctl import ThreadpoolController

from deapclust.arrays import Floats, Ints, Labels
from deapclust.errors import InputError, counted, listing
from deapclust.partitions.alignment import number_by_appearance
from deapclust.partitions.clusterers import CLUSTERERS
from deapclust.partitions.encoding import NO_VOTE
from deapclust.partitions.recipes import Recipe
from deapclust.randomness import draw_seed

# The named clusterers work on at most this many principal components,
MAX_DIMENSIONS = 50
# and fit on at most this many rows, or this many a cluster if that is more.
FIT_ROWS = 4000
FIT_ROWS_PER_CLUSTER = 50
OUTLYING_ROWS = 50
_ROWS_AT_ONCE = 20_000


@dataclass
class BasePartitions:
    """The labels, one column a base partition with -1 for no vote, and what went wrong."""

    labels: pd.DataFrame
    notes: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)


def make_base_partitions(
    X: Floats,
    n_clusters: int,
    recipe: Recipe,
    rng: np.random.Generator,
    n_jobs: int | None = None,
    on_progress: Callable[[int, int], None] | None = None,
) -> BasePartitions:
    """Run a recipe on finite features. The result does not depend on `n_jobs`.

    `on_progress(done, total)` is called as base partitions finish.
    """
    n_distinct = count_distinct_rows(X, enough=math.ceil(recipe.k_range[1] * n_clusters) + 2)
    if n_clusters > n_distinct:
        raise InputError(
            f"{n_clusters:,} clusters were asked for, but the features have only "
            f"{counted(n_distinct, 'distinct row')} (n_samples={len(X)}); ask for fewer"
        )
    clusterers = list(recipe.clusterers) * recipe.repeats
    made = BasePartitions(pd.DataFrame())
    with reproducibly():
        space = _working_space(X, rng) if any(isinstance(c, str) for c in clusterers) else X
        outlying = _outlying_rows(space, rng)
    if X.shape[1] > MAX_DIMENSIONS and space is not X:
        made.notes.append(f"Base partitions used the first {space.shape[1]} principal components.")

    low, high = (round(multiple * n_clusters) for multiple in recipe.k_range)
    most = max(n_clusters, min(n_distinct, len(X) - 1))
    streams = np.random.SeedSequence(draw_seed(rng)).spawn(len(clusterers))
    jobs = [
        delayed(_attempt)(
            space if isinstance(clusterer, str) else X,
            clusterer,
            min(int(rng.integers(max(low, 1), max(high, 1) + 1)), most),
            recipe,
            outlying,
            np.random.default_rng(stream),
        )
        for clusterer, stream in zip(clusterers, streams, strict=True)
    ]
    columns: dict[str, Labels] = {}
    failed: dict[str, list[str]] = {}
    outcomes = Parallel(n_jobs, return_as="generator")(jobs)
    for done, (name, outcome) in enumerate(zip(_names(clusterers), outcomes, strict=True), 1):
        if isinstance(outcome, str):
            failed.setdefault(outcome, []).append(name)
        else:
            columns[name] = number_by_appearance(outcome)
        if on_progress:
            on_progress(done, len(jobs))
    reasons = [f"{listing(names)} failed with {reason}" for reason, names in failed.items()]
    if not columns:
        raise InputError(f"no usable base partition: {'; '.join(reasons)}")
    made.failures = [f"Went on without a base algorithm: {reason}" for reason in reasons]
    made.labels = pd.DataFrame(columns, copy=False)
    return made


def _attempt(*job: Any) -> Labels | str:
    """One base partition, or the reason why there is none."""
    try:
        with reproducibly():
            return _partition(*job)
    except Exception as error:  # a user's clusterer may raise anything
        return f"{type(error).__name__}: {error}"


def _partition(
    X: Floats,
    clusterer: Any,
    n_clusters: int,
    recipe: Recipe,
    outlying: Ints,
    rng: np.random.Generator,
) -> Labels:
    n_rows, n_features = X.shape
    features = np.arange(n_features)
    if rng.random() < recipe.subset_share:
        size = math.ceil(recipe.feature_share * n_features)
        features = np.sort(rng.choice(n_features, size, replace=False))
    rows = np.arange(n_rows)
    if recipe.row_share < 1 or recipe.replace:
        rows = np.sort(rng.choice(n_rows, math.ceil(recipe.row_share * n_rows), recipe.replace))

    labels = np.full(n_rows, NO_VOTE, np.int32)
    if isinstance(clusterer, str):
        most = max(FIT_ROWS, FIT_ROWS_PER_CLUSTER * n_clusters)
        if len(rows) > most:
            rows = np.concatenate([rng.choice(rows, most, replace=False), outlying])
        model = CLUSTERERS[clusterer](X[np.ix_(rows, features)], n_clusters, rng)
        unlabelled = np.arange(n_rows)
    else:
        model = _seeded(clusterer, rng)
        labels[rows] = model.fit_predict(X[np.ix_(rows, features)])
        unlabelled = np.setdiff1d(np.arange(n_rows), rows)
    if hasattr(model, "predict"):
        for start in range(0, len(unlabelled), _ROWS_AT_ONCE):
            block = unlabelled[start : start + _ROWS_AT_ONCE]
            labels[block] = model.predict(X[block][:, features])
    return labels


def _seeded(clusterer: Any, rng: np.random.Generator) -> Any:
    """A fresh copy that will not draw from numpy's global state."""
    model = clone(clusterer)
    unseeded = [
        name
        for name, value in model.get_params().items()
        if name.rpartition("__")[2] == "random_state" and value is None
    ]
    return model.set_params(**{name: draw_seed(rng) for name in unseeded})


def _working_space(X: Floats, rng: np.random.Generator) -> Floats:
    """Centred features that vary, or their leading principal components if they are many."""
    varying = np.ptp(X, axis=0) > 0
    centred = X[:, varying] if varying.any() else X.copy()
    centred -= centred.mean(axis=0)
    if centred.shape[1] <= MAX_DIMENSIONS:
        return np.ascontiguousarray(centred)
    n_components = max(1, min(MAX_DIMENSIONS, len(X) - 1))
    reduced: Floats = PCA(n_components, copy=False, random_state=draw_seed(rng)).fit_transform(
        centred
    )
    return reduced


def _outlying_rows(X: Floats, rng: np.random.Generator) -> Ints:
    """Rows far from a random few. Every sample includes them, lest it miss a tiny cluster."""
    if len(X) <= FIT_ROWS:
        return np.arange(0)
    _, distances = pairwise_distances_argmin_min(X, X[rng.choice(len(X), 200, replace=False)])
    return np.argsort(distances, kind="stable")[-OUTLYING_ROWS:]


def count_distinct_rows(X: Any, enough: int) -> int:
    seen: set[bytes] = set()
    for row in X:
        seen.add((row + 0.0).tobytes())  # adding 0.0 turns -0.0 into 0.0
        if len(seen) >= enough:
            break
    return len(seen)


def _names(clusterers: list[Any]) -> Iterator[str]:
    made: Counter[str] = Counter()
    for clusterer in clusterers:
        kind = clusterer if isinstance(clusterer, str) else type(clusterer).__name__
        made[kind] += 1
        yield f"{kind} {made[kind]}"


_thread_pools = cache(ThreadpoolController)


@contextmanager
def reproducibly() -> Iterator[None]:
    """One thread, since BLAS and OpenMP round differently on more."""
    with _thread_pools().limit(limits=1), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # a rough member is still a member
        yield
