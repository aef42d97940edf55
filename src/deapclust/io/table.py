"""The Table: a user's data once each column's type and role is decided."""

from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, issparse

from deapclust._base.errors import InputError, listing
from deapclust.io.columns import as_words, is_id, type_column
from deapclust.partitions.encoding import as_table


@dataclass(frozen=True, eq=False)
class Table:
    """The columns to cluster, with the ids and the true classes set apart.

    Attributes
    ----------
    data : DataFrame or sparse array
        Labels as they were given, or features. A feature is a float column (numbers, or dates
        in seconds) or a categorical one (words, in order of appearance).
    ids, truth : Series or None
    notes : tuple of str
        What was decided on the way.
    places : tuple of int
        Each feature's place among the columns that were given.
    has_names : bool
        Whether the user named the columns.
    """

    data: Any
    ids: pd.Series | None = None
    truth: Any = None
    notes: tuple[str, ...] = ()
    places: tuple[int, ...] = ()
    has_names: bool = True


def feature_table(data: Any, truth: Any = None) -> Table:
    """The Table of an array, a sparse matrix or a DataFrame. Only a DataFrame can hold ids."""
    if isinstance(data, Table):
        return data
    if issparse(data):
        return Table(csr_array(data, dtype=np.float64), truth=truth, has_names=False)
    frame, has_names = as_table(data, "the data"), hasattr(data, "columns")
    id_columns = find_ids(frame) if has_names else []
    features, places, notes = type_features(frame, id_columns)
    return Table(features, None, truth, notes, places, has_names)


def find_ids(frame: pd.DataFrame, among_labels: bool = False) -> list[Any]:
    """The columns that only name the rows."""
    return [name for name, column in frame.items() if is_id(column, among_labels)]


def type_features(
    frame: pd.DataFrame,
    id_columns: Collection[Hashable],
    decimal: str = ".",
    categorical: Collection[Hashable] = (),
) -> tuple[pd.DataFrame, tuple[int, ...], tuple[str, ...]]:
    """The columns but the ids, typed; their places in `frame`; and a note on those left out."""
    is_feature = ~frame.columns.isin(id_columns)
    unused = listing(frame.columns[~is_feature])
    if unused and not is_feature.any():
        raise InputError(f"no feature is left: {unused} only name the rows")
    places = tuple(np.flatnonzero(is_feature).tolist())
    columns = []
    for place in places:
        values = type_column(frame.iloc[:, place], decimal, categorical)
        is_words = values.dtype == object
        columns.append(_coded(values, pd.Index(pd.unique(values)).dropna()) if is_words else values)
    notes = (f"Did not use as features, since they name the rows: {unused}.",) if unused else ()
    return _frame_of(columns, frame.index, frame.columns[is_feature]), places, notes


def with_types(frame: pd.DataFrame, types: Mapping[int, Any]) -> pd.DataFrame:
    """New rows under a Table's types, which are keyed by place. An unknown word is missing."""
    columns = []
    for place, dtype in types.items():
        column = frame.iloc[:, place]
        if isinstance(dtype, pd.CategoricalDtype):
            columns.append(_coded(as_words(column), dtype.categories))
        elif (values := type_column(column)).dtype == object:
            raise InputError(
                f"column {column.name!r} held numbers when fitted, and now holds words"
            )
        else:
            columns.append(values)
    return _frame_of(columns, frame.index, frame.columns[list(types)])


def _coded(words: Any, vocabulary: pd.Index) -> pd.Categorical:
    return pd.Categorical.from_codes(vocabulary.get_indexer(words), vocabulary)


def _frame_of(columns: list[Any], index: pd.Index, names: pd.Index) -> pd.DataFrame:
    frame = pd.DataFrame(dict(enumerate(columns)), index, copy=False)
    frame.columns = names  # they may repeat
    return frame
