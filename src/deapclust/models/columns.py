"""Finding a model's columns among new ones, and reading them as the training table's were."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Literal

import msgspec
import numpy as np
import pandas as pd
from scipy.sparse import csr_array, issparse

from deapclust._base.arrays import Floats, Ints, Mask, Matrix, canonical
from deapclust._base.errors import InputError, counted, listing
from deapclust.tables.columns import Conventions, as_words, codes_among, distinct_names, type_column
from deapclust.tables.encoding import MISSING_MARKS
from deapclust.tables.matching import Joined
from deapclust.tables.matrices import mirrored
from deapclust.tables.numbers import read_number


class Column(msgspec.Struct, frozen=True, omit_defaults=True):
    """A column that was clustered on. These fields are part of the file format."""

    # It is found by its name; or by its place, where there are no names.
    name: str
    place: Annotated[int, msgspec.Meta(ge=0)]
    kind: Literal["number", "date", "word"] = "number"
    # How it wrote numbers or dates.
    decimal: Literal[".", ","] | None = None
    dates: Literal["dmy", "mdy"] | None = None
    # Those that have a feature of their own.
    words: tuple[str, ...] = ()
    # Whether another word is a surprise, or is to be expected, or even has a shared feature.
    # Without that feature it counts as a gap. Only format 1 has "usual".
    other_words: Literal["strange", "usual", "coded"] = "strange"
    # Whether several columns had this name. The later ones are "name (2)" and so on.
    is_repeated: bool = False


@dataclass(frozen=True, eq=False)
class Cells:
    """Rows as a coder takes them, and which cells of the columns of words held an unknown one."""

    values: Matrix
    is_unknown: Mask


@dataclass(frozen=True, eq=False)
class Columns:
    """The columns that a model reads, out of the `width` that it was given."""

    used: Sequence[Column]
    width: int
    has_names: bool
    is_sparse: bool
    missing: frozenset[str]
    is_matrix: bool = False
    # If there were several tables, the first place and the end of each.
    tables: Mapping[str, tuple[int, int]] = field(default_factory=dict)

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.used]

    @property
    def is_word(self) -> Mask:
        return np.array([column.kind == "word" for column in self.used], np.bool_)

    def of_table(self, name: str) -> "Columns":
        """Those of one table, under the names and places that they have there."""
        if name not in self.tables:
            known = f"the tables {listing(self.tables)}" if self.tables else "one table"
            raise InputError(f"the model was made from {known}, and knows no {name!r}")
        start, end = self.tables[name]
        own = [
            msgspec.structs.replace(one, name=one.name[len(name) + 1 :], place=one.place - start)
            for one in self.used
            if start <= one.place < end
        ]
        return replace(self, used=own, width=end - start, tables={})

    def side_by_side(self, parts: Mapping[str, Cells], joined: Joined) -> Cells:
        """From the cells of some tables. A row has gaps where a table lacks it."""
        places = np.array([one.place for one in self.used])
        values = np.full((len(joined.ids), len(places)), np.nan)
        is_unknown = np.zeros((len(values), self.is_word.sum()), np.bool_)
        for name, cells in parts.items():
            start, end = self.tables[name]
            is_own, rows = (start <= places) & (places < end), joined.places[name]
            values[np.ix_(rows >= 0, is_own)] = cells.values[rows[rows >= 0]]
            is_unknown[np.ix_(rows >= 0, is_own[self.is_word])] = cells.is_unknown[rows[rows >= 0]]
        return Cells(values, is_unknown)

    def find(self, names: Iterable[object] | None, width: int) -> Ints:
        """The places of the used columns among `width` new ones, which may have no names."""
        if names is None or not self.has_names:
            if width != self.width:
                raise InputError(
                    f"the model takes {counted(self.width, 'column')} in order, not {width:,}; "
                    "columns can be matched by name only if both tables have names"
                )
            return np.array([column.place for column in self.used], np.int64)
        given = pd.Index([str(name) for name in names])
        places: Ints = distinct_names(given).get_indexer(self.names)
        if (places < 0).any():
            places = np.where(places < 0, _places_of_alike(given, self.names), places)
        if absent := [name for name, place in zip(self.names, places, strict=True) if place < 0]:
            raise InputError(
                f"the model needs {counted(len(absent), 'column')} that the data lack: "
                f"{listing(absent)}; there are {listing(given)}"
            )
        repeated = set(given[given.duplicated()])
        for column in self.used:
            if column.name in repeated and not column.is_repeated:
                raise InputError(f"several columns are named {column.name!r}; keep one")
        return places

    def read(self, data: Any, places: Ints, stated: Conventions | None = None) -> Cells:
        """Those columns of a DataFrame or a sparse matrix. `stated` is what the user said."""
        if issparse(data):
            chosen = csr_array(data, dtype=np.float64)[:, places]
            if np.isinf(chosen.data).any():
                raise InputError("the sparse matrix holds an infinite value")
            if self.is_sparse:
                return self.cells(chosen)
            frame = pd.DataFrame(chosen.toarray(), columns=self.names)
        else:
            frame = data.iloc[:, places]
        stated = stated or Conventions()
        missing = self.missing | (stated.missing - MISSING_MARKS)
        is_word = self.is_word
        values = np.empty(frame.shape, order="F")
        values[:, ~is_word] = self._numbers(
            frame.loc[:, ~is_word], replace(stated, missing=missing)
        )
        return self.cells(values, frame.loc[:, is_word], missing)

    def cells(
        self,
        values: Matrix,
        words: pd.DataFrame | None = None,
        missing: frozenset[str] | None = None,
    ) -> Cells:
        """From a matrix that holds the numbers. The codes of `words` are written into it."""
        places = np.flatnonzero(self.is_word)
        is_unknown = np.zeros((values.shape[0], len(places)), np.bool_)
        for at, place in enumerate(places.tolist()):
            assert words is not None
            read = _read_words(words.iloc[:, at], self.used[place], missing or self.missing)
            values[:, place], is_unknown[:, at] = read
        if self.is_matrix:
            values = mirrored(values) if values.shape[0] == values.shape[1] else values
            if np.isnan(values).any():
                raise InputError("a new row needs its distance, or similarity, to every fitted row")
        values = canonical(values) if self.is_sparse else values
        return Cells(values, is_unknown)

    def _numbers(self, frame: pd.DataFrame, stated: Conventions) -> Floats:
        columns = [column for column in self.used if column.kind != "word"]
        are_plain = all(isinstance(t, np.dtype) and t.kind in "iuf" for t in set(frame.dtypes))
        has_dates = any(column.kind == "date" for column in columns)
        if are_plain and not has_dates and stated.missing <= MISSING_MARKS:
            values: Floats = frame.to_numpy(np.float64)  # at once: there may be thousands
            if not np.isinf(values).any():
                return values
        # What the new table shows of itself goes before the training table's habits, unless
        # those differed from column to column.
        shown = stated.as_shown_by(frame)
        if len({column.decimal for column in columns} - {None}) > 1:
            shown = replace(shown, decimal=stated.decimal)
        if len({column.dates for column in columns} - {None}) > 1:
            shown = replace(shown, dates=stated.dates)
        pairs = zip(frame.items(), columns, strict=True)
        return np.column_stack([_read_numbers(cells, one, shown) for (_, cells), one in pairs])


def _places_of_alike(given: pd.Index, wanted: list[str]) -> Ints:
    """Forgives case, and spaces for underscores, where that leaves no doubt."""

    def keys(names: Iterable[str]) -> pd.Index:
        return pd.Index([" ".join(name.casefold().replace("_", " ").split()) for name in names])

    offered, sought = keys(given), keys(wanted)
    place_of = pd.Series(range(len(given)), offered)[~offered.duplicated(keep=False)]
    places = place_of.reindex(sought, fill_value=-1).to_numpy()
    return np.where(sought.duplicated(keep=False), -1, places)


def _read_numbers(cells: pd.Series, column: Column, shown: Conventions) -> Floats:
    if isinstance(cells.dtype, pd.CategoricalDtype):
        cells = cells.astype(object)
    usual = replace(
        shown, decimal=shown.decimal or column.decimal, dates=shown.dates or column.dates
    )
    found, values = type_column(cells, usual, holds_numbers=column.kind == "number")
    if pd.isna(values).all():
        return np.full(len(cells), np.nan)
    if found.kind != column.kind:
        example = cells.iloc[int(pd.isna(values).argmin())]
        raise InputError(
            f"column {cells.name!r} held {column.kind}s when fitted, and now holds "
            f"{found.kind}s, such as {str(example)!r}"
        )
    return np.asarray(values)


def _read_words(cells: pd.Series, column: Column, missing: frozenset[str]) -> tuple[Floats, Mask]:
    """Each cell's code, or NaN; and which cells hold a word that the model lacks."""
    codes = codes_among(column.words, cells, missing)
    is_unknown = np.zeros(len(cells), np.bool_)
    if len(rows := np.flatnonzero(np.isnan(codes))):
        # Another program may have written the code 01 as 1, or 1 as 1.0.
        texts = pd.Series(as_words(cells.iloc[rows], missing), dtype=object)
        by_number = {read_number(word): code for code, word in enumerate(column.words)}
        by_number.pop(None, None)
        alike = {text: by_number.get(read_number(text), np.nan) for text in texts.dropna().unique()}
        codes[rows] = texts.map(alike).to_numpy(np.float64)
        is_unknown[rows] = texts.notna().to_numpy() & np.isnan(codes[rows])
    if column.other_words == "coded":
        return np.where(is_unknown, len(column.words), codes), np.zeros_like(is_unknown)
    return codes, is_unknown
