"""From a file to a Table: which columns are the ids, the true classes, and the data."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import Any

import pandas as pd

from deapclust._base.errors import InputError, counted, listing, naming
from deapclust.io.columns import (
    find_decimal_mark,
    refuse_long_format,
    refuse_stray_label,
    spelling_notes,
    unused_noise_notes,
)
from deapclust.io.datasets import CLASS_COLUMN, is_named_dataset, load_sheet
from deapclust.io.formats.base import FileFormat
from deapclust.io.numbers import read_number
from deapclust.io.sheets import Sheet, empty_rows
from deapclust.io.table import Table, find_ids, type_features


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


def read_table(source: str, holds_labels: bool, known: FileFormat, roles: Roles) -> Table:
    """Read a table of base partitions or of features."""
    with naming(source):
        table = decide(source, load_sheet(source, known, roles.names()), holds_labels, known, roles)
        if table.data.empty:
            raise InputError("has no column left to cluster")
    if holds_labels and roles.noise != Roles.noise:
        return replace(table, notes=(*table.notes, *unused_noise_notes(table.data, roles.noise)))
    return table


def decide(source: str, sheet: Sheet, holds_labels: bool, known: FileFormat, roles: Roles) -> Table:
    """Give each of the sheet's columns its role and its type."""
    truth_column = sheet.find(roles.truth) or roles.truth
    if is_named_dataset(source) and CLASS_COLUMN in sheet.frame:
        truth_column = truth_column or CLASS_COLUMN
        if truth_column != CLASS_COLUMN:
            sheet.take(CLASS_COLUMN, "")
    is_empty = empty_rows(sheet.frame)
    if is_empty.all():
        raise InputError("has a header but no rows")
    filled = sheet.frame[~is_empty] if is_empty.any() else sheet.frame

    categorical = _matching(filled, roles.categorical, "--categorical")
    dropped = _matching(filled, roles.drop, "--drop")
    chosen = _matching(filled, roles.columns, "--columns")
    has_role = filled.columns.isin([truth_column, roles.id, *categorical, *dropped])
    id_like = find_ids(filled.loc[:, ~has_role], holds_labels)
    row_names = None if sheet.row_names == truth_column else sheet.row_names
    candidates = [roles.id, row_names, *(name for name in id_like if name not in chosen)]
    id_column = next((name for name in candidates if name is not None), None)

    if id_column is None and truth_column is None:
        is_empty &= ~_are_samples(sheet.frame, filled, holds_labels)
    if is_empty.any():
        sheet.frame = sheet.frame[~is_empty]
        sheet.notes.append(f"Skipped {counted(int(is_empty.sum()), 'empty row')}.")
    truth = None if truth_column is None else sheet.take(truth_column, "the truth")
    ids = None if id_column is None else sheet.take(id_column, "the id")
    if ids is not None:
        column = f"column {ids.name!r}" if ids.name else "the unnamed column"
        sheet.notes.append(f"Took {column} as the rows' ids.")

    frame = _select(sheet.frame, chosen, dropped)
    # Between commas, a label such as "0,1" is one of scanpy's subclusters.
    is_plain = holds_labels and sheet.separator == ","
    decimal = known.decimal or ("." if is_plain else find_decimal_mark(frame, sheet.separator))
    if holds_labels:
        data = _labels(frame, decimal, roles.noise)
    else:
        data, _, notes = type_features(frame, id_like, decimal, categorical)
        data.columns = _numbered_repeats(data.columns)
        sheet.notes += notes
    return Table(data, ids, truth, (*sheet.notes, *spelling_notes(data)))


def _are_samples(frame: pd.DataFrame, filled: pd.DataFrame, holds_labels: bool) -> Any:
    """With no id to go by, an empty row is a sample wherever missing values are to be expected."""
    has_gaps = (filled == "").to_numpy().any()
    return has_gaps | (holds_labels & (frame.index < filled.index[-1]))


def _select(frame: pd.DataFrame, chosen: set[str], dropped: set[str]) -> pd.DataFrame:
    kept = ~frame.columns.isin(dropped)
    if chosen:
        kept &= frame.columns.isin(chosen)
    for name, cell in frame.iloc[0, kept].items():
        if not isinstance(cell, Hashable):
            raise InputError(f"column {name!r} holds lists or records; leave it out with --drop")
    return frame if kept.all() else frame.loc[:, kept]


def _matching(frame: pd.DataFrame, wanted: Sequence[str], option: str) -> set[str]:
    found: set[str] = set()
    for pattern in patterns(frame, wanted):
        if not (names := matches(frame, pattern)):
            raise InputError(
                f"{option}: no column is named {pattern!r}; there are {listing(frame, 12)}"
            )
        found.update(names)
    return found


def patterns(frame: pd.DataFrame, wanted: Sequence[str]) -> list[str]:
    """The entries split at commas, unless a column has the whole name."""
    return [part for entry in wanted for part in ([entry] if entry in frame else entry.split(","))]


def matches(frame: pd.DataFrame, pattern: str) -> list[str]:
    return [pattern] if pattern in frame else [name for name in frame if fnmatchcase(name, pattern)]


def _labels(frame: pd.DataFrame, decimal: str, noise: str) -> pd.DataFrame:
    frame = frame if decimal == "." else frame.map(_with_decimal_point)
    for _, column in frame.items():
        refuse_stray_label(column, noise)
    refuse_long_format(frame)
    return frame


def _with_decimal_point(cell: Any) -> Any:
    is_number = isinstance(cell, str) and "," in cell and read_number(cell, ",")
    return cell.replace(",", ".") if is_number else cell


def _numbered_repeats(names: pd.Index) -> list[str]:
    """Tell apart columns with one name, such as a gene's two probes."""
    repeats = names.to_series().groupby(level=0).cumcount()
    return [f"{name} ({before + 1})" if before else name for name, before in repeats.items()]
