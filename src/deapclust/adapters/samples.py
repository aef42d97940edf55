"""A user's table split by role: the ids, the true classes, and the features or labels."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import pandas as pd

from deapclust.adapters.columns import find_decimal_mark, is_id, refuse_stray_label, type_column
from deapclust.adapters.datasets import CLASS_COLUMN, FileFormat, is_named_dataset, load_table
from deapclust.adapters.numbers import read_number
from deapclust.adapters.tables import empty_rows
from deapclust.errors import InputError, counted, listing, naming


@dataclass
class Samples:
    data: pd.DataFrame
    ids: pd.Series | None
    truth: pd.Series | None
    notes: list[str]


def load_samples(sources, *a, **k):
    with naming(*sources):
        return _load(sources[0], *a, **k)


def _load(
    source: str,
    holds_labels: bool,
    known: FileFormat | None = None,
    truth: str | None = None,
    id_column: str | None = None,
    drop: Collection[str] = (),
    categorical: Collection[str] = (),
    noise: str = "-1",
) -> Samples:
    """Read a table of base partitions, or of features, whose columns come back typed."""
    known = known or FileFormat()
    named = [name for name in (truth, id_column, *drop, *categorical) if name is not None]
    table = load_table(source, known, named)
    if truth is None and is_named_dataset(source) and CLASS_COLUMN in table.frame:
        truth = CLASS_COLUMN

    empty = empty_rows(table.frame)
    filled = table.frame[~empty] if empty.any() else table.frame
    if filled.empty:
        raise InputError("has a header but no rows")
    if id_column is None:
        candidates = (c for name, c in filled.items() if name.lower() not in map(str.lower, named))
        id_column = next((c.name for c in candidates if is_id(c, holds_labels)), None)
    if empty.any() and id_column is None and truth is None:
        empty &= _could_be_padding(filled, table.frame.index, holds_labels)
    if empty.any():
        table.frame = table.frame[~empty]
        table.notes.append(f"Skipped {counted(int(empty.sum()), 'empty row')}.")

    classes = None if truth is None else table.take(truth, "--truth")
    ids = None if id_column is None else table.take(id_column, "--id")
    if ids is not None:
        table.notes.append(f"Took column {id_column!r} as the rows' ids.")
    for name in dict.fromkeys(drop):
        table.take(name, "--drop")
    if unknown := [name for name in categorical if name not in table.frame]:
        raise InputError(f"--categorical: no feature is named {listing(unknown)}")
    if table.frame.empty:
        raise InputError("has no column left to cluster")

    decimal = known.decimal or find_decimal_mark(table.frame, table.separator)
    if holds_labels:
        data = table.frame if decimal == "." else table.frame.map(_with_decimal_point)
        for _, column in data.items():
            refuse_stray_label(column, noise)
    else:
        data = _typed(table.frame, decimal, categorical)
    return Samples(data, ids, classes, table.notes)


def _could_be_padding(filled: pd.DataFrame, rows: pd.Index, holds_labels: bool) -> Any:
    """With no id to go by, an empty row is a sample wherever missing values are to be expected."""
    if (filled == "").to_numpy().any():
        return False
    return rows > filled.index[-1] if holds_labels else True


def _with_decimal_point(cell: str) -> str:
    return cell.replace(",", ".") if "," in cell and read_number(cell, ",") else cell


def _typed(frame: pd.DataFrame, decimal: str, categorical: Collection[str]) -> pd.DataFrame:
    columns = []
    for name, column in frame.items():
        if name not in categorical and is_id(column):
            columns.append(column)  # FeatureCoder sets it aside, and says so
            continue
        values = type_column(column, decimal, categorical)
        columns.append(pd.Categorical(values) if values.dtype == object else values)
    return pd.DataFrame(dict(enumerate(columns)), frame.index).set_axis(frame.columns, axis=1)
