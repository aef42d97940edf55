"""The scikit-learn estimator that goes from features to a consensus."""

import warnings
from collections.abc import Iterable, Mapping
from datetime import date
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import ClassifierTags
from sklearn.utils.validation import check_is_fitted, validate_data

from deapclust._base.arrays import Data, Floats
from deapclust._base.errors import InputError
from deapclust._base.process_state import keeping_warning_filters
from deapclust._base.progress import OnProgress, reporting_to
from deapclust._base.randomness import Seed
from deapclust.algorithms import Stop
from deapclust.algorithms.run import Callback
from deapclust.api.road import PendingModel, Request, cluster_table
from deapclust.api.saved import PlacesRows
from deapclust.constraints.constraints import read_constraints
from deapclust.models.columns import Cells
from deapclust.models.model import Model
from deapclust.objectives import ObjectiveChoice
from deapclust.search.consensus import ConsensusProblem
from deapclust.selection.scans import KChoice
from deapclust.tables.blocks import are_tables, join_tables
from deapclust.tables.encoding import as_native, as_table
from deapclust.tables.matching import index_of
from deapclust.tables.table import feature_table
from deapclust.views.view import Coding


class BaseAlgorithmWarning(UserWarning):
    """A base algorithm failed, and the consensus was made without it."""


class EnsembleClustering(PlacesRows, ClusterMixin, BaseEstimator):
    """Cluster features many times, and merge the results into one consensus.

    Takes arrays, sparse matrices and DataFrames. It imputes gaps, and one-hot codes words.
    A dict of them, such as `{"rna": rna, "protein": protein}`, is joined on the rows' ids.
    Once fitted, it places new rows with `predict` and `assign`, and `save` writes it to a file.

    Parameters
    ----------
    n_clusters : int, range or "auto"
        The number of clusters, or the values to choose it from.
    base : str, Recipe or list of clusterers
        How to make the base partitions: "default", "published", or your own way.
    scale : {"auto", "minmax", "standard", "log", "rank", "counts", "rows", "none"}
        "auto" chooses from the data, and `result_.notes` say what it did.
    column_weights : dict or sequence, optional
        Factors for the scaled features, by name or in order. One for a column of words replaces
        the weight that it would get from the data. One for a table's name multiplies all of it.
    top_features : int, optional
        Keep only this many columns of numbers, the most variable.
    min_size, algorithm, objective, operators, params, stop
        As in `consensus`.
    n_jobs : int, optional
        Threads for the named base algorithms, by default all; processes for your own, by default
        one. The result does not depend on it.
    random_state : int or Generator

    Attributes
    ----------
    labels_ : ndarray of int
        Each row's cluster, numbered by falling size.
    n_clusters_ : int
        The k that was used.
    confidence_ : ndarray of float
        For each row, the chance that it stays with its cluster when the analysis is repeated.
        The repeats are made when it is first read.
    features_used_ : list of int
        For dense input, the places of the columns that were clustered on.
    score_ : float
        The objective.
    base_partitions_ : DataFrame
        One column a base partition.
    result_ : ConsensusResult
        The whole result, whose `notes` say what was done to the data.

    Examples
    --------
    >>> import deapclust as dc
    >>> X = [[0.0, 0.1], [0.2, 0.0], [0.1, 0.3], [9.0, 9.1], [9.2, 8.9]]
    >>> dc.EnsembleClustering(2).fit_predict(X).tolist()
    [0, 0, 0, 1, 1]
    """

    def __init__(
        self,
        n_clusters: KChoice = 2,
        *,
        base: Any = "default",
        scale: str = "auto",
        column_weights: Data = None,
        top_features: int | None = None,
        min_size: int | None = None,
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
        self.column_weights = column_weights
        self.top_features = top_features
        self.min_size = min_size
        self.algorithm = algorithm
        self.objective = objective
        self.operators = operators
        self.params = params
        self.stop = stop
        self.n_jobs = n_jobs
        self.random_state = random_state

    @keeping_warning_filters()
    def fit(
        self,
        X: Data,
        y: Data = None,
        *,
        must_link: Data = None,
        cannot_link: Data = None,
        callbacks: Iterable[Callback] = (),
        on_progress: OnProgress | None = None,
    ) -> Self:
        """Find the consensus. `y` is ignored unless the objective is "ari_to_truth".

        `must_link` and `cannot_link` list pairs of rows, as in `consensus`.
        `callbacks` follow the search; `on_progress(stage, done, total)` follows the steps before.
        """
        method = ConsensusProblem.method(
            self.algorithm, self.objective, self.operators, self.params, self.stop
        )
        X = as_native(X)
        truth = y if method.supervised else None
        if are_tables(X):
            table = join_tables(X, truth)
            self._checked(table.data, reset=True)
            index = table.data.index if table.has_names else None
        else:
            table, index = feature_table(self._checked(X, reset=True), truth), index_of(X)
        known = read_constraints(must_link, cannot_link, self.min_size, table.data.shape[0], index)
        request = Request(self.n_clusters, method, self.random_state, callbacks, known)
        coding = Coding(self.scale, self.column_weights, self.top_features)
        with reporting_to(on_progress):
            found = cluster_table(table, request, coding, self.base, self.n_jobs)
        for failure in found.base.failures:
            warnings.warn(failure, BaseAlgorithmWarning, stacklevel=3)
        result, columns = found.result, found.view.columns
        self.result_, self.base_partitions_ = result, found.base.labels
        if result.index is not None:
            self.base_partitions_.index = result.index
        self.n_clusters_, self.labels_ = result.n_clusters, result.labels
        self.score_ = result.score
        self.features_used_ = [table.types[column][0] for column in columns]
        self._pending = PendingModel(found, table, self.n_features_in_)
        return self

    @property
    def confidence_(self) -> Floats:
        return self.result_.confidence

    def fit_predict(self, X: Data, y: Data = None, **fit_options: Any) -> Any:
        """Fit, and return `labels_`."""
        return self.fit(X, y, **fit_options).labels_

    @property
    def _model(self) -> Model:
        return self._pending.fitted()[0]

    def _calibrated(self) -> Model:
        check_is_fitted(self)
        return self._pending.calibrated(self.result_)

    def _cells(self, X: Data) -> Cells:
        check_is_fitted(self)
        # scikit-learn would refuse columns in another order, and further ones.
        has_names = isinstance(X, pd.DataFrame) or are_tables(X)
        return super()._cells(X if has_names else self._checked(X, reset=False))

    def _checked(self, X: Data, reset: bool) -> Any:
        if isinstance(X, list | tuple) and are_tables(dict(enumerate(X[:1]))):
            raise InputError(
                'give several tables as a dict, such as {"rna": rna, "protein": protein}'
            )
        if isinstance(X, list | np.ndarray) and _holds_words(X):
            validate_data(self, as_table(X, "X"), reset=reset, skip_check_array=True)
            return X
        if isinstance(X, pd.DataFrame) and not X.empty:
            return validate_data(self, X, reset=reset, skip_check_array=True)
        dtype = None if issparse(X) else np.float64  # the Table makes its own copy of that
        return validate_data(
            self, X, reset=reset, accept_sparse="csr", dtype=dtype, ensure_all_finite=False
        )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        # scikit-learn's checks read this of anything that has predict_proba.
        tags.classifier_tags = ClassifierTags(multi_class=self.n_clusters != 2)
        return tags


def _holds_words(X: Data) -> bool:
    """Whether an array needs typing as a table does. scikit-learn checks one of numbers."""
    cells = np.asarray(X, object) if isinstance(X, list) else X
    if cells.ndim != 2 or cells.dtype.kind != "O":
        return bool(cells.ndim == 2 and cells.dtype.kind in "US")
    return any(isinstance(cell, str | date) or cell is pd.NA for cell in cells.flat)
