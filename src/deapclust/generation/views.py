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
    OneHotEncoder,
    StandardScaler,
)

from deapclust._base.arrays import Floats, Mask
from deapclust._base.errors import choose, counted, listing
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
        encoder = OneHotEncoder(
            drop="if_binary",
            max_categories=MAX_CATEGORIES,
            sparse_output=False,
            handle_unknown="ignore",
        )
        self._numbers = make_pipeline(SimpleImputer(), scaler)
        self._words = make_pipeline(SimpleImputer(strategy="most_frequent"), encoder)
        # The caller's scikit-learn configuration must not turn the output into DataFrames.
        self._numbers.set_output(transform="default")
        self._words.set_output(transform="default")

    def code(self, data: Any, fit: bool = False) -> Any:
        """The matrix for a Table's typed columns, or for a sparse matrix."""

        def through(pipeline: Any, values: Any) -> Any:
            return pipeline.fit_transform(values) if fit else pipeline.transform(values)

        if issparse(data):
            return through(self._numbers, data)
        columns = [column for _, column in data.items()]
        numbers = [_as_numbers(column) for column in columns if not _holds_words(column)]
        words = [_as_numbers(column) for column in columns if _holds_words(column)]
        parts = [(self._numbers, numbers), (self._words, words)]
        blocks = [through(pipeline, np.array(part).T) for pipeline, part in parts if part]
        return np.ascontiguousarray(np.hstack(blocks)) if blocks else np.zeros((len(data), 1))


@dataclass(frozen=True, eq=False)
class View:
    """A Table's features as a matrix.

    Attributes
    ----------
    features : ndarray or sparse array
    coder : FeatureCoder
        Codes new rows in the same way.
    columns : list of int
        The Table's columns that are in use, if it is dense.
    empty_rows : ndarray of bool
        The rows that had no value at all.
    notes : tuple of str
    """

    features: Any
    coder: FeatureCoder
    columns: list[int]
    empty_rows: Mask
    notes: tuple[str, ...]


def make_view(table: Table, scale: str = "none") -> View:
    """Code the columns that vary."""
    dense_scaler, sparse_scaler, scaling_note = choose("scale", scale, SCALES)
    data = table.data
    if issparse(data):
        coder, no_rows = FeatureCoder(sparse_scaler()), np.zeros(data.shape[0], np.bool_)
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
        (n_missing, f"Filled {counted(n_missing, 'missing value')} by mean or mode."),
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


def _as_numbers(column: pd.Series) -> Floats:
    """Numbers as they are, and words by their codes. NaN is missing."""
    if not _holds_words(column):
        return np.asarray(column)
    return np.where(column.isna(), np.nan, column.cat.codes)


def _varies(column: pd.Series) -> bool:
    values = _as_numbers(column)
    return bool(np.fmax.reduce(values) > np.fmin.reduce(values))
