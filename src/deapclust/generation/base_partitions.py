"""Making base partitions from features, by a recipe."""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from joblib import delayed
from sklearn.base import clone

from deapclust._base.arrays import Ints, Labels
from deapclust._base.errors import InputError, check_distinct_rows, listing
from deapclust._base.limits import MAX_TABLE_CELLS, check_cluster_pairs, check_table
from deapclust._base.processes import in_workers
from deapclust._base.randomness import draw_seed
from deapclust._base.threads import reproducibly
from deapclust.generation.clusterers import CLUSTERERS, TABLE_CELLS, NearestAnchor
from deapclust.generation.feature_space import FeatureSpace, count_distinct_rows, outlying_rows
from deapclust.generation.recipes import Recipe
from deapclust.partitions.encoding import NO_VOTE

OnProgress = Callable[[str, int, int], None]

# The named clusterers fit on at most this many rows, or this many a cluster if that is more.
FIT_ROWS = 4000
FIT_ROWS_PER_CLUSTER = 50
# A mixture holds several tables of components by rows at once, in every worker.
MAX_FIT_CELLS = 100_000_000
_ROWS_AT_ONCE = 2000


@dataclass(frozen=True)
class BaseModel:
    """A fitted base algorithm. `known` holds its own labels, in the order that numbers them."""

    model: Any
    features: Ints
    named: bool
    known: pd.Index

    def predict(self, X: Any) -> Labels:
        labels = _predict(self.model, X, np.arange(X.shape[0]), self.features)
        return np.asarray(self.known.get_indexer(labels), np.int32)


@dataclass(frozen=True)
class BasePartitions:
    """The labels, one column a base partition with -1 for no vote; and what made them."""

    labels: pd.DataFrame
    models: list[BaseModel]
    space: FeatureSpace
    failures: list[str]

    def predict(self, X: Any) -> Labels:
        """The base partitions' labels for new rows."""
        points = self.space.transform(X)
        with reproducibly():
            return np.column_stack(
                [base.predict(points if base.named else X) for base in self.models]
            )


def make_base_partitions(
    X: Any,
    space: FeatureSpace,
    n_clusters: int,
    recipe: Recipe,
    rng: np.random.Generator,
    n_jobs: int | None = None,
    on_progress: OnProgress | None = None,
) -> BasePartitions:
    """Run a recipe on finite features, dense or sparse. The result does not depend on `n_jobs`."""
    n_rows = X.shape[0]
    n_distinct = _count_enough_rows(X, n_clusters, recipe)
    check_distinct_rows(n_clusters, n_distinct, n_rows)
    _check_size(n_rows, n_distinct, n_clusters, recipe)
    points = space.transform(X)
    outlying = outlying_rows(points, rng) if n_rows > FIT_ROWS else np.arange(0)

    clusterers = list(recipe.clusterers) * recipe.repeats
    low, high = _k_bounds(n_clusters, recipe)
    ks = rng.integers(low, high + 1, len(clusterers))
    ks[rng.permutation(len(ks))[: round(recipe.exact_share * len(ks))]] = n_clusters
    ks = np.minimum(ks, max(n_clusters, min(n_distinct, n_rows - 1)))
    is_named = [isinstance(clusterer, str) for clusterer in clusterers]
    check_table(int(ks[is_named].sum()), "base clusters", n_clusters, "ask for fewer")
    streams = np.random.default_rng(draw_seed(rng)).spawn(len(clusterers))
    calls = (
        delayed(_attempt)(
            points if isinstance(clusterer, str) else X, clusterer, int(k), recipe, outlying, stream
        )
        for clusterer, k, stream in zip(clusterers, ks, streams, strict=True)
    )
    outcomes = in_workers(calls, n_jobs, return_as="generator")
    columns, models = {}, []
    failed: dict[str, list[str]] = {}
    for done, (name, outcome) in enumerate(zip(_names(clusterers), outcomes, strict=True), 1):
        if isinstance(outcome, str):
            failed.setdefault(outcome, []).append(name)
        else:
            columns[name] = outcome[0]
            models.append(outcome[1])
        if on_progress:
            on_progress("Base partitions", done, len(clusterers))
    reasons = [f"{listing(names)} failed with {reason}" for reason, names in failed.items()]
    if not columns:
        raise InputError(f"no usable base partition: {'; '.join(reasons)}")
    failures = [f"Went on without a base algorithm: {reason}" for reason in reasons]
    return BasePartitions(pd.DataFrame(columns, copy=False), models, space, failures)


def check_base_partitions(X: Any, n_clusters: int, recipe: Recipe) -> None:
    """Refuse, without making them, base partitions that would be too large to fit or to merge."""
    n_distinct = _count_enough_rows(X, n_clusters, recipe)
    _check_size(X.shape[0], n_distinct, min(n_clusters, n_distinct), recipe)


def _count_enough_rows(X: Any, n_clusters: int, recipe: Recipe) -> int:
    return count_distinct_rows(X, math.ceil(recipe.k_range[1] * n_clusters) + n_clusters)


def _check_size(n_rows: int, n_distinct: int, n_clusters: int, recipe: Recipe) -> None:
    def excess(k: int) -> str | None:
        return _excess(n_rows, n_distinct, k, recipe)

    if reason := excess(n_clusters):
        most = bisect_left(range(1, n_clusters), True, key=lambda k: bool(excess(k)))
        raise InputError(
            f"{n_clusters:,} clusters are too many: {reason}. Ask for at most {most:,}, "
            "or use k-means (`deapclust kmeans`, EvolutionaryKMeans)"
        )
    check_cluster_pairs(n_clusters)


def _excess(n_rows: int, n_distinct: int, k: int, recipe: Recipe) -> str | None:
    """The limit that the named clusterers would pass at this k, if any."""
    named = [clusterer for clusterer in recipe.clusterers if isinstance(clusterer, str)]
    low, high = (min(bound, n_distinct) for bound in _k_bounds(k, recipe))
    usual = recipe.exact_share * k + (1 - recipe.exact_share) * (low + high) / 2
    n_base_clusters = round(len(named) * recipe.repeats * usual)
    if n_base_clusters * k > MAX_TABLE_CELLS:
        return f"about {n_base_clusters:,} base clusters times k is over {MAX_TABLE_CELLS:,}"
    finest = max(high if recipe.exact_share < 1 else 0, k if recipe.exact_share > 0 else 0)
    n_fitted = min(math.ceil(recipe.row_share * n_rows), _most_fit_rows(finest))
    for name in named:
        if name in TABLE_CELLS and TABLE_CELLS[name](n_fitted, finest) > MAX_FIT_CELLS:
            return (
                f"the base algorithm {name!r} would fit {finest:,} clusters to {n_fitted:,} rows, "
                f"in a table of over {MAX_FIT_CELLS:,} cells"
            )
    return None


def _k_bounds(n_clusters: int, recipe: Recipe) -> tuple[int, int]:
    low, high = (max(1, round(multiple * n_clusters)) for multiple in recipe.k_range)
    return low, high


def _most_fit_rows(n_clusters: int) -> int:
    return max(FIT_ROWS, FIT_ROWS_PER_CLUSTER * n_clusters)


def _attempt(*job: Any) -> tuple[Labels, BaseModel] | str:
    """One base partition, or the reason why there is none."""
    try:
        with reproducibly():
            return _partition(*job)
    except Exception as error:  # a user's clusterer may raise anything
        return f"{type(error).__name__}: {error}"


def _partition(
    X: Any,
    clusterer: Any,
    n_clusters: int,
    recipe: Recipe,
    outlying: Ints,
    rng: np.random.Generator,
) -> tuple[Labels, BaseModel]:
    n_rows, n_features = X.shape
    features, rows = np.arange(n_features), np.arange(n_rows)
    if rng.random() < recipe.subset_share:
        features = np.sort(
            rng.choice(features, math.ceil(recipe.feature_share * n_features), False)
        )
    if recipe.row_share < 1 or recipe.replace:
        rows = np.sort(rng.choice(rows, math.ceil(recipe.row_share * n_rows), recipe.replace))

    labels = np.full(n_rows, NO_VOTE, np.int64)
    if named := isinstance(clusterer, str):
        most = _most_fit_rows(n_clusters)
        if len(rows) > most:
            rows = np.concatenate([rng.choice(rows, most, replace=False), outlying])
        model = CLUSTERERS[clusterer](X[rows][:, features], n_clusters, rng)
        unlabelled = np.arange(n_rows)
    else:
        model, seen = _seeded(clusterer, rng), X[rows][:, features]
        labels[rows] = model.fit_predict(seen)
        unlabelled = np.setdiff1d(np.arange(n_rows), rows)
    if not hasattr(model, "predict"):
        model = NearestAnchor(seen, labels[rows])  # only for new data
    elif len(unlabelled):
        labels[unlabelled] = _predict(model, X, unlabelled, features)
    known = pd.Index(pd.unique(labels[labels >= 0]))
    return known.get_indexer(labels).astype(np.int32), BaseModel(model, features, named, known)


def _predict(model: Any, X: Any, rows: Ints, features: Ints) -> Ints:
    blocks = np.array_split(rows, -(-len(rows) // _ROWS_AT_ONCE))
    return np.concatenate([model.predict(X[block][:, features]) for block in blocks])


def _seeded(clusterer: Any, rng: np.random.Generator) -> Any:
    """A fresh copy that will not draw from numpy's global state."""
    model = clone(clusterer)
    unseeded = [
        name
        for name, value in model.get_params().items()
        if name.rpartition("__")[2] == "random_state" and value is None
    ]
    return model.set_params(**{name: draw_seed(rng) for name in unseeded})


def _names(clusterers: list[Any]) -> Iterator[str]:
    made: Counter[str] = Counter()
    for clusterer in clusterers:
        kind = clusterer if isinstance(clusterer, str) else type(clusterer).__name__
        made[kind] += 1
        yield f"{kind} {made[kind]}"
