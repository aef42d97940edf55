"""Annotations: columns that describe the rows, typed and matched to them, and never clustered."""

from collections.abc import Collection, Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from deapclust._base.errors import InputError, listing
from deapclust.tables.columns import MOST_NUMBERS_AMONG_WORDS, Conventions, type_column
from deapclust.tables.dates import from_seconds
from deapclust.tables.encoding import as_native, as_table
from deapclust.tables.ids import are_codes
from deapclust.tables.matching import BY_ID, Match, index_of, match_rows

# Where a typed frame's `attrs` keep each column's unit, such as "$".
UNITS = "deapclust units"


def units_of(annotations: pd.DataFrame) -> dict[Hashable, str]:
    return dict(annotations.attrs.get(UNITS, {}))


def type_annotations(
    frame: pd.DataFrame, conventions: Conventions, categorical: Collection[Hashable] = ()
) -> pd.DataFrame:
    """Floats, categoricals and dates. A frame that is typed already stays as it is."""
    conventions = conventions.as_shown_by(frame)
    columns, units = {}, units_of(frame)
    for place, (name, column) in enumerate(frame.items()):
        columns[place], unit = _typed(column, conventions, name in categorical)
        units[name] = unit or units.get(name, "")
    typed = pd.DataFrame(columns, pd.RangeIndex(len(frame)))
    typed.attrs[UNITS] = {name: unit for name, unit in units.items() if unit}
    return typed.set_axis(frame.columns, axis=1).set_axis(frame.index)


def _typed(column: pd.Series, conventions: Conventions, holds_words: bool) -> tuple[Any, str]:
    try:
        found, values = type_column(column, conventions, holds_words or are_codes(column))
    except InputError:
        # A few values, such as the stages 1, 2 and 3b, are groups however they are read.
        if column.astype(str).nunique() > MOST_NUMBERS_AMONG_WORDS:
            raise
        found, values = type_column(column, conventions, holds_words=True)
    return from_seconds(values, found.is_span) if found.kind == "date" else values, found.unit


def as_annotations(given: Any, index: pd.Index | None) -> pd.DataFrame:
    """Typed annotations from Python, in the order of `index` if both name their rows."""
    has_names = index_of(given) is not None
    given = as_native(given)
    if isinstance(given, Mapping):
        has_names = any(index_of(column) is not None for column in given.values())
    is_empty = isinstance(given, pd.DataFrame | Mapping) and not len(given.keys())
    frame = pd.DataFrame(given) if is_empty else as_table(given, "the table of annotations")
    if index is not None and has_names and not index.equals(frame.index):
        frame = rows_at(frame, match_annotations(index, frame.index, frame).places).set_axis(index)
    frame = frame.copy(deep=False)
    frame.attrs = getattr(given, "attrs", {})
    return type_annotations(frame, Conventions())


def match_annotations(
    ids: pd.Index, own: pd.Index, frame: pd.DataFrame, in_files: bool = False
) -> Match:
    """They may lack rows, and have more. A row may be given twice, if it says the same."""
    match = match_rows(ids, own, "the table of annotations", in_files=in_files)
    if match.places.max() < 0:
        raise InputError(
            f"none of the annotations' ids, such as {listing(own[:2].tolist())}, is among the "
            f"data's, such as {listing(ids[:2].tolist())}"
        )
    repeats = own.duplicated(keep=False) & own.isin(own[match.places[match.places >= 0]])
    for name, column in frame[repeats].astype(str).set_axis(own[repeats].to_flat_index()).items():
        if match.how == BY_ID and (differs := column.groupby(level=0).nunique() > 1).any():
            raise InputError(
                f"the annotations have the id {differs.idxmax()!r} more than once, with different "
                f"values of {name!r}; keep one row for each id"
            )
    return match


def rows_at(frame: pd.DataFrame, places: Any) -> pd.DataFrame:
    """The rows at these places; a row of gaps for -1."""
    return frame.reset_index(drop=True).reindex(np.asarray(places)).reset_index(drop=True)
