"""Several tables about the same rows, as one Table in which each is a block of columns."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from deapclust._base.arrays import Data, Ints
from deapclust._base.errors import InputError, naming
from deapclust._base.limits import MAX_JOINED_CELLS
from deapclust._base.notes import notes_on
from deapclust.tables.columns import ColumnType, Conventions
from deapclust.tables.encoding import as_native
from deapclust.tables.ids import find_ids, shared_id
from deapclust.tables.matching import Joined, in_order_of, join_rows
from deapclust.tables.table import Table, feature_table


def are_tables(data: Data) -> bool:
    """A dict of tables, and not of columns or cells."""
    if not isinstance(data, Mapping) or issparse(data) or not data:
        return False
    return all(len(getattr(one, "shape", ()) or np.shape(one)) == 2 for one in data.values())


def join_tables(data: Mapping[Any, Data], truth: Data = None) -> Table:
    """The Table of a dict of arrays, sparse matrices or DataFrames."""
    tables, joined = join_ids(data)
    parts = {}
    for name, one in tables.items():
        with naming(name):
            parts[name] = feature_table(one)
    notes = [note for name, part in parts.items() for note in notes_on(name, part.notes)]
    table = side_by_side(parts, joined)
    has_names = any(part.has_names for part in parts.values())
    truth = in_order_of(joined.ids if has_names else None, truth, "truth")
    return replace(table, truth=truth, notes=(*notes, *joined.notes), has_names=has_names)


def table_of_each_column(table: Table) -> Any:
    widths = [one.stop - one.start for one in table.blocks.values()]
    return np.repeat(np.array(list(table.blocks), object), widths)


def join_ids(data: Mapping[Any, Data]) -> tuple[dict[str, Any], Joined]:
    """The tables, and how their rows match. An id column that they share becomes their index."""
    tables = {str(name): as_native(one) for name, one in data.items()}
    frames = {name: one for name, one in tables.items() if _has_row_numbers(one)}
    if len(frames) > 1 and (column := shared_id([*frames.values()])) is not None:
        tables |= {name: one.set_index(column) for name, one in frames.items()}
    return tables, join_rows({name: _keys_of(one) for name, one in tables.items()})


def _has_row_numbers(data: Data) -> bool:
    return isinstance(data, pd.DataFrame) and not data.index.name and data.index.dtype.kind in "iu"


def _keys_of(data: Data) -> pd.Index:
    for name in find_ids(data) if _has_row_numbers(data) else ():
        if data[name].is_unique:
            return pd.Index(data[name])
    return data.index if isinstance(data, pd.DataFrame) else pd.RangeIndex(np.shape(data)[0])


def side_by_side(parts: Mapping[str, Table], joined: Joined) -> Table:
    """A column is named as in "rna:TP53". It has gaps for the rows that its table lacks."""
    frames, blocks = [], {}
    types: list[ColumnType] = []
    for name, part in parts.items():
        with naming(name):
            frame = _as_frame(part, len(joined.ids)).reset_index(drop=True)
        frames.append(frame.reindex(joined.places[name]).set_axis(joined.ids))
        frames[-1].columns = [f"{name}:{column}" for column in part.feature_names]
        blocks[name] = slice(len(types), len(types) + frame.shape[1])
        numbers = [ColumnType("number", Conventions())] * frame.shape[1]
        types += [found for _, found in part.types] or numbers
    return Table(pd.concat(frames, axis=1), types=tuple(enumerate(types)), blocks=blocks)


def _as_frame(part: Table, n_rows: int) -> pd.DataFrame:
    if part.matrix:
        raise InputError(f"a {part.matrix} matrix cannot be joined to other tables")
    if not issparse(part.data):
        return part.data
    if n_rows * part.data.shape[1] > MAX_JOINED_CELLS:
        raise InputError(
            f"beside other tables a sparse matrix is made dense, and may span {MAX_JOINED_CELLS:,} "
            "cells. Keep its most variable columns, or use its principal components"
        )
    return pd.DataFrame(part.data.toarray())


def each_block(table: Table) -> Iterator[tuple[str, Ints, Table]]:
    """Each table's name, the places of the rows that it has, and its Table."""
    for name, columns in table.blocks.items():
        data = table.data.iloc[:, columns]
        rows = np.flatnonzero(data.notna().any(axis=1))
        if not len(rows):
            raise InputError(f"{name}: holds no value")
        yield name, rows, Table(data.iloc[rows], types=table.types[columns], has_names=False)
