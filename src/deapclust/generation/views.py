"""From a table of features to a finite numeric matrix."""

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
from deapclust._base.errors import InputError, choose, counted, listing
from deapclust.io.columns import as_words, is_id, type_column

SCALERS = {"minmax": MinMaxScaler, "standard": StandardScaler, "none": FunctionTransformer}
_SPARSE_SCALERS = SCALERS | {
    "minmax": MaxAbsScaler,
    "standard": lambda: StandardScaler(with_mean=False),
}
_SCALING_NOTES = {
    "minmax": "Scaled the features to [0, 1].",
    "standard": "Scaled the features to variance 1.",
    "none": "Used the features unscaled.",
}
# The rarest words of a column share one indicator beyond this many.
MAX_CATEGORIES = 100


class FeatureCoder:
    """Imputes, scales and one-hot codes a DataFrame, or imputes and scales a sparse matrix.

    After `fit_transform`, `notes` says what was done, `columns` holds the places of the columns
    in use, and `empty_rows` marks the rows that had no value at all.
    """

    def __init__(self, scale: str = "none") -> None:
        choose("scale", scale, SCALERS)
        self._scale = scale

    def fit_transform(self, data: Any, find_ids: bool = True) -> Any:
        scaler = (_SPARSE_SCALERS if issparse(data) else SCALERS)[self._scale]()
        encoder = OneHotEncoder(
            drop="if_binary",
            max_categories=MAX_CATEGORIES,
            sparse_output=False,
            handle_unknown="ignore",
        )
        # The caller's scikit-learn configuration must not turn the output into DataFrames.
        self._numbers, self._words = (
            make_pipeline(imputer, step).set_output(transform="default")
            for imputer, step in (
                (SimpleImputer(), scaler),
                (SimpleImputer(strategy="most_frequent"), encoder),
            )
        )
        self._vocabularies: dict[int, pd.Index] = {}
        self.columns: list[int] = []
        self.empty_rows: Mask = np.zeros(data.shape[0], np.bool_)
        self.notes = [_SCALING_NOTES[self._scale]]
        if issparse(data):
            return self._numbers.fit_transform(data)

        values, ids, useless = {}, [], []
        for place, (name, column) in enumerate(data.items()):
            if find_ids and is_id(column):
                ids.append(name)
                continue
            typed = type_column(column)
            if typed.dtype == object:  # numbered by appearance, so that spelling does not matter
                self._vocabularies[place] = pd.Index(pd.unique(typed)).dropna()
                typed = self._number_words(typed, place)
            if np.fmax.reduce(typed) > np.fmin.reduce(typed):
                values[place] = typed
            else:
                useless.append(name)
        if len(ids) == data.shape[1]:
            raise InputError(f"no feature is left: {listing(ids)} only name the rows")
        self.columns = list(values)
        gaps = sum((np.isnan(typed) for typed in values.values()), np.zeros(len(data), np.int64))
        self.empty_rows = gaps == (len(values) or -1)

        words = [data.columns[place] for place in values if place in self._vocabularies]
        n_missing, n_empty = int(gaps.sum()), int(self.empty_rows.sum())
        names = listing(data.columns[self.columns], 8)
        facts = [
            (find_ids and values, f"Used {counted(len(values), 'feature')}: {names}."),
            (ids, f"Did not use as features, since they name the rows: {listing(ids)}."),
            (useless, f"Ignored {counted(len(useless), 'constant column')}: {listing(useless)}."),
            (words, f"One-hot coded {counted(len(words), 'column')}: {listing(words, 3)}."),
            (n_missing, f"Filled {counted(n_missing, 'missing value')} by mean or mode."),
            (n_empty, f"{counted(n_empty, 'row')} had no value at all, and got confidence 0."),
            (len(values) > len(words), _SCALING_NOTES[self._scale]),
        ]
        self.notes = [note for applies, note in facts if applies]
        return self._code(values, len(data), "fit_transform")

    def transform(self, data: Any) -> Any:
        """Code new rows in the same way. A word never seen before counts as missing."""
        if issparse(data):
            return self._numbers.transform(data)
        values = {}
        for place in self.columns:
            column = data.iloc[:, place]
            is_words = place in self._vocabularies
            values[place] = (
                self._number_words(as_words(column), place) if is_words else type_column(column)
            )
            if values[place].dtype == object:
                raise InputError(
                    f"column {column.name!r} held numbers when fitted, and now holds words"
                )
        return self._code(values, len(data), "transform")

    def _number_words(self, words: Any, place: int) -> Floats:
        codes = self._vocabularies[place].get_indexer(words)
        return np.where(codes < 0, np.nan, codes)

    def _code(self, values: dict[int, Floats], n_rows: int, method: str) -> Floats:
        blocks = []
        for pipeline, is_words in ((self._numbers, False), (self._words, True)):
            if block := [
                v for place, v in values.items() if (place in self._vocabularies) == is_words
            ]:
                blocks.append(getattr(pipeline, method)(np.array(block).T))
        return np.ascontiguousarray(np.hstack(blocks)) if blocks else np.zeros((n_rows, 1))
