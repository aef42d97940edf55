"""EvolutionaryKMeans: scikit-learn's KMeans interface over the k-means searches."""

from collections.abc import Iterable, Mapping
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

from deapclust._base.arrays import Data, Floats, Labels
from deapclust._base.process_state import keeping_warning_filters
from deapclust._base.randomness import Seed
from deapclust.adapters.kmeans_toolbox import as_weights
from deapclust.algorithms import Stop
from deapclust.algorithms.run import Callback
from deapclust.geometry.lloyd import assign
from deapclust.search.kmeans import KMeansProblem
from deapclust.search.problem import solve
from deapclust.tables.encoding import as_native


class EvolutionaryKMeans(
    ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator
):
    """k-means by population search. It takes the features as they are.

    Parameters
    ----------
    n_clusters : int
    algorithm : {"memetic", "mptaco", "acodpt", "acs", "gka", "kmeans"}
    params : dict, optional
        The algorithm's own, such as {"population": 30}.
    stop : Stop, optional
        Limits in place of the algorithm's default ones.
    random_state : int or Generator

    Attributes
    ----------
    labels_ : ndarray of int
        Each row's cluster, numbered by falling weight.
    cluster_centers_ : ndarray
        The mean of each cluster.
    inertia_ : float
        The weighted sum of squares of `labels_`.
    n_iter_, logbook_, work_
        The search's iterations, its progress, and its cost.

    Examples
    --------
    >>> import deapclust as dc
    >>> dc.EvolutionaryKMeans(2).fit([[0], [1], [2], [10], [12]]).inertia_
    4.0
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

    @keeping_warning_filters()
    def fit(
        self,
        X: Data,
        y: Data = None,
        sample_weight: Data = None,
        *,
        callbacks: Iterable[Callback] = (),
    ) -> Self:
        """Search for the partition with the least sum of squares. `y` is ignored."""
        method = KMeansProblem.method(self.algorithm, params=self.params, stop=self.stop)
        X = validate_data(self, as_native(X), dtype=np.float64)
        problem = KMeansProblem(X, sample_weight)
        found = solve(problem, method, self.n_clusters, self.random_state, callbacks)
        objective = found.objective
        centroids = objective.centroids(found.best.genes)
        self.cluster_centers_ = centroids * objective.unit + objective.origin
        self.inertia_, self.labels_, self.logbook_ = found.score, found.labels, found.logbook
        if (weightless := self.labels_ < 0).any():
            self.labels_[weightless] = self._assign(X[weightless])[0]
        self.n_iter_, self.work_ = max(1, len(self.logbook_) - 1), found.work
        self._n_features_out = self.n_clusters
        return self

    def predict(self, X: Data) -> Labels:
        """Each row's nearest centre."""
        return self._assign(self._checked(X))[0]

    def transform(self, X: Data) -> Floats:
        """Each row's distance to each centre."""
        distances: Floats = cdist(self._checked(X), self.cluster_centers_)
        return distances

    def score(self, X: Data, y: Data = None, sample_weight: Data = None) -> float:
        """Minus the sum of squared distances to the nearest centres."""
        squares = self._assign(self._checked(X))[1]
        return -float((squares * as_weights(sample_weight, len(squares))).sum())

    def confidence(self, X: Data) -> Floats:
        """For each row, 1 - its distance to the nearest centre over that to the second nearest."""
        _, first, second = self._assign(self._checked(X))
        return 1 - np.sqrt(first / np.maximum(second, np.finfo(float).tiny))

    @keeping_warning_filters()
    def _checked(self, X: Data) -> Any:
        check_is_fitted(self)
        return validate_data(self, as_native(X), dtype=np.float64, reset=False)

    def _assign(self, X: Floats) -> tuple[Labels, Floats, Floats]:
        return assign(
            np.require(X, requirements=["C", "W"]), np.array(self.cluster_centers_, order="C")
        )
