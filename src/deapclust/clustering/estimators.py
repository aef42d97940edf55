"""The scikit-learn estimator that goes from features to a consensus."""

import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any, Self

import pandas as pd
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import validate_data

from deapclust.adapters.features import FeatureCoder
from deapclust.algorithms import Stop
from deapclust.algorithms.run import Callback
from deapclust.clustering.consensus import find_consensus
from deapclust.clustering.settings import check_settings
from deapclust.errors import whole_number
from deapclust.objectives import ObjectiveChoice
from deapclust.partitions import Ensemble
from deapclust.partitions.base_partitions import make_base_partitions
from deapclust.partitions.recipes import as_recipe
from deapclust.randomness import Seed, make_rng


class BaseAlgorithmWarning(UserWarning):
    """A base algorithm failed, and the consensus was made without it."""


class EnsembleClustering(ClusterMixin, BaseEstimator):
    """Cluster features many times, and merge the results into one consensus.

    Takes arrays and DataFrames. Missing values are imputed and words are one-hot coded.

    Args:
        n_clusters: the number of clusters.
        base: how to make the base partitions: "default", "published", a Recipe, or a list of
            scikit-learn clusterers.
        scale: "none", "minmax" or "standard".
        algorithm, objective, operators, params, stop: as in `consensus`.
        n_jobs: joblib workers for the base partitions. The result does not depend on it.
        random_state: a seed or a numpy Generator.

    Attributes:
        labels_: each row's cluster, numbered by falling size.
        confidence_: for each row, 0..1.
        score_: the objective.
        base_partitions_: a DataFrame with one column a base partition.
        result_: the whole ConsensusResult, whose `notes` say what was done to the data.
    """

    def __init__(
        self,
        n_clusters: int = 2,
        *,
        base: Any = "default",
        scale: str = "none",
        algorithm: str = "ga",
        objective: ObjectiveChoice | None = None,
        operators: str = "memetic",
        params: Mapping[str, Any] | None = None,
        stop: Stop | None = None,
        n_jobs: int | None = None,
        random_state: Seed = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.base = base
        self.scale = scale
        self.algorithm = algorithm
        self.objective = objective
        self.operators = operators
        self.params = params
        self.stop = stop
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(
        self,
        X: Any,
        y: Any = None,
        *,
        callbacks: Iterable[Callback] = (),
        on_progress: Callable[[int, int], None] | None = None,
    ) -> Self:
        """Find the consensus. `y` is ignored unless the objective is "ari_to_truth".

        `callbacks` follow the search; `on_progress(done, total)` follows the base partitions.
        """
        k = whole_number("n_clusters", self.n_clusters, 1)
        recipe, rng = as_recipe(self.base), make_rng(self.random_state)
        settings = check_settings(
            self.algorithm, self.objective, self.operators, self.params, self.stop, y is not None
        )
        coder = FeatureCoder(self.scale)
        features = coder.fit_transform(self._as_frame(X), find_ids=isinstance(X, pd.DataFrame))

        base = make_base_partitions(features, k, recipe, rng, self.n_jobs, on_progress)
        for failure in base.failures:
            warnings.warn(failure, BaseAlgorithmWarning, stacklevel=2)
        self.base_partitions_ = base.labels
        ensemble = Ensemble(base.labels, keep_trivial=k in (1, len(features)))
        truth = y if settings.supervised else None
        result = find_consensus(ensemble, k, settings, features, truth, rng, callbacks)
        notes = (*coder.notes, *base.notes, *base.failures, *result.notes)
        result = replace(result, notes=notes, confidence=result.confidence * ~coder.empty_rows)
        self.result_ = result
        self.labels_, self.confidence_, self.score_ = result.labels, result.confidence, result.score
        return self

    def fit_predict(self, X: Any, y: Any = None, **fit_options: Any) -> Any:
        """Fit, and return `labels_`."""
        return self.fit(X, y, **fit_options).labels_

    def _as_frame(self, X: Any) -> pd.DataFrame:
        if isinstance(X, pd.DataFrame) and not X.empty:
            return validate_data(self, X, skip_check_array=True)
        return pd.DataFrame(validate_data(self, X, ensure_all_finite=False), copy=False)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
