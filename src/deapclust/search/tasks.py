"""The three things that a user can ask for, each with the way from a Table to its Problem."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import sha256
from typing import Any, ClassVar, Self

import numpy as np
from scipy.sparse import issparse

from deapclust._base.arrays import Data, Ints, Labels, Mask, Matrix
from deapclust._base.limits import MAX_TABLE_CELLS, check_cluster_pairs, check_table
from deapclust.constraints.constraints import Constraints
from deapclust.ensembles.ensemble import Ensemble
from deapclust.generation.base_partitions import (
    BasePartitions,
    check_base_partitions,
    make_base_partitions,
)
from deapclust.generation.recipes import Base, as_recipe, suited_to
from deapclust.generation.rows import Rows
from deapclust.geometry.feature_space import count_distinct_rows
from deapclust.search.consensus import ConsensusProblem
from deapclust.search.kmeans import KMeansProblem
from deapclust.search.method import Method
from deapclust.search.problem import Problem
from deapclust.tables.encoding import encode_classes
from deapclust.tables.matching import in_order_of, index_of
from deapclust.tables.table import feature_table
from deapclust.views.blocks import view_of
from deapclust.views.view import Coding

# Stored base partitions are kept under this. Raise it whenever a seed's may change.
BASE_PARTITIONS_VERSION = 5


@dataclass(frozen=True, eq=False, kw_only=True)
class Task(ABC):
    """Data that is ready for many searches."""

    name: ClassVar[str]
    kind: ClassVar[type[Problem]]
    # Stored runs and trials are kept under this. Raise it whenever a seed's result may change.
    version: ClassVar[int]
    # The default scale for features from a file, and for those from Python.
    file_scale: ClassVar[str] = "auto"
    python_scale: ClassVar[str] = "auto"
    holds_labels: ClassVar[bool] = False
    makes_base_partitions: ClassVar[bool] = False

    features: Matrix = None
    truth: Data = None
    recipe: Base | None = None
    empty_rows: Mask | None = None
    constraints: Constraints | None = None

    @classmethod
    def prepare(cls, data: Data, truth: Data, scale: str, base: Any) -> Self:
        """The task for a Table, or for the data that a Python door takes."""
        recipe, truth = as_recipe(base), in_order_of(index_of(data), truth, "truth")
        plain = recipe.plain or not cls.makes_base_partitions
        view = view_of(feature_table(data), Coding(scale, plain=plain))
        recipe = suited_to(view, recipe)
        return cls(features=view.features, truth=truth, recipe=recipe, empty_rows=view.empty_rows)

    @abstractmethod
    def problem(self, k: int, rng: np.random.Generator) -> Problem:
        """What to solve for k clusters."""

    @property
    def n_rows(self) -> int:
        return int(self.features.shape[0])

    @cached_property
    def classes(self) -> Labels | None:
        """The true classes, numbered; -1 where unknown."""
        return None if self.truth is None else encode_classes(self.truth, self.n_rows)

    def count_distinct_rows(self, enough: int) -> int:
        return count_distinct_rows(self.features, enough)

    def check_size(self, k: int, method: Method | None = None) -> None:
        """Refuse, before any slow work, a k that is known to be past a limit."""
        k = min(k, self.count_distinct_rows(k))  # a scan leaves out the values beyond
        check_cluster_pairs(k)
        if method and self.kind is ConsensusProblem:
            ConsensusProblem.check_size(method, self.n_rows, k)

    def of_rows(self, rows: Ints) -> Self:
        empty = None if self.empty_rows is None else self.empty_rows[rows]
        truth = np.asarray(self.truth)[rows]
        return replace(self, features=self.features[rows], truth=truth, empty_rows=empty)

    def digest(self, with_classes: bool) -> str:
        """A hash of what the searches see."""
        digest = sha256()
        for array in [*self._arrays(), self.classes if with_classes else None]:
            if array is not None:
                digest.update(f"{array.shape}".encode() + array.tobytes())
        return digest.hexdigest()[:16]

    def _arrays(self) -> list[Any]:
        X = self.features
        return [X.data, X.indices, X.indptr] if issparse(X) else [X]


@dataclass(frozen=True, eq=False, kw_only=True)
class ClusterTask(Task):
    """Cluster features many times, and merge the results."""

    name, kind, version = "cluster", ConsensusProblem, 7
    makes_base_partitions = True

    recipe: Base
    # Several values of k share these. Without them, each makes its own.
    rows: Rows | None = None
    # As in a View.
    answers: Ints | None = None
    n_jobs: int | None = None

    def problem(self, k: int, rng: np.random.Generator) -> ConsensusProblem:
        rows = self.rows or Rows(self.features, rng, self.empty_rows)
        base = replace(self, rows=rows).base_partitions(k, rng)
        return replace(self.problem_from(base.labels, k), X=rows.dense_features, base=base)

    def check_size(self, k: int, method: Method | None = None) -> None:
        check_base_partitions(self.features, k, self.recipe)
        super().check_size(k, method)

    def base_partitions(self, k: int, rng: np.random.Generator) -> BasePartitions:
        rows = self.rows or Rows(self.features, rng, self.empty_rows)
        return make_base_partitions(rows, k, self.recipe, rng, self.n_jobs)

    def problem_from(self, labels: Data, k: int) -> ConsensusProblem:
        """The problem for base partitions that were made before."""
        n_empty = 0 if self.empty_rows is None else self.empty_rows.sum()
        ensemble = generated_ensemble(labels, keep_trivial=k in (1, self.n_rows - n_empty))
        return ConsensusProblem(ensemble, self.features, self.truth, None, self.constraints)


@dataclass(frozen=True, eq=False, kw_only=True)
class CombineTask(Task):
    """Merge given clusterings."""

    name, kind, version = "combine", ConsensusProblem, 4
    holds_labels = True

    ensemble: Ensemble

    @classmethod
    def prepare(cls, data: Data, truth: Data, scale: str, base: Any) -> Self:
        ensemble = data if isinstance(data, Ensemble) else Ensemble(data)
        truth = in_order_of(ensemble.index, truth, "truth")
        return cls(ensemble=ensemble, truth=truth)

    def problem(self, k: int, rng: np.random.Generator) -> ConsensusProblem:
        return ConsensusProblem(self.ensemble, self.features, self.truth, None, self.constraints)

    @property
    def n_rows(self) -> int:
        return self.ensemble.n_samples

    def count_distinct_rows(self, enough: int) -> int:
        return len(self.ensemble)

    def check_size(self, k: int, method: Method | None = None) -> None:
        super().check_size(k, method)
        k = min(k, len(self.ensemble))
        if self.ensemble.n_base_clusters * k > MAX_TABLE_CELLS:  # the search may leave junk out
            remedy = "ask for fewer, or drop the finest base partitions"
            check_table(self.ensemble.without_junk().n_base_clusters, "base clusters", k, remedy)

    def _arrays(self) -> list[Any]:
        ensemble, names = self.ensemble, self.ensemble.shared_names
        return [
            *ensemble.sparse_votes,
            ensemble.offsets,
            ensemble.row_of,
            ensemble.member_weights,
            names and names.of_cluster,
        ]


@dataclass(frozen=True, eq=False, kw_only=True)
class KMeansTask(Task):
    """Cluster features with the least sum of squares."""

    name, kind, version = "kmeans", KMeansProblem, 3
    file_scale, python_scale = "minmax", "none"

    def problem(self, k: int, rng: np.random.Generator) -> KMeansProblem:
        return KMeansProblem(self.features)


def generated_ensemble(labels: Data, keep_trivial: bool = False) -> Ensemble:
    """Of base partitions that were made here, so that nothing about them is in doubt."""
    ensemble = Ensemble(labels, noise=-1, keep_trivial=keep_trivial, use_names=False, long=False)
    ensemble.table.notes.clear()
    return ensemble


TASKS: dict[str, type[Task]] = {task.name: task for task in (ClusterTask, CombineTask, KMeansTask)}
