"""EvolutionaryKMeans: scikit-learn's KMeans interface over the k-means searches."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)
from sklearn.utils.validation import check_is_fitted, validate_data

from deapclust._base.arrays import Floats, Labels
from deapclust._base.errors import choose
from deapclust._base.randomness import Seed
from deapclust.adapters.kmeans_toolbox import as_weights, make_kmeans_toolbox
from deapclust.algorithms import Stop
from deapclust.algorithms.registry import KMEANS_ALGORITHMS, kmeans_operators
from deapclust.algorithms.run import Callback, as_callbacks
from deapclust.custom_operators.kmeans.lloyd import assign
from deapclust.partitions.alignment import number_by_size
from deapclust.partitions.individual import spread

# With no `stop` given, the memetic search affords about this many rows x clusters x features
# over all its local searches, but at least MIN_EVALUATIONS of them.
DEFAULT_EFFORT = 5e9
MIN_EVALUATIONS = 20


class EvolutionaryKMeans(
    ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator
):
    """k-means by population search. It takes the features as they are.

    Args:
        n_clusters: the number of clusters.
        algorithm: "memetic", "mptaco", "acodpt", "acs", "gka" or "kmeans".
        params: the algorithm's own, such as {"population": 30}.
        stop: limits in place of the algorithm's default ones.
        random_state: a seed or a numpy Generator.

    Attributes:
        labels_: each row's cluster, numbered by falling weight.
        cluster_centers_: the mean of each cluster.
        inertia_: the weighted sum of squares of `labels_`.
        n_iter_, logbook_, work_: the search's iterations, its progress, and its cost.
    """

    def __init__(
        self,
        n_clusters: int = 2,
        *,
        algorithm: str = "memetic",
        params: Mapping[str, Any] | None = None,
        stop: Stop | None = None,
        random_state: Seed = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.algorithm = algorithm
        self.params = params
        self.stop = stop
        self.random_state = random_state

    def fit(
        self,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        *,
        callbacks: Iterable[Callback] = (),
    ) -> Self:
        """Search for the partition with the least sum of squares. `y` is ignored."""
        method, operators = (
            choose("algorithm", self.algorithm, KMEANS_ALGORITHMS),
            kmeans_operators(self.algorithm),
        )
        search = method.configure(operators, self.params, self.stop)
        X = validate_data(self, X, dtype=np.float64)
        toolbox = make_kmeans_toolbox(
            X, self.n_clusters, operators, sample_weight, self.random_state
        )
        problem, k = toolbox.objective, self.n_clusters
        if self.algorithm == "memetic" and self.stop is None:
            cost = len(problem.points) * k * (X.shape[1] + 4)
            evaluations = max(MIN_EVALUATIONS, int(DEFAULT_EFFORT / cost))
            search = replace(search, stop=replace(search.stop, evaluations=evaluations))

        population, self.logbook_ = search(toolbox, as_callbacks(callbacks))
        genes = number_by_size(population[0].genes, k, problem.weights)
        self.cluster_centers_ = problem.centroids(genes) * problem.unit + problem.origin
        self.inertia_ = population[0].fitness.values[0]
        self.labels_ = spread(genes, problem.row_of)
        if (weightless := self.labels_ < 0).any():
            self.labels_[weightless] = self._assign(X[weightless])[0]
        self.n_iter_, self.work_ = max(1, len(self.logbook_) - 1), problem.work
        self._n_features_out = k
        return self

    def predict(self, X: Any) -> Labels:
        """Each row's nearest centre."""
        return self._assign(self._checked(X))[0]

    def transform(self, X: Any) -> Floats:
        """Each row's distance to each centre."""
        distances: Floats = cdist(self._checked(X), self.cluster_centers_)
        return distances

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Minus the sum of squared distances to the nearest centres."""
        squares = self._assign(self._checked(X))[1]
        return -float((squares * as_weights(sample_weight, len(squares))).sum())

    def confidence(self, X: Any) -> Floats:
        """For each row, 1 - its distance to the nearest centre over that to the second nearest."""
        _, first, second = self._assign(self._checked(X))
        return 1 - np.sqrt(first / np.maximum(second, np.finfo(float).tiny))

    def _checked(self, X: Any) -> Any:
        check_is_fitted(self)
        return validate_data(self, X, dtype=np.float64, reset=False)

    def _assign(self, X: Floats) -> tuple[Labels, Floats, Floats]:
        return assign(
            np.require(X, requirements=["C", "W"]), np.array(self.cluster_centers_, order="C")
        )
