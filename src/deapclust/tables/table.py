"""The Table: a user's data once each column's type and role is decided."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, issparse

from deapclust._base.arrays import Data, canonical
from deapclust._base.errors import InputError, listing
from deapclust.tables.columns import (
    ColumnType,
    Conventions,
    plain_arrays,
    plain_numbers,
    type_column,
)
from deapclust.tables.encoding import MISSING_MARKS, as_native, as_table, missing_notes
from deapclust.tables.ids import CODES, NAMES, find_unused, repeats
from deapclust.tables.matching import in_order_of, index_of
from deapclust.tables.matrices import as_matrix

_DATE_ORDERS = {"dmy": ", day first", "mdy": ", month first", None: ""}
# pandas is slow on a frame whose many columns each keep their own array.
_MOST_BLOCKS = 100


@dataclass(frozen=True, eq=False)
class Table:
    """The columns to cluster, with the ids and the true classes set apart."""

    # Labels as they were given, in a DataFrame or a LabelTable; or features, which may be sparse.
    # A feature is a float column (numbers, or dates in seconds) or a categorical one (words, in
    # order of appearance).
    data: Data
    ids: pd.Series | None = None
    truth: Data = None
    # What was decided on the way.
    notes: tuple[str, ...] = ()
    # Each feature's place among the columns that were given, and its type.
    types: tuple[tuple[int, ColumnType], ...] = ()
    # "distance" or "similarity", if the columns stand for the rows.
    matrix: str | None = None
    # Whether the user named the rows and the columns.
    has_names: bool = True
    # The names of a sparse matrix's columns.
    names: pd.Index | None = None
    # Columns that describe the rows and are not clustered: floats, categoricals and dates.
    annotations: pd.DataFrame | None = None
    # In place of `ids`, as when those are dropped. They match other files, and are never written.
    hidden_ids: pd.Series | None = None
    # If several tables were joined, the columns of each.
    blocks: Mapping[str, slice] = field(default_factory=dict)
    # Each row's time and event, for --survival.
    follow_up: pd.DataFrame | None = None
    # If `data` is an embedding, this loads the features behind it, and their names.
    genes: Callable[[], tuple[Any, Sequence[str]]] | None = None
    # Whether `data` are counts whose rows were scaled to one total.
    has_equal_totals: bool = False

    @property
    def keys(self) -> pd.Series | None:
        """The ids that other files' rows are matched to."""
        return self.hidden_ids if self.ids is None else self.ids

    def with_ids(self, ids: pd.Series | None, are_dropped: bool) -> "Table":
        if ids is None or not are_dropped:
            return replace(self, ids=ids)
        note = "The ids were dropped, so the rows are numbered. --id names other ids."
        return replace(self, hidden_ids=ids, notes=(*self.notes, note))

    @property
    def feature_names(self) -> pd.Index:
        if self.names is not None:
            return self.names
        return pd.RangeIndex(self.data.shape[1]) if issparse(self.data) else self.data.columns

    @property
    def kinds(self) -> list[str]:
        """For each feature, "number", "word" or "date"."""
        return [found.kind for _, found in self.types] or ["number"] * self.data.shape[1]

    @property
    def date_columns(self) -> dict[int, bool]:
        """The places of the dates in `data`, each with whether they are lengths of time."""
        return {at: one.is_span for at, (_, one) in enumerate(self.types) if one.kind == "date"}

    def of_columns(self, places: Sequence[int]) -> "Table":
        """Some of the typed columns, in their order."""
        blocks = {
            name: slice(*np.searchsorted(places, [one.start, one.stop]).tolist())
            for name, one in self.blocks.items()
        }
        types = tuple(self.types[place] for place in places)
        return replace(self, data=self.data.iloc[:, places], types=types, blocks=blocks)


def typed_table(data: Data, names: Sequence[Hashable] | None = None) -> Table:
    """The Table of data to describe clusters by. Floats and categoricals are never ids."""
    data = as_native(data)
    if isinstance(data, Table) and (data.types or issparse(data.data)):
        table = data
    elif isinstance(data, Table):  # its labels are words
        labels = data.data
        table = type_features(labels, {}, Conventions(), labels.index, set(labels), "features")
    elif issparse(data):
        table = Table(csr_array(data), has_names=False)
    else:
        frame = as_table(data, "the data")
        names = names if names is None else _checked_names(names, frame)
        frame, names = frame if names is None else frame.set_axis(names, axis=1), None
        may_be_id = [not (one.kind == "f" or one == "category") for one in frame.dtypes]
        unused = find_unused(frame.loc[:, may_be_id]) if index_of(data) is not None else {}
        table = type_features(frame, unused, Conventions(), frame.index, matrix="features")
    return table if names is None else replace(table, names=_checked_names(names, table.data))


def _checked_names(names: Any, data: Data) -> pd.Index:
    if len(names) != data.shape[1]:
        raise InputError(f"there are {len(names):,} names for {data.shape[1]:,} columns")
    return pd.Index(names, tupleize_cols=False)


def feature_table(data: Data, truth: Data = None) -> Table:
    """The Table of an array, a sparse matrix or a DataFrame."""
    data = as_native(data)
    if isinstance(data, Table):
        return data
    if issparse(data):
        features = canonical(data)
        is_square = features.shape[0] == features.shape[1] > 2
        if is_square and features.nnz and (features != features.T).nnz == 0:
            raise InputError("the sparse matrix is a graph, not features; pass dense similarities")
        return Table(features, truth=truth, has_names=False)
    frame, has_names = as_table(data, "the data"), index_of(data) is not None
    # An array of numbers is all features. One with words is a table without its header.
    holds_words = any(dtype.kind == "O" for dtype in set(frame.dtypes))
    unused = find_unused(frame) if has_names or holds_words else {}
    row_names = next((frame[name] for name, why in unused.items() if why == NAMES), frame.index)
    table = type_features(frame, unused, Conventions(), row_names)
    return replace(table, truth=in_order_of(index_of(data), truth, "truth"), has_names=has_names)


def type_features(
    frame: pd.DataFrame,
    unused: Mapping[Hashable, str],
    conventions: Conventions,
    row_names: Any,
    categorical: Collection[Hashable] = (),
    matrix: str | None = None,
) -> Table:
    """The Table of all the columns but the `unused`, as `find_unused` gives them."""
    is_feature = ~frame.columns.isin(list(unused))
    notes = _unused_notes(frame.loc[:, ~is_feature], unused)
    if not is_feature.any():
        raise InputError(f"no feature is left. {' '.join(notes)}")
    features = frame if is_feature.all() else frame.loc[:, is_feature]
    conventions = conventions.as_shown_by(features)
    found, data = _type_columns(features, conventions, categorical)
    types = dict(zip(np.flatnonzero(is_feature).tolist(), found, strict=True))
    notes += _type_notes(data.columns, types.values())
    square, matrix = as_matrix(data, row_names, matrix)
    places = list(types)
    if not square.columns.equals(data.columns):
        places = [places[at] for at in data.columns.get_indexer(square.columns)]
    return Table(
        square, notes=tuple(notes), types=tuple((p, types[p]) for p in places), matrix=matrix
    )


def _unused_notes(frame: pd.DataFrame, unused: Mapping[Hashable, str]) -> list[str]:
    by_reason = defaultdict(list)
    for name, column in frame.items():
        named = "groups of rows" if repeats(column) else "the rows"
        by_reason[f"name {named}" if unused[name] == NAMES else f"hold {unused[name]}"].append(name)
    return [
        f"Did not use as features, since they {reason}: {listing(names)}."
        + " Declare one categorical to use it." * (reason == f"hold {CODES}")
        for reason, names in by_reason.items()
    ]


def _type_columns(
    frame: pd.DataFrame, conventions: Conventions, categorical: Collection[Hashable]
) -> tuple[list[ColumnType], pd.DataFrame]:
    are_numbers = all(isinstance(one, np.dtype) and one.kind in "iuf" for one in set(frame.dtypes))
    has_usual_gaps = conventions.missing <= MISSING_MARKS
    if are_numbers and not categorical and has_usual_gaps:
        data = frame.astype(np.float64)  # at once, since there may be thousands of columns
        if not np.isinf(data.to_numpy()).any():
            return [ColumnType("number", conventions)] * frame.shape[1], data
    typed = []
    for place, (name, cells) in enumerate(zip(frame.columns, plain_arrays(frame), strict=True)):
        is_plain = cells is not None and has_usual_gaps and name not in categorical
        quick = plain_numbers(cells, conventions) if is_plain else None
        typed.append(quick or type_column(frame.iloc[:, place], conventions, name in categorical))
    types, columns = zip(*typed, strict=True)
    data = pd.DataFrame(dict(enumerate(columns)), frame.index, copy=len(columns) > _MOST_BLOCKS)
    data.columns = frame.columns  # they may repeat
    return list(types), data


def _type_notes(names: pd.Index, types: Collection[ColumnType]) -> list[str]:
    missing: Counter[str] = Counter()
    dates, spellings = [], []
    for name, found in zip(names, types, strict=True):
        missing.update(found.missing)
        spellings += found.spellings.notes(f"In column {name!r}")
        if found.kind == "date":
            dates.append(f"Read column {name!r} as dates{_DATE_ORDERS[found.conventions.dates]}.")
    return [*missing_notes(missing), *dates[:5], *spellings[:5]]
