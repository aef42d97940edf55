"""Data that is ready for many searches, as the tuner and the studies run them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any

import numpy as np

from deapclust._base.arrays import Floats, Labels
from deapclust._base.errors import InputError, choose
from deapclust.algorithms import Algorithm, Stop
from deapclust.algorithms.registry import ALGORITHMS, KMEANS_ALGORITHMS, kmeans_operators
from deapclust.api.consensus import find_consensus
from deapclust.api.kmeans import EvolutionaryKMeans
from deapclust.generation.base_partitions import make_base_partitions
from deapclust.generation.recipes import as_recipe
from deapclust.generation.views import FeatureCoder
from deapclust.objectives import OBJECTIVES, ObjectiveChoice, is_supervised
from deapclust.partitions import Ensemble
from deapclust.partitions.encoding import as_table, encode_classes
from deapclust.search.method import check_settings

TASKS = {"cluster": ALGORITHMS, "combine": ALGORITHMS, "kmeans": KMEANS_ALGORITHMS}
DEFAULT_ALGORITHMS = {"cluster": "ga", "combine": "ga", "kmeans": "memetic"}
# Stored runs and trials are kept under these. Raise one whenever a seed's result may change.
METHOD_VERSIONS = {"cluster": 2, "combine": 2, "kmeans": 1}
BASE_PARTITIONS_VERSION = 1


@dataclass(frozen=True)
class Method:
    """An algorithm with its settings. Under "kmeans", objective and operators are unused."""

    algorithm: str
    params: Mapping[str, Any] = field(default_factory=dict)
    objective: ObjectiveChoice | None = None
    operators: str = "memetic"
    stop: Stop | None = None

    def declaration(self, task: str) -> Algorithm:
        return choose("algorithm", self.algorithm, choose("task", task, TASKS))

    def operators_for(self, task: str) -> str:
        return kmeans_operators(self.algorithm) if task == "kmeans" else self.operators

    @property
    def supervised(self) -> bool:
        return self.objective is not None and is_supervised(self.objective)

    def runs_users_code(self, task: str) -> bool:
        parts: Any = (
            self.objective if isinstance(self.objective, list | tuple) else [self.objective]
        )
        kinds = [OBJECTIVES.get(part) if isinstance(part, str) else part for part in parts]
        is_ours = all(kind is None or kind.__module__.startswith("deapclust.") for kind in kinds)
        return self.declaration(task).is_users or not is_ours

    def check(self, task: str, has_truth: bool) -> None:
        self.declaration(task).configure(self.operators_for(task), self.params, self.stop)
        if task != "kmeans":
            check_settings(
                self.algorithm, self.objective, self.operators, self.params, self.stop, has_truth
            )
        elif getattr(self.objective, "name", self.objective) not in (None, "sse"):
            raise InputError(
                f"k-means minimises sse; it cannot take the objective {self.objective!r}"
            )


@dataclass(frozen=True)
class Solution:
    labels: Labels
    score: float
    maximised: bool
    work: int
    evaluations: int
    curve: list[float]


@dataclass
class Task:
    """Features to cluster, or labels to combine; and the true classes, numbered, if known."""

    kind: str
    features: Floats | None = None
    given: Ensemble | None = None
    classes: Labels | None = None
    base: Any = "default"
    base_seed: int = 0
    _ensembles: dict[int, Ensemble] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def prepare(
        cls,
        kind: str,
        data: Any,
        truth: Any = None,
        scale: str = "none",
        base: Any = "default",
        base_seed: int = 0,
    ) -> "Task":
        choose("task", kind, TASKS)
        if kind == "combine":
            given = data if isinstance(data, Ensemble) else Ensemble(data)
            task, n_rows = cls(kind, given=given), given.n_samples
        else:
            features = FeatureCoder(scale).fit_transform(
                as_table(data, "the data"), hasattr(data, "columns")
            )
            task, n_rows = (
                cls(kind, features, base=as_recipe(base), base_seed=base_seed),
                len(features),
            )
        task.classes = None if truth is None else encode_classes(truth, n_rows)
        return task

    @property
    def truth(self) -> Floats | None:
        """The classes as a user would pass them."""
        return None if self.classes is None else np.where(self.classes < 0, np.nan, self.classes)

    def ensemble(self, k: int) -> Ensemble:
        """The base partitions for k clusters, made once."""
        if self.given is not None:
            return self.given
        if k not in self._ensembles:
            assert self.features is not None
            rng = np.random.default_rng([self.base_seed, k])
            made = make_base_partitions(self.features, k, as_recipe(self.base), rng)
            self._ensembles[k] = Ensemble(
                made.labels, keep_trivial=k in (1, len(self.features)), use_names=False
            )
        return self._ensembles[k]

    def solve(self, method: Method, k: int, seed: int) -> Solution:
        if self.kind == "kmeans":
            model = EvolutionaryKMeans(
                k,
                algorithm=method.algorithm,
                params=method.params,
                stop=method.stop,
                random_state=seed,
            )
            model.fit(self.features)
            found = model.labels_, model.inertia_, False, model.work_
            logbook = model.logbook_
        else:
            truth = self.truth if method.supervised else None
            settings = check_settings(
                method.algorithm,
                method.objective,
                method.operators,
                method.params,
                method.stop,
                truth is not None,
            )
            result = find_consensus(self.ensemble(k), k, settings, self.features, truth, seed)
            found = result.labels, result.score, result.maximised, result.work
            logbook = result.logbook
        curve = [record["best"] for record in logbook if "best" in record]
        return Solution(*found, sum(record.get("nevals", 0) for record in logbook), curve)

    def digest(self, with_classes: bool) -> str:
        """A hash of what the searches see."""
        given = self.given
        arrays: list[Any] = (
            [self.features] if given is None else [given.votes, given.row_of, given.member_weights]
        )
        if given is not None and given.shared_names is not None:
            arrays.append(given.shared_names.of_cluster)
        digest = sha256()
        for array in [*arrays, self.classes if with_classes else None]:
            if array is not None:
                digest.update(f"{array.shape}".encode() + array.tobytes())
        return digest.hexdigest()[:16]
