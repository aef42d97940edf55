"""A label table in numbers, with its labels still as they were written."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from deapclust._base.arrays import Ints, Labels
from deapclust._base.compiling import kernel
from deapclust._base.limits import check_full_table
from deapclust._base.threads import in_slices
from deapclust.partitions.sparse_votes import SparseVotes, owners, take_members
from deapclust.tables.encoding import factorise

# Integer labels within so narrow a range are looked up, not hashed.
_MOST_LOOKUP_CELLS = 5_000_000
_NEVER = np.iinfo(np.int32).max


@dataclass(frozen=True, eq=False)
class LabelTable:
    """The filled cells. Each is a place among all the columns' `labels`, laid end to end."""

    cells: SparseVotes
    labels: list[list[Any]]
    columns: pd.Index
    index: pd.Index | None = None

    @classmethod
    def of_frame(cls, frame: pd.DataFrame) -> "LabelTable":
        codes, labels, places = _factorise_integers(frame) or _factorise_columns(frame)
        starts = np.arange(0, codes.size + 1, codes.shape[1], dtype=np.uint64)
        cells = SparseVotes(starts, codes.ravel().view(np.uint32))
        return cls(cells.renumbered(places, in_place=True), labels, frame.columns)

    @property
    def shape(self) -> tuple[int, int]:
        return self.cells.n_rows, len(self.columns)

    @property
    def offsets(self) -> Ints:
        return np.cumsum([0, *map(len, self.labels)])

    def of_columns(self, places: Ints) -> "LabelTable":
        """Some columns, in rising order."""
        cells, _ = take_members(self.cells, self.offsets, places)
        return LabelTable(
            cells, [self.labels[at] for at in places], self.columns[places], self.index
        )

    def of_rows(self, rows: Ints) -> "LabelTable":
        """Row -1 is empty."""
        return replace(self, cells=self.cells.of_rows(rows), index=None)

    def beside(self, other: "LabelTable") -> "LabelTable":
        cells = self.cells.beside(other.cells, int(self.offsets[-1]))
        return LabelTable(cells, self.labels + other.labels, self.columns.append(other.columns))

    def to_frame(self) -> pd.DataFrame:
        check_full_table(*self.shape)
        labels = np.array([*chain(*self.labels), None], object)
        places = self.cells.to_table(owners(self.offsets), len(self.columns))
        return pd.DataFrame(labels[places], self.index, self.columns, object)


def as_label_table(labels: "pd.DataFrame | LabelTable") -> LabelTable:
    return labels if isinstance(labels, LabelTable) else LabelTable.of_frame(labels)


def _factorise_columns(frame: pd.DataFrame) -> tuple[Labels, list[list[Any]], Ints]:
    """Codes; each column's labels, in order of appearance; and each code's place among those."""
    codes, labels, n_labels = np.empty(frame.shape, np.int32), [], 0
    for place, (_, column) in enumerate(frame.items()):
        own_codes, own = factorise(column)
        codes[:, place] = np.where(own_codes < 0, 0, own_codes + n_labels + 1)
        labels.append(own)
        n_labels += len(own)
    return codes, labels, np.arange(-1, n_labels)


def _factorise_integers(frame: pd.DataFrame) -> tuple[Labels, list[list[Any]], Ints] | None:
    """The same, all columns at once, for integers."""
    if not all(isinstance(kind, np.dtype) and kind.kind in "iu" for kind in set(frame.dtypes)):
        return None
    values = frame.to_numpy()
    ends = in_slices(
        lambda part: (values[part].min(), values[part].max()), len(values), values.size
    )
    low, high = int(np.min(ends)), int(np.max(ends))
    n_values = high - low + 1
    if n_values * values.shape[1] > _MOST_LOOKUP_CELLS or max(high, -low) >= 2**30:
        return None
    codes = np.empty(values.shape, np.int32)

    def read(part: slice) -> Labels:
        np.copyto(codes[part], values[part], "unsafe")
        return _first_rows(codes[part], part.start, low, n_values)

    first_rows = np.min(in_slices(read, len(codes), codes.size), axis=0)
    seen = np.flatnonzero(first_rows < _NEVER)
    seen = seen[np.lexsort((first_rows[seen], seen // n_values))]
    places = np.full(len(first_rows), -1)
    places[seen] = np.arange(len(seen))
    labels = split_labels((seen % n_values + low).tolist(), seen // n_values, codes.shape[1])
    return codes, labels, places


def split_labels(labels: Sequence[Any], column_of: Ints, n_columns: int) -> list[list[Any]]:
    """A list for each column, from labels that are in order of their columns."""
    split: list[list[Any]] = [[] for _ in range(n_columns)]
    for label, column in zip(labels, column_of.tolist(), strict=True):
        split[column].append(label)
    return split


@kernel
def _first_rows(codes: Labels, first_row: int, low: int, n_values: int) -> Labels:
    """Give each column's values a range of codes of their own. Returns each code's first row."""
    first_rows = np.full(codes.shape[1] * n_values, _NEVER, np.int32)
    for row in range(len(codes) - 1, -1, -1):
        for column in range(codes.shape[1]):
            code = codes[np.uint64(row), column] - low + column * n_values
            codes[np.uint64(row), column] = code
            first_rows[np.uint64(code)] = first_row + row
    return first_rows
