"""The Sheet: a file's named columns, before they have roles and types."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from deapclust._base.errors import InputError, listing
from deapclust.io.roles import matches
from deapclust.tables.label_table import LabelTable


@dataclass
class Sheet:
    """A file's named columns, not yet typed. The index numbers the file's rows, for messages."""

    frame: pd.DataFrame
    separator: str = ""
    notes: list[str] = field(default_factory=list)
    # The column that the file's layout marks as row names, if any.
    row_names: str | None = None
    # The entries of --drop and --columns that were met in the file before it was turned.
    met: set[str] = field(default_factory=set)
    # Whether one of those dropped the header, which has become `row_names`.
    drops_row_names: bool = False
    # The column with a named dataset's own classes.
    classes: str | None = None
    # Loads the features, where a file keeps them apart from `frame`: a DataFrame, or sparse.
    features: Callable[[], Any] | None = None
    # Loads the names of that many sparse features.
    feature_names: Callable[[int], list[str]] | None = None
    # The labels of a table with a row for each answer. `frame` then has a row for each item.
    answers: LabelTable | None = None

    @property
    def names(self) -> pd.Index:
        """The columns' names, and the raters' after them."""
        own = self.frame.columns
        return own if self.answers is None else own.append(self.answers.columns)

    def find(self, name: str | None) -> str | None:
        """The column of that name, forgiving a slip in case."""
        if name is None or name in self.frame:
            return name
        return next((other for other in self.frame if other.lower() == name.lower()), None)

    def has(self, pattern: str) -> bool:
        """Whether a name or a pattern fits a column, or did before the file was turned."""
        return pattern in self.met or bool(matches(self.names, pattern))

    def take(self, name: str, option: str) -> pd.Series:
        """Remove a column and return it."""
        names, name = list(self.frame.columns), self.find(name) or name
        if name not in names:
            raise InputError(
                f"{option}: no column is named {name!r}; there are {listing(names, 12)}"
            )
        if names.count(name) > 1:
            raise InputError(f"{option}: {names.count(name)} columns are named {name!r}")
        return self.frame.pop(name)


def typed_sheet(frame: pd.DataFrame) -> Sheet:
    """The table of a format that has its own names and types."""
    row_names = None
    frame = frame.rename(columns=str)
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
    return Sheet(frame, row_names=row_names if list(frame).count(row_names) == 1 else None)


def empty_rows(frame: pd.DataFrame) -> Any:
    """Which rows hold nothing but separators, and are not plainly a missing value."""
    empty = np.arange(len(frame))
    for _, column in frame.items():
        cells = column.to_numpy()[empty]
        empty = empty[[isinstance(cell, str) and not cell.strip() for cell in cells]]
        if not len(empty):
            break
    is_empty = np.zeros(len(frame), np.bool_)
    is_empty[empty] = True
    if frame.shape[1] == 1 and not is_empty.all():
        # In one column, there is no other way to leave a value out.
        is_empty[: np.flatnonzero(~is_empty)[-1]] = False
    return is_empty


def numbered_repeats(names: pd.Index) -> list[str]:
    """Tell apart columns with one name, such as a gene's two probes."""
    repeats = names.to_series().groupby(level=0).cumcount()
    return [f"{name} ({before + 1})" if before else name for name, before in repeats.items()]
