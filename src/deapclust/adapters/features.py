"""From a table of features to a finite numeric matrix."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler, OneHotEncoder, StandardScaler

from deapclust.adapters.columns import is_id, type_column
from deapclust.arrays import Floats
from deapclust.errors import InputError, choose, counted, listing

SCALERS = {"minmax": MinMaxScaler, "standard": StandardScaler, "none": FunctionTransformer}
_SCALING_NOTES = {
    "minmax": "Scaled the features to [0, 1].",
    "standard": "Scaled the features to mean 0 and variance 1.",
    "none": "Used the features unscaled.",
}
# The rarest words of a column share one indicator beyond this many.
MAX_CATEGORIES = 100


class FeatureCoder:
    """Imputes, scales and one-hot codes a table. `notes` then says what was done."""

    def __init__(self, scale: str = "none") -> None:
        self._numbers = make_pipeline(SimpleImputer(), choose("scale", scale, SCALERS)())
        self._words = make_pipeline(
            SimpleImputer(strategy="most_frequent"),
            OneHotEncoder(drop="if_binary", max_categories=MAX_CATEGORIES, sparse_output=False),
        )
        # The caller's scikit-learn configuration must not turn these into DataFrames.
        self._numbers.set_output(transform="default")
        self._words.set_output(transform="default")
        self._scale = scale
        self.notes: list[str] = []

    def fit_transform(self, frame: pd.DataFrame, find_ids: bool = True) -> Floats:
        numbers: dict[int, Any] = {}
        words: dict[int, Any] = {}
        ids, useless = [], []
        for place, (name, column) in enumerate(frame.items()):
            if find_ids and is_id(column):
                ids.append(name)
                continue
            values = type_column(column)
            is_words = values.dtype == object
            if is_words:  # numbered by appearance, so that their spelling does not matter
                codes = pd.factorize(values)[0]
                values = np.where(codes < 0, np.nan, codes)
            if np.fmax.reduce(values) > np.fmin.reduce(values):
                (words if is_words else numbers)[place] = values
            else:
                useless.append(name)
        if len(ids) == frame.shape[1]:
            raise InputError(f"no feature is left: {listing(ids)} only name the rows")

        self.empty_rows = np.full(len(frame), bool(numbers or words))
        blocks, n_missing = [], 0
        for columns, pipeline in ((numbers, self._numbers), (words, self._words)):
            if columns:
                block = np.array(list(columns.values())).T
                missing = np.isnan(block)
                n_missing += int(missing.sum())
                self.empty_rows &= missing.all(axis=1)
                blocks.append(pipeline.fit_transform(block))
        word_names = [frame.columns[place] for place in words]
        n_empty = int(self.empty_rows.sum())
        facts = [
            (ids, f"Did not use as features, since they name the rows: {listing(ids)}."),
            (useless, f"Ignored {counted(len(useless), 'constant column')}: {listing(useless)}."),
            (words, f"One-hot coded {counted(len(words), 'column')}: {listing(word_names, 3)}."),
            (
                n_missing,
                f"Filled {counted(n_missing, 'missing value')} by mean or mode.",
            ),
            (n_empty, f"{counted(n_empty, 'row')} had no value at all, and got confidence 0."),
            (numbers, _SCALING_NOTES[self._scale]),
        ]
        self.notes = [note for applies, note in facts if applies]
        return np.ascontiguousarray(np.hstack(blocks)) if blocks else np.zeros((len(frame), 1))
