"""From a Table of features to a view: a finite numeric matrix."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    MaxAbsScaler,
    MinMaxScaler,
    StandardScaler,
)

from deapclust._base.arrays import Floats, Mask
from deapclust._base.errors import choose, counted, listing
from deapclust.generation.embedding import MatrixCoder
from deapclust.io.table import Table

# Each scale's scaler for dense and for sparse data, and what the user is told.
SCALES = {
    "minmax": (MinMaxScaler, MaxAbsScaler, "Scaled the features to [0, 1]."),
    "standard": (
        StandardScaler,
        lambda: StandardScaler(with_mean=False),
        "Scaled the features to variance 1.",
    ),
    "none": (FunctionTransformer, FunctionTransformer, "Used the features unscaled."),
}
# The rarest words of a column share one indicator beyond this many.
MAX_CATEGORIES = 100


class FeatureCoder:
    """Imputes and scales numbers, and one-hot codes words."""

    def __init__(self, scaler: Any) -> None:
        # The caller's scikit-learn configuration must not turn the output into DataFrames.
        self._numbers = make_pipeline(SimpleImputer(), scaler).set_output(transform="default")

    def code(self, data: Any, fit: bool = False) -> Any:
        """The matrix for a Table's typed columns, or for a sparse matrix."""
        scale = self._numbers.fit_transform if fit else self._numbers.transform
        if issparse(data):
            return scale(data)
        columns = [column for _, column in data.items()]
        numbers = [np.asarray(column) for column in columns if not _holds_words(column)]
        words = [column.cat.codes.to_numpy() for column in columns if _holds_words(column)]
        if fit:
            self._indicators = [_indicators(codes) for codes in words]
        blocks = [scale(np.array(numbers).T)] if numbers else []
        blocks += [table[codes] for table, codes in zip(self._indicators, words, strict=True)]
        return np.ascontiguousarray(np.hstack(blocks)) if blocks else np.zeros((len(data), 1))


def _indicators(codes: Any) -> Floats:
    """A row of indicators for each word. A last row, their mean, stands for a missing word."""
    counts = np.bincount(codes[codes >= 0])
    frequent = np.sort(np.argsort(counts, kind="stable")[1 - MAX_CATEGORIES :])
    column_of = np.full(len(counts), len(frequent))
    column_of[frequent] = np.arange(len(frequent))
    table = np.eye(column_of.max() + 1)[column_of]
    table = table[:, 1:] if len(counts) == 2 else table
    return np.vstack([table, np.average(table, axis=0, weights=counts)])


@dataclass(frozen=True, eq=False)
class View:
    """A Table's features as a matrix.

    Attributes
    ----------
    features : ndarray or sparse array
    coder : FeatureCoder or MatrixCoder
        Codes new rows in the same way.
    columns : list of int
        The Table's columns that are in use, if it is dense.
    empty_rows : ndarray of bool
        The rows that had no value at all.
    notes : tuple of str
    """

    features: Any
    coder: FeatureCoder | MatrixCoder
    columns: list[int]
    empty_rows: Mask
    notes: tuple[str, ...]


def make_view(table: Table, scale: str = "none") -> View:
    """Code the columns that vary."""
    dense_scaler, sparse_scaler, scaling_note = choose("scale", scale, SCALES)
    data = table.data
    no_rows = np.zeros(data.shape[0], np.bool_)
    if table.matrix:
        embedding = MatrixCoder(table.matrix)
        points = embedding.code(data, fit=True)
        dimensions = counted(points.shape[1], "dimension")
        note = f"Took the table as a {table.matrix} matrix, and placed its rows in {dimensions}."
        return View(points, embedding, list(range(len(data))), no_rows, (note,))
    if issparse(data):
        coder = FeatureCoder(sparse_scaler())
        return View(coder.code(data, fit=True), coder, [], no_rows, (scaling_note,))

    varies = np.array([_varies(column) for _, column in data.items()])
    used = data if varies.all() else data.loc[:, varies]
    constant = data.columns[~varies]
    words = [name for name, column in used.items() if _holds_words(column)]
    gaps = used.isna().to_numpy().sum(axis=1)
    empty_rows = (gaps > 0) & (gaps == used.shape[1])
    n_used, n_missing, n_empty = used.shape[1], int(gaps.sum()), int(empty_rows.sum())
    facts = [
        (table.has_names and n_used, f"Used {counted(n_used, 'feature')}: {listing(used, 8)}."),
        (
            len(constant),
            f"Ignored {counted(len(constant), 'constant column')}: {listing(constant)}.",
        ),
        (words, f"One-hot coded {counted(len(words), 'column')}: {listing(words, 3)}."),
        (n_missing, f"Filled {counted(n_missing, 'missing value')} by the mean."),
        (n_empty, f"{counted(n_empty, 'row')} had no value at all, and got confidence 0."),
        (n_used > len(words), scaling_note),
    ]
    notes = tuple(note for applies, note in facts if applies)
    coder = FeatureCoder(dense_scaler())
    return View(
        coder.code(used, fit=True), coder, np.flatnonzero(varies).tolist(), empty_rows, notes
    )


def _holds_words(column: pd.Series) -> bool:
    return isinstance(column.dtype, pd.CategoricalDtype)


def _varies(column: pd.Series) -> bool:
    if _holds_words(column):
        return len(column.cat.categories) > 1
    return bool(np.fmax.reduce(column.to_numpy()) > np.fmin.reduce(column.to_numpy()))
