"""A user's table split by role: the ids, the true classes, and the features or labels."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any

import pandas as pd

from deapclust._base.errors import InputError, counted, listing, naming
from deapclust.io.columns import (
    find_decimal_mark,
    is_id,
    refuse_long_format,
    refuse_stray_label,
    spelling_notes,
    type_column,
    unused_noise_notes,
)
from deapclust.io.datasets import CLASS_COLUMN, is_named_dataset, load_table
from deapclust.io.files import FileFormat
from deapclust.io.numbers import read_number
from deapclust.io.sheets import Table, empty_rows


@dataclass(frozen=True)
class Roles:
    """What the user says of the columns. Each list holds names, patterns, or both with commas."""

    truth: str | None = None
    id: str | None = None
    columns: Sequence[str] = ()
    drop: Sequence[str] = ()
    categorical: Sequence[str] = ()
    noise: str = "-1"

    def names(self) -> list[str]:
        lists = [*self.columns, *self.drop]
        return [
            *filter(None, [self.truth, self.id]),
            *lists,
            *(name for entry in lists for name in entry.split(",")),
        ]


@dataclass
class Samples:
    data: pd.DataFrame
    ids: pd.Series | None
    truth: pd.Series | None
    notes: list[str]
    used: set[str] = field(default_factory=set)  # the names in `Roles` that the table has


def load_samples(
    source: str, holds_labels: bool, known: FileFormat, roles: Roles, partial: bool = False
) -> Samples:
    """Read a table of base partitions, or of features, whose columns come back typed.

    A `partial` table is one of several, and need not have every column that `roles` names.
    """
    with naming(source):
        named = roles.names()
        table = load_table(source, known, named)
        truth = table.find(roles.truth) or (None if partial else roles.truth)
        if is_named_dataset(source) and CLASS_COLUMN in table.frame:
            truth = truth or CLASS_COLUMN
            if truth != CLASS_COLUMN:
                table.take(CLASS_COLUMN, "")
        used = {
            name for name in named if table.find(name) or _matching(table.frame, [name], "", True)
        }
        id_column = _drop_padding(table, holds_labels, roles, truth, partial)

        classes = None if truth is None else table.take(truth, "the truth")
        ids = None if id_column is None else table.take(id_column, "the id")
        if ids is not None:
            column = f"column {ids.name!r}" if ids.name else "the unnamed column"
            table.notes.append(f"Took {column} as the rows' ids.")
        frame = table.frame
        categorical = _matching(frame, roles.categorical, "--categorical", partial)
        kept = ~frame.columns.isin(_matching(frame, roles.drop, "--drop", partial))
        if roles.columns:
            kept &= frame.columns.isin(_matching(frame, roles.columns, "--columns", partial))
        if not kept.any() and not partial:
            raise InputError("has no column left to cluster")
        frame = frame if kept.all() else frame.loc[:, kept]

        for name, cell in frame.iloc[0].items():
            if not isinstance(cell, Hashable):
                raise InputError(
                    f"column {name!r} holds lists or records; leave it out with --drop"
                )

        # Between commas, a label such as "0,1" is one of scanpy's subclusters.
        is_plain = holds_labels and table.separator == ","
        decimal = known.decimal or ("." if is_plain else find_decimal_mark(frame, table.separator))
        data = (
            _labels(frame, decimal, roles.noise)
            if holds_labels
            else _features(frame, decimal, categorical)
        )
        if holds_labels and roles.noise != Roles.noise and not partial:
            table.notes += unused_noise_notes(data, roles.noise)
        return Samples(data, ids, classes, table.notes + spelling_notes(data), used)


def _drop_padding(
    table: Table, holds_labels: bool, roles: Roles, truth: str | None, partial: bool
) -> str | None:
    """Remove the empty rows that are not samples. That depends on the id column, so return it."""
    empty = empty_rows(table.frame)
    filled = table.frame[~empty] if empty.any() else table.frame
    if filled.empty:
        raise InputError("has a header but no rows")
    id_column = None if partial and not table.find(roles.id) else roles.id
    if id_column is None and table.row_names != truth:
        id_column = table.row_names
    if id_column is None:
        taken = _matching(filled, [*roles.columns, *roles.drop, *roles.categorical], "", True)
        free = (
            c
            for name, c in filled.items()
            if name not in taken and name.lower() != (truth or "\0").lower()
        )
        id_column = next((column.name for column in free if is_id(column, holds_labels)), None)
    # With no id to go by, an empty row is a sample wherever missing values are to be expected.
    if empty.any() and id_column is None and truth is None:
        if (filled == "").to_numpy().any():
            empty[:] = False
        elif holds_labels:
            empty &= table.frame.index > filled.index[-1]
    if empty.any():
        table.frame = table.frame[~empty]
        table.notes.append(f"Skipped {counted(int(empty.sum()), 'empty row')}.")
    return id_column


def _matching(frame: pd.DataFrame, wanted: Sequence[str], option: str, optional: bool) -> set[str]:
    found: set[str] = set()
    for entry in wanted:
        for pattern in [entry] if entry in frame else entry.split(","):
            matches = (
                [pattern]
                if pattern in frame
                else [name for name in frame if fnmatchcase(name, pattern)]
            )
            if not matches and not optional:
                raise InputError(
                    f"{option}: no column is named {pattern!r}; there are {listing(frame, 12)}"
                )
            found.update(matches)
    return found


def _labels(frame: pd.DataFrame, decimal: str, noise: str) -> pd.DataFrame:
    frame = frame if decimal == "." else frame.map(_with_decimal_point)
    for _, column in frame.items():
        refuse_stray_label(column, noise)
    refuse_long_format(frame)
    return frame


def _with_decimal_point(cell: Any) -> Any:
    is_number = isinstance(cell, str) and "," in cell and read_number(cell, ",")
    return cell.replace(",", ".") if is_number else cell


def _features(frame: pd.DataFrame, decimal: str, categorical: set[str]) -> pd.DataFrame:
    columns = []
    for name, column in frame.items():
        if name not in categorical and is_id(column):
            columns.append(column)  # FeatureCoder sets it aside, and says so
            continue
        values = type_column(column, decimal, categorical)
        columns.append(pd.Categorical(values) if values.dtype == object else values)
    repeats = frame.columns.to_series().groupby(level=0).cumcount()  # such as a gene's two probes
    names = [f"{name} ({before + 1})" if before else name for name, before in repeats.items()]
    return pd.DataFrame(dict(enumerate(columns)), frame.index).set_axis(names, axis=1)
