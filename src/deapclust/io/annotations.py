"""Annotations: columns that describe the rows, typed and matched to them, and never clustered."""

from collections.abc import Collection, Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from deapclust._base.errors import InputError
from deapclust.io.columns import MOST_NUMBERS_AMONG_WORDS, Conventions, type_column
from deapclust.io.dates import from_seconds
from deapclust.io.id_matching import match_rows
from deapclust.partitions.encoding import as_table
from deapclust.partitions.row_order import check_names_rows, index_of


def type_annotations(
    frame: pd.DataFrame, conventions: Conventions, categorical: Collection[Hashable] = ()
) -> pd.DataFrame:
    """Floats, categoricals and dates. A frame that is typed already stays as it is."""
    conventions = conventions.as_shown_by(frame)
    columns = [_typed(column, conventions, name in categorical) for name, column in frame.items()]
    typed = pd.DataFrame(dict(enumerate(columns)), pd.RangeIndex(len(frame)))
    return typed.set_axis(frame.columns, axis=1).set_axis(frame.index)


def _typed(column: pd.Series, conventions: Conventions, holds_words: bool) -> Any:
    try:
        found, values = type_column(column, conventions, holds_words)
    except InputError:
        # A few values, such as the stages 1, 2 and 3b, are groups however they are read.
        if column.astype(str).nunique() > MOST_NUMBERS_AMONG_WORDS:
            raise
        found, values = type_column(column, conventions, holds_words=True)
    return from_seconds(values, found.is_span) if found.kind == "date" else values


def as_annotations(given: Any, index: pd.Index | None) -> pd.DataFrame:
    """Typed annotations from Python, in the order of `index` if both name their rows."""
    if isinstance(given, pd.Series | Mapping):
        has_names = isinstance(given, pd.Series) or any(
            index_of(column) is not None for column in given.values()
        )
        try:
            frame = pd.DataFrame(given)
        except ValueError as error:
            raise InputError(f"the annotations do not make a table: {error}") from error
    else:
        has_names = isinstance(given, pd.DataFrame)
        frame = given if has_names else as_table(given, "the annotations")
    if index is not None and has_names and not _goes_by_place(frame.index, index):
        check_names_rows(index, frame.index, "the table of annotations")
        places, _ = match_rows(index.to_flat_index(), frame.index.to_flat_index(), frame)
        frame = rows_at(frame, places).set_axis(index)
    return type_annotations(frame, Conventions())


def _goes_by_place(own: pd.Index, index: pd.Index) -> bool:
    """Plain row numbers name nothing, so beside other names they stand for places."""
    is_plain = own.equals(pd.RangeIndex(len(index)))
    return bool(own.equals(index) or (is_plain and not index.isin(own).all()))


def rows_at(frame: pd.DataFrame, places: Any) -> pd.DataFrame:
    """The rows at these places; a row of gaps for -1."""
    return frame.reset_index(drop=True).reindex(np.asarray(places)).reset_index(drop=True)
