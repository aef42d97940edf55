"""The scikit-learn estimator that goes from features to a consensus."""

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, issparse
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import ClassifierTags
from sklearn.utils.validation import check_is_fitted, validate_data

from deapclust._base.arrays import Floats, Labels
from deapclust._base.randomness import Seed, make_rng
from deapclust.algorithms import Stop
from deapclust.algorithms.run import Callback, as_callbacks
from deapclust.api.consensus import find_consensus
from deapclust.assessment.choosing_k import KChoice, OnProgress, candidate_ks
from deapclust.assessment.confirming_k import consensus_at_best_k
from deapclust.assessment.references import Evidence, from_features, from_labels
from deapclust.assessment.result import ConsensusResult
from deapclust.generation.base_partitions import BasePartitions, make_base_partitions
from deapclust.generation.feature_space import FeatureSpace
from deapclust.generation.recipes import as_recipe
from deapclust.generation.views import FeatureCoder
from deapclust.objectives import ObjectiveChoice
from deapclust.partitions import Ensemble
from deapclust.search.method import check_settings


class BaseAlgorithmWarning(UserWarning):
    """A base algorithm failed, and the consensus was made without it."""


class EnsembleClustering(ClusterMixin, BaseEstimator):
    """Cluster features many times, and merge the results into one consensus.

    Takes arrays, sparse matrices and DataFrames. It imputes gaps, and one-hot codes words.

    Args:
        n_clusters: the number of clusters; or a range, or "auto", to choose.
        base: how to make the base partitions: "default", "published", a Recipe, or a list of
            scikit-learn clusterers.
        scale: "none", "minmax" or "standard".
        algorithm, objective, operators, params, stop: as in `consensus`.
        n_jobs: joblib workers for the base partitions. The result does not depend on it.
        random_state: a seed or a numpy Generator.

    Attributes:
        labels_: each row's cluster, numbered by falling size.
        n_clusters_: the k that was used.
        confidence_: for each row, 0..1.
        features_used_: for dense input, the places of the columns that are not ids or constant.
        score_: the objective.
        base_partitions_: a DataFrame with one column a base partition.
        result_: the whole ConsensusResult, whose `notes` say what was done to the data.
    """

    def __init__(
        self,
        n_clusters: KChoice = 2,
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
        on_progress: OnProgress | None = None,
    ) -> Self:
        """Find the consensus. `y` is ignored unless the objective is "ari_to_truth".

        `callbacks` follow the search; `on_progress(stage, done, total)` follows the steps before.
        """
        candidate_ks(self.n_clusters)
        recipe, rng = as_recipe(self.base), make_rng(self.random_state)
        settings = check_settings(
            self.algorithm, self.objective, self.operators, self.params, self.stop, y is not None
        )
        coder, space = FeatureCoder(self.scale), FeatureSpace()
        features = coder.fit_transform(self._checked(X, reset=True), isinstance(X, pd.DataFrame))
        points, callbacks = space.fit_transform(features, rng), as_callbacks(callbacks)
        bases: dict[int, BasePartitions] = {}

        def make_base(k: int, rng: np.random.Generator) -> BasePartitions:
            return make_base_partitions(
                features, k, recipe, rng, self.n_jobs, on_progress, (space, points)
            )

        def gather(rng: np.random.Generator) -> Evidence:
            if any(isinstance(clusterer, str) for clusterer in recipe.clusterers):
                return from_features(points, rng)
            return from_labels(
                Ensemble(make_base(1, rng).labels, use_names=False)
            )  # these set their own k

        def solve(k: int, rng: np.random.Generator) -> ConsensusResult:
            bases[k] = make_base(k, rng)
            ensemble = Ensemble(
                bases[k].labels, keep_trivial=k in (1, len(points)), use_names=False
            )
            geometry = points if issparse(features) else features
            truth = y if settings.supervised else None
            found = find_consensus(ensemble, k, settings, geometry, truth, rng, callbacks)
            notes = [*coder.notes, *bases[k].failures, *found.notes]
            if space.pca is not None:
                notes.append(f"Worked on the first {points.shape[1]} principal components.")
            return replace(
                found, notes=tuple(notes), confidence=found.confidence * ~coder.empty_rows
            )

        result = consensus_at_best_k(self.n_clusters, gather, solve, rng, on_progress)
        base = bases[result.n_clusters]
        for failure in base.failures:
            warnings.warn(failure, BaseAlgorithmWarning, stacklevel=2)
        self.result_, self.base_partitions_ = result, base.labels
        self.n_clusters_, self.labels_ = result.n_clusters, result.labels
        self.confidence_, self.score_ = result.confidence, result.score
        self.features_used_ = coder.columns
        self._coder, self._base, self._was_sparse = coder, base, issparse(features)
        return self

    def fit_predict(self, X: Any, y: Any = None, **fit_options: Any) -> Any:
        """Fit, and return `labels_`."""
        return self.fit(X, y, **fit_options).labels_

    def predict(self, X: Any) -> Labels:
        """Each row's likeliest cluster. Near a border it may differ from `labels_`."""
        labels: Labels = self.predict_proba(X).argmax(axis=1).astype(np.int32)
        return labels

    def predict_proba(self, X: Any) -> Floats:
        """Each base algorithm votes on the new rows; a vote is split as its base cluster was."""
        check_is_fitted(self)
        labels = self._base.predict(self._coder.transform(self._checked(X, reset=False)))
        return self.result_.membership(labels)

    def embed(self, X: Any) -> Floats:
        """The rows as the named base algorithms see them: coded, centred and perhaps reduced."""
        check_is_fitted(self)
        return self._base.space.transform(self._coder.transform(self._checked(X, reset=False)))

    def _checked(self, X: Any, reset: bool) -> Any:
        if isinstance(X, pd.DataFrame) and not X.empty:
            X = validate_data(self, X, reset=reset, skip_check_array=True)
        else:
            X = validate_data(
                self, X, reset=reset, accept_sparse="csr", dtype=np.float64, ensure_all_finite=False
            )
        if issparse(X) if reset else self._was_sparse:
            return csr_array(X)
        return pd.DataFrame(X.toarray() if issparse(X) else X, copy=False)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        # scikit-learn's checks read this of anything that has predict_proba.
        tags.classifier_tags = ClassifierTags(multi_class=self.n_clusters != 2)
        return tags
