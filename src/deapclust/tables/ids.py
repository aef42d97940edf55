"""Telling the columns that name the rows, or hold free text or codes, from features."""

import re
from collections.abc import Iterable, Sequence
from functools import reduce
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from deapclust._base.errors import InputError, listing
from deapclust.tables.columns import Conventions, plain_arrays, plain_numbers
from deapclust.tables.dates import is_date
from deapclust.tables.encoding import MISSING_MARKS
from deapclust.tables.matching import as_text, find_rows
from deapclust.tables.numbers import read_number

NAMES, FREE_TEXT, CODES = "names", "free text", "codes with leading zeros"

_PADDED = re.compile(r"0\d+")
_HAS_PADDED = re.compile(r"\n\s*0\d")
_USUAL = Conventions()
_SURE_ID_NAME = re.compile(r"(?i:id|(.*[\W_])id|id[\W_].*)|.*[a-z]I[Dd]")
_TIME_NAME = re.compile(r"(.*[\W_])?(year|yr|month|week|day|hour|time|age)s?([\W_].*)?", re.I)
_FRACTION = re.compile(r"-?\d*[.,]\d*[1-9]\d*[a-z%]*")
# What pandas and R call a column of row numbers.
_UNNAMED = re.compile(r"|index|x|\.\.\.1|unnamed: 0", re.IGNORECASE)
_ROW_NUMBER = re.compile(r"0|[1-9]\d{0,17}", re.ASCII)
_YEARS = range(1500, 2200)
ID_NAME = re.compile(
    r"|id|index|x|v1|\.\.\.1|unnamed: 0|row ?names?|name|sample|cell|barcode|subject|patient"
    r"|participant|respondent|customer",
    re.IGNORECASE,
)


def find_ids(frame: pd.DataFrame, among_labels: bool = False) -> list[Any]:
    """The columns that only name the rows."""
    return [name for name, why in find_unused(frame, among_labels).items() if why == NAMES]


def shared_id(frames: Sequence[pd.DataFrame], among_labels: bool = False) -> Any:
    """A column of ids that all the tables have, if any. It goes before what each has alone."""
    names = (one.columns[~one.columns.duplicated(keep=False)] for one in frames)
    common = [name for name in reduce(pd.Index.intersection, names) if not is_unnamed(name)]
    ids = dict.fromkeys(name for one in frames for name in find_ids(one[common], among_labels))
    found = [name for name in ids if all(one[name].is_unique for one in frames)]
    pairings = {
        tuple(find_rows(frames[0][name], one[name]).places.tobytes() for one in frames)
        for name in found
    }
    if len(pairings) > 1:
        raise InputError(
            f"the tables share the ids {listing(found)}, which match the rows differently. Name "
            "one with --id, or make it the index"
        )
    return next(iter(found), None)


def find_unused(frame: pd.DataFrame, among_labels: bool = False) -> dict[Any, str]:
    """The columns that are no features, each with what it holds: NAMES, FREE_TEXT or CODES."""
    first_rows = frame.iloc[:1000]
    return {
        name: why
        for place, (name, cells) in enumerate(zip(frame, plain_arrays(first_rows), strict=True))
        if among_labels or cells is None or not _is_measured(str(name), cells)
        if (why := _why_unused(frame.iloc[:, place], among_labels))
    }


def are_codes(column: pd.Series) -> bool:
    """Digits that are padded with zeros to one width, as postcodes are."""
    texts = [cell.strip() for cell in column.iloc[:1000].tolist() if isinstance(cell, str)]
    padded = [text for text in texts if _PADDED.fullmatch(text)]
    if len(padded) < 2:
        return False
    filled = [text for text in texts if text not in MISSING_MARKS]
    n_alike = sum(text.isdecimal() and len(text) == len(padded[0]) for text in filled)
    return n_alike > 0.9 * len(filled)


def ids_of(column: pd.Series, may_count_rows: bool = True) -> pd.Index:
    """A file's column as `match_rows` takes it: row numbers have no name, and are numbers."""
    texts = as_text(column)
    if not (may_count_rows and all(text and _ROW_NUMBER.fullmatch(text) for text in texts)):
        return texts
    return texts.astype(np.int64).rename(None if is_unnamed(column.name) else column.name)


def only_counts(column: pd.Series) -> bool:
    """Whether it holds whole numbers that rise one by one."""
    numbers = pd.to_numeric(column.iloc[:1000], errors="coerce")
    return bool((np.diff(numbers) == 1).all())


def tells_only_order(frames: Sequence[pd.DataFrame], name: str) -> bool:
    """Whether the column counts every table's rows from one number, and has no id's name."""
    start_alike = len({str(one[name].iloc[0]) for one in frames}) == 1
    return start_alike and not _is_id_name(name) and all(only_counts(one[name]) for one in frames)


def are_row_numbers(column: pd.Series) -> bool:
    return ids_of(column.iloc[:1000]).name is None


def is_unnamed(name: object) -> bool:
    return bool(_UNNAMED.fullmatch(str(name)))


def repeats(column: pd.Series) -> bool:
    """Whether it names groups of rows, as `StoreID` does, and not the rows."""
    return str(column.name).lower() != "id" and bool(2 * column.nunique() < len(column))


def _is_id_name(name: str) -> bool:
    return bool(_SURE_ID_NAME.fullmatch(name) or ID_NAME.fullmatch(name))


def _is_measured(name: str, cells: Any) -> bool:
    """A quick test that clears most of a wide table's columns: plain numbers by a plain name."""
    if _is_id_name(name):
        return False
    is_text = cells.dtype.kind == "O"
    if is_text and _starts_with_fractions(map(str, cells)):
        return True
    plain = plain_numbers(cells, _USUAL)
    if plain is None or (is_text and _HAS_PADDED.search("\n".join(["", *cells.tolist()]))):
        return False
    values = plain[1][~np.isnan(plain[1])]
    return 2 * len(values) > len(cells) and not _counts_rows(values, name)


def holds_fractions(texts: Any, conventions: Conventions) -> bool:
    """Whether these are measurements, so plainly written that floats would say all they do."""
    plain = _starts_with_fractions(texts[:1000]) and plain_numbers(texts, conventions)
    return bool(plain and not plain[0].missing)


def _starts_with_fractions(texts: Iterable[str]) -> bool:
    filled = (text for text in map(str.strip, texts) if text not in MISSING_MARKS)
    return sum(bool(_FRACTION.fullmatch(text)) for text in islice(filled, 5)) > 2


def _why_unused(column: pd.Series, among_labels: bool) -> str | None:
    """Among labels only a column of distinct values is an id: `cluster_id` is a clustering."""
    name = str(column.name)
    if name.lower() == "id":
        return NAMES
    cells = column.iloc[:1000].to_numpy()
    if cells.dtype.kind == "f" and (cells != np.round(cells))[~np.isnan(cells)].any():
        return None
    texts = [str(cell).strip() for cell in cells[~pd.isna(cells)]]
    texts = [text for text in texts if text not in MISSING_MARKS]
    if _starts_with_fractions(texts):
        return None
    if not among_labels and _SURE_ID_NAME.fullmatch(name):
        return NAMES
    # Among labels, a text is what was labelled.
    if not (among_labels or ID_NAME.fullmatch(name)) and _is_free_text(texts):
        return FREE_TEXT
    if _names_rows(column, texts, among_labels):
        return NAMES
    is_text = column.dtype.kind == "O" and column.dtype != "category"
    return CODES if is_text and are_codes(column) else None


def _is_free_text(texts: list[str]) -> bool:
    """Phrases that mostly differ. The points of a scale repeat, and names are shorter."""
    n_phrases = sum(text.count(" ") >= 4 and not is_date(text) for text in texts[:100])
    return 2 * n_phrases > len(texts[:100]) and 2 * len(set(texts)) > len(texts)


def _names_rows(column: pd.Series, texts: list[str], among_labels: bool) -> bool:
    name = str(column.name)
    has_id_name = bool(ID_NAME.fullmatch(name)) and name.lower() not in ("x", "v1")
    least_distinct = (1 if among_labels and not has_id_name else 0.9) * min(len(column), 1000)
    if len(texts) < 2 or len(set(texts)) < least_distinct:
        return False
    if column.dtype.kind in "mM" or 2 * sum(map(is_date, texts)) > len(texts):
        return among_labels
    numbers = [read_number(text) or read_number(text, ",") for text in texts]
    values = np.array([number[0] for number in numbers if number])
    if 2 * len(values) < len(texts):
        return True
    if (values != np.round(values)).any():
        return False
    return among_labels or has_id_name or _counts_rows(values, name)


def _counts_rows(values: Any, name: str) -> bool:
    if len(values) < 10 or (np.diff(values) != 1).any():
        return False
    is_time = _TIME_NAME.fullmatch(name) or (values[0] in _YEARS and values[-1] in _YEARS)
    return not is_time
