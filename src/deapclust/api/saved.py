"""Placing new rows, with a fitted estimator or with a model from a file."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
from pandas.api.types import is_scalar
from scipy.sparse import issparse

from deapclust._base.arrays import Data, Floats, Labels
from deapclust._base.errors import naming
from deapclust._base.process_state import keeping_warning_filters
from deapclust.assessment.markers import find_markers
from deapclust.models.columns import Cells, Columns
from deapclust.models.file import read_model, write_model
from deapclust.models.model import Model, Placed
from deapclust.tables.blocks import are_tables, join_ids
from deapclust.tables.encoding import as_native, as_table
from deapclust.tables.matching import index_of


class StrangeRowsWarning(UserWarning):
    """Some rows are unlike the training rows, so their clusters mean little."""


class PlacesRows(ABC):
    """What `EnsembleClustering` and `SavedModel` do with new rows.

    A DataFrame's columns are matched by name, in any order, and others are ignored. So are the
    keys of a dict that holds one row, or of a list of them. A model of several tables takes a dict
    of some or all of them.
    """

    def predict(self, X: Data) -> Labels:
        """Each row's cluster. A training row gets its own label back.

        Warns
        -----
        StrangeRowsWarning
            If some rows are unlike the training rows.
        """
        return self._place(X).labels

    def predict_proba(self, X: Data) -> Floats:
        """Each cluster's share of each row. A row unlike the training rows has near-even ones."""
        return self._place(X, with_shares=True).shares

    def assign(self, X: Data) -> pd.DataFrame:
        """Each row's cluster, and how sure that is.

        Returns
        -------
        DataFrame
            `cluster` and `confidence`, under X's index. Confidence is on the scale of the
            training rows', and is 0 for a row unlike them.
        """
        X = self._as_rows(X)
        placed = self._place(X)
        columns = {"cluster": placed.labels, "confidence": self._calibrated().confidence(placed)}
        return pd.DataFrame(columns, join_ids(X)[1].ids if are_tables(X) else index_of(X))

    def embed(self, X: Data) -> Floats:
        """The rows as the named base algorithms see them: coded, centred and perhaps reduced.

        Of over 50 features, a model from a file or a pickle gives only the few axes that it keeps.
        """
        cells = self._cells(self._as_rows(X))
        return self._model.embed(cells)

    def markers(self, X: Data, top: int | None = None, names: Any = None) -> pd.DataFrame:
        """What sets each cluster apart, in X's own units. Each row counts in its predicted cluster.

        Parameters
        ----------
        X : DataFrame, array or sparse matrix
            The training rows in any order, or new ones. Further columns are described too.
        top : int, optional
            Keep this many features for each cluster.
        names : sequence, optional
            The names of an array's or a sparse matrix's columns.

        Returns
        -------
        DataFrame
            `cluster`, `feature`, `effect` and the values behind it; each cluster's strongest first.
        """
        return find_markers(self._place(X).labels, X, top, names)

    def save(self, path: str | PathLike[str]) -> None:
        """Write a file for `deapclust.load` and `deapclust assign`. It holds no training row."""
        write_model(self._calibrated(), Path(path))

    @property
    @abstractmethod
    def _model(self) -> Model: ...

    @abstractmethod
    def _calibrated(self) -> Model:
        """The model, able to give confidence."""

    @staticmethod
    def _as_rows(X: Data) -> Any:
        """A record, a list of them, or any frame, as a DataFrame. Anything else stays as it is."""
        X = as_native(X)
        if issparse(X):  # one of its formats is a dict
            return X
        if isinstance(X, Mapping) and all(map(is_scalar, X.values())):
            X = [X]
        is_records = isinstance(X, list) and X and all(isinstance(row, Mapping) for row in X)
        return pd.DataFrame(X) if is_records else X

    def _cells(self, X: Data) -> Cells:
        columns = self._model.columns
        if not are_tables(X):
            return _read(X, columns)
        parts, (tables, joined) = {}, join_ids(X)
        for name, one in tables.items():
            with naming(name):
                parts[name] = _read(one, columns.of_table(name))
        return columns.side_by_side(parts, joined)

    @keeping_warning_filters()
    def _place(self, X: Data, with_shares: bool = False) -> Placed:
        cells = self._cells(self._as_rows(X))
        placed = self._model.place(cells, with_shares)
        if warning := self._model.warning(placed):
            warnings.warn(warning, StrangeRowsWarning, stacklevel=4)
        return placed


def _read(X: Data, columns: Columns) -> Cells:
    data = X if issparse(X) else as_table(X, "X")
    names = data.columns if isinstance(X, pd.DataFrame | Mapping) and not issparse(X) else None
    if isinstance(names, pd.RangeIndex) and names.equals(pd.RangeIndex(columns.width)):
        names = None  # pandas has only numbered them
    return columns.read(data, columns.find(names, data.shape[1]))


class SavedModel(PlacesRows):
    """A model from a file, as `load` returns it. It places rows as the one that was saved.

    Attributes
    ----------
    n_clusters_ : int
    columns_ : list of str
        The columns that new rows must have.
    """

    def __init__(self, model: Model) -> None:
        self._saved, self.n_clusters_ = model, model.rule.n_clusters
        self.columns_ = model.columns.names

    def __repr__(self) -> str:
        return f"<SavedModel: {self.n_clusters_} clusters on {len(self.columns_):,} columns>"

    @property
    def _model(self) -> Model:
        return self._saved

    def _calibrated(self) -> Model:
        return self._saved


def load(path: str | PathLike[str]) -> SavedModel:
    """Open a file from `EnsembleClustering.save` or `deapclust cluster --save`. It runs no code.

    Parameters
    ----------
    path : str or Path

    Returns
    -------
    SavedModel

    Raises
    ------
    InputError
        If the file is damaged, is not a model, or has a newer format.

    Examples
    --------
    >>> import tempfile
    >>> import deapclust as dc
    >>> X = [[0.0, 0.1], [0.2, 0.0], [0.1, 0.3], [9.0, 9.1], [9.2, 8.9]]
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     dc.EnsembleClustering(2).fit(X).save(f"{folder}/points.model")
    ...     model = dc.load(f"{folder}/points.model")
    >>> model.predict([[9.1, 9.0], [0.1, 0.1]]).tolist()
    [1, 0]
    """
    return SavedModel(read_model(Path(path)))
