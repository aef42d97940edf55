"""What a column of features holds: numbers, dates or words."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_string_dtype

from deapclust._base.arrays import Floats
from deapclust._base.errors import InputError, describe_cell
from deapclust.tables.dates import (
    as_seconds,
    is_date,
    is_span,
    names_a_day,
    proven_orders,
    read_dates,
    settle_order,
)
from deapclust.tables.encoding import MISSING_MARKS, MISSING_NUMBERS
from deapclust.tables.numbers import (
    check_units,
    is_number,
    labelled_numbers,
    proven_decimal_marks,
    read_number,
    scale_ends,
    settle_decimal_mark,
)
from deapclust.tables.spelling import Spellings, find_spellings, spelling_key, tidy_text

# A column with more distinct numbers than this holds numbers, however many words are among them.
MOST_NUMBERS_AMONG_WORDS = 10


@dataclass(frozen=True)
class Conventions:
    """How a table writes its values, for the columns that do not show it themselves."""

    # "." or ",".
    decimal: str | None = None
    # Whether 1.234 may be over a thousand.
    points_may_group: bool = False
    # "dmy" or "mdy".
    dates: str | None = None
    missing: frozenset[str] = MISSING_MARKS

    def as_shown_by(self, frame: pd.DataFrame) -> "Conventions":
        """With what the user left open settled by the table's cells, where they agree."""
        cells = frame.iloc[:500, :200].to_numpy(object).ravel()
        texts = {cell.strip() for cell in cells if isinstance(cell, str)}
        marks, orders = proven_decimal_marks(texts), proven_orders(texts)
        # Whatever read the other fractions would have read 1,234 too, if it were one.
        if not marks and any(isinstance(cell, float) and cell % 1 > 0 for cell in cells):
            marks = {".": ""}
        return replace(
            self,
            decimal=self.decimal or (next(iter(marks)) if len(marks) == 1 else None),
            points_may_group=self.points_may_group or "," in marks,
            dates=self.dates or (next(iter(orders)) if len(orders) == 1 else None),
        )


@dataclass(frozen=True, eq=False)
class ColumnType:
    """A column's kind ("number", "date" or "word"), and what it takes to read more of it."""

    kind: str
    conventions: Conventions
    spellings: Spellings = field(default_factory=Spellings)
    # How many cells held each word that was taken as missing.
    missing: Counter[str] = field(default_factory=Counter)
    # Whether the dates are lengths of time or times of day.
    is_span: bool = False
    # What the numbers were written with, such as "$" or "kg".
    unit: str = ""


def type_column(
    column: pd.Series,
    conventions: Conventions,
    holds_words: bool = False,
    holds_numbers: bool = False,
) -> tuple[ColumnType, Any]:
    """The column's type, and its values: floats with NaN for a gap, or a Categorical."""
    if holds_words or isinstance(column.dtype, pd.CategoricalDtype):
        return _words(_Cells(column, conventions), is_exact=True)
    if column.dtype == object and len(column) and not isinstance(column.iloc[0], str):
        column = column.infer_objects()
    if column.dtype.kind == "b":  # as True and False are in a file
        return _words(_Cells(column, conventions))
    if column.dtype.kind in "mM":
        return ColumnType("date", conventions, is_span=column.dtype.kind == "m"), as_seconds(column)
    if column.dtype.kind in "iuf":
        found, values = ColumnType("number", conventions), column.to_numpy(float, na_value=np.nan)
    elif plain := plain_numbers(column.to_numpy(), conventions):
        found, values = plain
    else:
        cells = _Cells(column, conventions)
        found, values = _dates(cells) or _numbers(cells, holds_numbers) or _words(cells)
    if found.kind != "number":
        return found, values
    if np.isinf(values).any():
        cell = describe_cell(column.name, column.index[np.isinf(values).argmax()])
        raise InputError(f"{cell} is infinite; give it a value or leave it empty")
    for mark in conventions.missing - MISSING_MARKS:  # such as -999
        if (number := read_number(mark)) and (is_mark := values == number[0]).any():
            found.missing[mark] += int(is_mark.sum())
            values = np.where(is_mark, np.nan, values)
    return found, values


def plain_arrays(frame: pd.DataFrame) -> list[Any]:
    """Each column as floats or objects, or else None. A Series for each would be slow."""
    arrays: list[Any] = []
    for dtype, run in groupby(frame.dtypes):
        part = frame.iloc[:, len(arrays) : len(arrays) + len(list(run))]
        if dtype.kind in "iuf":
            arrays.extend(part.to_numpy(np.float64, na_value=np.nan).T)
        else:
            arrays.extend(part.to_numpy().T if is_string_dtype(dtype) else [None] * part.shape[1])
    return arrays


def plain_numbers(cells: Any, conventions: Conventions) -> tuple[ColumnType, Floats] | None:
    """The quick way to type an array of nothing but finite numbers and gaps; else None."""
    if cells.dtype == np.float64:
        return None if np.isinf(cells).any() else (ColumnType("number", conventions), cells)
    texts, gaps = cells.tolist(), dict.fromkeys(conventions.missing | MISSING_NUMBERS, np.nan)
    has_comma = conventions.decimal == ","
    doubts_points = has_comma or (conventions.points_may_group and not conventions.decimal)

    def read(texts: list[str]) -> Floats:
        numbers = [text.replace(",", ".") for text in texts] if has_comma else texts
        return np.fromiter(map(gaps.get, texts, numbers), np.float64, len(texts))

    try:
        read(texts[:10])  # so that long words are not joined
        joined = "".join(texts)  # this goes first, as it is quick to fetch scattered texts
        values = read(texts)
    except (AttributeError, TypeError, ValueError):  # a word, or a cell that is no text
        return None
    missing = Counter(cells[~np.isfinite(values)].tolist())
    # Python also reads 1_000 and -nan, and takes every point for a decimal mark.
    if "_" in joined or missing.keys() - gaps.keys() or (doubts_points and "." in joined):
        return None
    if not doubts_points and ("." in joined or not missing):
        conventions = replace(conventions, decimal=".")
    del missing[""]
    return ColumnType("number", conventions, missing=missing), values


def as_words(column: pd.Series, missing: frozenset[str] = MISSING_MARKS) -> Any:
    """Each cell's text, or NaN if it is missing."""
    cells = _Cells(column, Conventions(missing=missing))
    return cells.spread(np.where(cells.is_missing, np.nan, np.array(cells.texts, object)), np.nan)


def as_categories(column: pd.Series) -> pd.Categorical:
    """Each cell's text, in a form that is quick to group by. Only an empty cell is missing."""
    cells = _Cells(column, Conventions(missing=frozenset()))
    codes, texts = pd.factorize(np.array([text or None for text in cells.texts], object))
    return pd.Categorical.from_codes(cells.spread(codes, -1), pd.Index(texts, object))


def codes_among(words: Sequence[str], column: pd.Series, missing: frozenset[str]) -> Floats:
    """Each cell's place among known `words`, however it is spelt; or NaN."""
    cells = _Cells(column, Conventions(missing=missing))
    exact = {word: code for code, word in enumerate(words)}
    alike = {spelling_key(word): code for code, word in enumerate(words)}
    codes = [exact.get(text, alike.get(spelling_key(text), np.nan)) for text in cells.texts]
    found: Floats = cells.spread(np.where(cells.is_missing, np.nan, codes), np.nan)
    return found


def distinct_names(names: Iterable[object]) -> pd.Index:
    """As text. Columns with one name, such as a gene's two probes, become "a", "a (2)", ..."""
    texts = pd.Series([str(name) for name in names], dtype=object)
    pairs = zip(texts, texts.groupby(texts).cumcount(), strict=True)
    distinct = pd.Index([f"{name} ({before + 1})" if before else name for name, before in pairs])
    return distinct if distinct.is_unique else distinct_names(distinct)


class _Cells:
    """A column's distinct cells, as tidy text."""

    def __init__(self, column: pd.Series, conventions: Conventions) -> None:
        self.column, self.conventions = column, conventions
        self.is_ordered = bool(getattr(column.dtype, "ordered", False))
        try:
            self.codes, cells = pd.factorize(column, sort=self.is_ordered)
        except TypeError as error:
            raise InputError(f"column {column.name!r} holds lists or records; drop it") from error
        self.texts = [_text(cell) for cell in cells]
        self.counts = np.bincount(self.codes + 1, minlength=len(cells) + 1)[1:]
        self.is_missing = self.are(lambda text: not text or text in conventions.missing)

    def are(self, test: Any) -> Any:
        return np.array([test(text) for text in self.texts], np.bool_)

    def those(self, chosen: Any) -> list[str]:
        return [self.texts[place] for place in np.flatnonzero(chosen)]

    def tally(self, chosen: Any) -> Counter[str]:
        tally: Counter[str] = Counter()
        for text, count in zip(self.those(chosen), self.counts[chosen].tolist(), strict=True):
            tally[text] += count
        del tally[""]
        return tally

    def spread(self, values: Any, gap: Any) -> Any:
        """From a value for each distinct cell to one for each row."""
        return np.append(values, gap)[self.codes]

    def refuse(self, is_stray: Any, among: str) -> None:
        if is_stray.any():
            row = int(self.spread(is_stray, False).argmax())
            raise InputError(
                f"{describe_cell(self.column.name, self.column.index[row])} holds "
                f"{self.column.iloc[row]!r} among {among}. Correct it, empty it, name it with "
                "--missing, or declare the column categorical (--categorical, or the dtype "
                "'category')"
            )


def _text(cell: object) -> str:
    if isinstance(cell, bytes):
        return tidy_text(cell.decode("latin-1"))
    if not isinstance(cell, float | np.floating):
        return tidy_text(str(cell))
    # A fourth decimal keeps the number 1.234 from being read as over a thousand.
    return str(int(cell)) if cell.is_integer() else re.sub(r"\.\d{3}$", r"\g<0>0", str(cell))


def _dates(cells: _Cells) -> tuple[ColumnType, Any] | None:
    if not any(map(is_date, cells.texts[:100])):
        return None
    is_missing = cells.is_missing | cells.are(MISSING_NUMBERS.__contains__)
    is_dated = cells.are(is_date) & ~is_missing
    if 2 * cells.counts[is_dated].sum() <= cells.counts[~is_missing].sum():
        return None
    dates, seconds = cells.those(is_dated), np.full(len(is_dated), np.nan)
    order = settle_order(dates, cells.conventions.dates, cells.column.name)
    seconds[is_dated] = read_dates(dates, order)
    is_stray = np.isnan(seconds) & ~is_missing
    if is_stray.any() and not any(map(names_a_day, dates)):
        return None  # codes, some of which look like dates
    cells.refuse(is_stray, "dates")
    conventions = replace(cells.conventions, dates=order or cells.conventions.dates)
    missing = cells.tally(is_missing)
    found = ColumnType("date", conventions, missing=missing, is_span=all(map(is_span, dates)))
    return found, cells.spread(seconds, np.nan)


def _numbers(cells: _Cells, is_known: bool) -> tuple[ColumnType, Any] | None:
    is_missing = cells.is_missing | cells.are(MISSING_NUMBERS.__contains__)
    is_numeric = cells.are(is_number) & ~is_missing
    find_ends = labelled_numbers if is_known else scale_ends
    ends = find_ends(cells.texts) if (~is_numeric & ~is_missing).any() else {}
    if ends:
        cells = copy(cells)
        cells.texts = [ends.get(text, text) for text in cells.texts]
        is_numeric = cells.are(is_number) & ~is_missing
    is_word = ~is_numeric & ~is_missing
    has_more_words = cells.counts[is_word].sum() > cells.counts[is_numeric].sum()
    if has_more_words and is_numeric.sum() <= MOST_NUMBERS_AMONG_WORDS:
        return None
    cells.refuse(is_word, "numbers")
    texts, name, usual = cells.those(is_numeric), cells.column.name, cells.conventions
    mark = settle_decimal_mark(texts, usual.decimal, usual.points_may_group, name)
    marks = ",." if mark == "," else ".,"
    readings: list[Any] = [read_number(t, marks[0]) or read_number(t, marks[1]) for t in texts]
    check_units(
        {unit: text for text, (value, unit) in zip(texts, readings, strict=True) if value}, name
    )
    values = np.full(len(is_numeric), np.nan)
    values[is_numeric] = [value for value, _ in readings]
    conventions, missing = replace(usual, decimal=mark), cells.tally(is_missing)
    unit = max((unit for _, unit in readings), key=len, default="")
    found = ColumnType("number", conventions, Spellings(ends), missing, unit=unit)
    return found, cells.spread(values, np.nan)


def _words(cells: _Cells, is_exact: bool = False) -> tuple[ColumnType, Any]:
    """Words with no order are numbered by appearance, so that their spelling does not matter."""
    spellings = Spellings() if is_exact else find_spellings(cells.tally(~cells.is_missing))
    usual = [spellings.usual.get(text, text) for text in cells.texts]
    codes, words = pd.factorize(np.where(cells.is_missing, np.nan, np.array(usual, object)))
    found = ColumnType("word", cells.conventions, spellings, cells.tally(cells.is_missing))
    dtype = pd.CategoricalDtype(pd.Index(words, object), cells.is_ordered)
    return found, pd.Categorical.from_codes(cells.spread(codes, -1), dtype=dtype)
