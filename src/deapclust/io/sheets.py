"""The Sheet: a file's named columns, before they have roles and types."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from deapclust._base.arrays import Mask
from deapclust._base.errors import InputError, counted
from deapclust.io.formats.base import FileFormat
from deapclust.io.roles import Roles, matches, no_column
from deapclust.tables.columns import Conventions
from deapclust.tables.label_table import LabelTable
from deapclust.tables.matching import as_text, find_rows


@dataclass
class Sheet:
    """A file's named columns, not yet typed. The index numbers the file's rows, for messages."""

    frame: pd.DataFrame
    separator: str = ""
    notes: list[str] = field(default_factory=list)
    # The column that the file's layout marks as row names, if any.
    row_names: str | None = None
    # The patterns of --drop and --columns that were met in the file before it was turned.
    met: set[str] = field(default_factory=set)
    # Whether one of those dropped the header, which has become `row_names`.
    drops_row_names: bool = False
    # The column with a named dataset's own classes.
    classes: str | None = None
    # Loads a DataFrame or a sparse matrix that the file keeps apart, and its columns' names.
    features: Callable[[], tuple[Any, Sequence[str]]] | None = None
    # Likewise the features that those were made from, if they are an embedding.
    genes: Callable[[], tuple[Any, Sequence[str]]] | None = None
    # The labels of a table with a row for each answer. `frame` then has a row for each item.
    answers: LabelTable | None = None

    @property
    def names(self) -> pd.Index:
        """The columns' names, and the raters' after them."""
        own = self.frame.columns
        return own if self.answers is None else own.append(self.answers.columns)

    @property
    def first_cells(self) -> pd.Index:
        """Those of the column that most likely names the rows."""
        column = self.frame[[self.row_names]] if self.row_names in self.frame else self.frame
        return as_text(column.iloc[:, 0]) if column.shape[1] else pd.Index([])

    def has_across(self, ids: pd.Index) -> bool:
        """Whether these are in the header, and not in the rows."""
        is_across = 2 * (find_rows(self.names, ids).places >= 0).sum() > min(
            len(self.names), len(ids)
        )
        return bool(is_across and not self.first_cells.isin(ids).any())

    def find(self, name: str | None) -> str | None:
        """The column of that name, forgiving a slip in case."""
        if name is None or name in self.frame:
            return name
        return next((other for other in self.frame if other.lower() == name.lower()), None)

    def has(self, pattern: str) -> bool:
        """Whether a name or a pattern fits a column, or did before the file was turned."""
        return pattern in self.met or bool(matches(self.names, pattern))

    def conventions(self, known: FileFormat, roles: Roles) -> Conventions:
        # Files with semicolons come from places where 1.234 may be over a thousand.
        return Conventions(known.decimal, self.separator == ";", known.dates, roles.missing_words)

    def take(self, name: str, option: str) -> pd.Series:
        """Remove a column and return it."""
        names, name = list(self.frame.columns), self.find(name) or name
        if name not in names:
            raise no_column(option, name, names)
        if names.count(name) > 1:
            raise InputError(f"{option}: {names.count(name)} columns are named {name!r}")
        # `pop` would leave a block for each column, which is slow if there are thousands.
        column, self.frame = self.frame[name].copy(), self.frame.drop(columns=name)
        return column

    def take_ids(self, name: str | None, are_dropped: bool = False) -> pd.Series | None:
        ids = None if name is None else self.take(name, "the id")
        if ids is not None and not are_dropped:
            column = f"column {ids.name!r}" if ids.name else "the unnamed column"
            self.notes.append(f"Took {column} as the rows' ids.")
        return ids

    def skip_rows(self, is_empty: Mask) -> None:
        if is_empty.any():
            self.frame = self.frame[~is_empty]
            self.notes.append(f"Skipped {counted(int(is_empty.sum()), 'empty row')}.")


def with_index_as_column(sheet: Sheet) -> Sheet:
    """For a format that has its own names and types. Its index, if it has one, names the rows."""
    frame, row_names = sheet.frame.rename(columns=str), None
    if frame.index.nlevels > 1:
        frame = frame.reset_index(allow_duplicates=True).rename(columns=str)
        row_names = frame.columns[0]
    elif frame.index.name or not isinstance(frame.index, pd.RangeIndex):
        name = str(frame.index.name or "id")
        row_names = "" if name in frame else name
        frame = frame.reset_index(names=[row_names], allow_duplicates=True)
    if not len(frame):
        raise InputError("holds no table: it is empty")
    frame = frame.set_axis(range(1, len(frame) + 1))
    for place, dtype in enumerate(frame.dtypes):
        if isinstance(dtype, pd.StringDtype):  # as pandas 3 reads all text
            frame.isetitem(place, frame.iloc[:, place].astype(object))
    is_unique = list(frame).count(row_names) == 1
    return replace(sheet, frame=frame, row_names=row_names if is_unique else None)


def _is_blank(cell: object) -> bool:
    return isinstance(cell, str) and not cell.strip()


def empty_rows(frame: pd.DataFrame) -> Mask:
    """Which rows hold nothing but separators, and are not plainly a missing value."""
    empty = np.arange(len(frame))
    for _, column in frame.items():
        # `map` asks only once about each category. A column of numbers has no blank.
        cells = column.iloc[empty if column.dtype.kind == "O" else []]
        empty = empty[np.flatnonzero(cells.map(_is_blank, na_action=None))]
        if not len(empty):
            break
    is_empty = np.zeros(len(frame), np.bool_)
    is_empty[empty] = True
    if frame.shape[1] == 1 and not is_empty.all():
        # In one column, there is no other way to leave a value out.
        is_empty[: np.flatnonzero(~is_empty)[-1]] = False
    return is_empty
