"""What a table's columns are: ids, numbers or words."""

import re
from collections.abc import Collection, Hashable
from contextlib import suppress
from itertools import combinations
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from deapclust._base.errors import InputError
from deapclust.io.numbers import proven_decimal_marks, read_number, reads_either_way
from deapclust.io.sheets import ID_NAME, describe_cell
from deapclust.partitions.encoding import MISSING_MARKS, MISSING_NUMBERS, tidy_text

_SURE_ID_NAME = re.compile(r"(?i:id|(.*[\W_])id|id[\W_].*)|.*[a-z]I[Dd]")
_FRACTION = re.compile(r"-?\d*[.,]\d*[1-9]\d*[a-z%]*")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_PLAIN_NUMBERS = re.compile(r"[-+.\deE\n]*", re.ASCII)


def is_id(column: pd.Series, among_labels: bool = False) -> bool:
    """Whether a column names its rows.

    Among labels only a column of distinct values does, since `cluster_id` is a clustering.
    """
    name = str(column.name)
    if name.lower() == "id":
        return True
    cells = column.to_numpy()[:1000]
    if cells.dtype.kind == "f" and (cells != np.round(cells))[~np.isnan(cells)].any():
        return False
    head = [text for cell in cells if (text := str(cell).strip()) not in MISSING_MARKS]
    if sum(bool(_FRACTION.fullmatch(text)) for text in head[:5]) > 2:
        return False
    if not among_labels and _SURE_ID_NAME.fullmatch(name):
        return True
    named = bool(ID_NAME.fullmatch(name)) and name.lower() not in ("x", "v1")
    if len(head) < 2 or len(set(head)) < (1 if among_labels and not named else 0.9) * len(cells):
        return False
    numbers = [read_number(text) or read_number(text, ",") for text in head]
    values = np.array([number[0] for number in numbers if number])
    if 2 * len(values) < len(head):
        return True
    if (values != np.round(values)).any():
        return False
    counts_rows = len(values) >= 10 and (np.diff(values) == 1).all()
    return bool(among_labels or counts_rows or named)


def find_decimal_mark(frame: pd.DataFrame, separator: str) -> str:
    """The file's decimal mark, from cells that can be read only one way."""
    texts = [
        (text, name)
        for name, column in frame.iloc[:, :200].items()
        if column.dtype == object
        for text in pd.unique(column.iloc[:500].to_numpy())
        if isinstance(text, str) and ("," in text or "." in text)
    ]
    proven = proven_decimal_marks(text for text, _ in texts)
    if proven:
        return "," if proven == {","} else "."
    for text, name in texts:
        # Files with semicolons come from places where 1.234 may be over a thousand.
        if reads_either_way(text) and ("," in text or separator == ";"):
            raise InputError(
                f"{text!r} in column {name!r} could hold a decimal mark or a thousands "
                "separator; give the decimal mark with --decimal"
            )
    return "."


def type_column(
    column: pd.Series, decimal: str = ".", categorical: Collection[Hashable] = ()
) -> Any:
    """A float array if the column is numeric, else an object array of words. NaN is missing."""
    if column.name in categorical or isinstance(column.dtype, pd.CategoricalDtype):
        return as_words(column)
    if column.dtype.kind in "mM":
        values = _seconds(column)
    elif column.dtype.kind in "biuf":
        values = column.to_numpy(np.float64, na_value=np.nan)
    elif (values := _read_numbers(column, decimal)) is None:
        return as_words(column)
    if np.isinf(values).any():
        cell = describe_cell(column.name, column.index[np.isinf(values).argmax()])
        raise InputError(f"{cell} is infinite; give it a value or leave it empty")
    return values


def refuse_stray_label(column: pd.Series, noise: str) -> None:
    """Among many numeric labels, a word that occurs once is a slip and not a cluster."""
    codes, cells = pd.factorize(column)
    words = [
        code
        for code, cell in enumerate(cells[:1000])
        if isinstance(cell, str) and cell.strip() != noise and _read_cell(cell, ".") is None
    ]
    if len(words) == 1 and len(cells) > 2 and len(column) >= 10:
        rows = np.flatnonzero(codes == words[0])
        if len(rows) == 1:
            raise InputError(
                f"{describe_cell(column.name, column.index[rows[0]])} holds {cells[words[0]]!r} "
                "among numeric labels. Correct it, empty it, or name it with --noise"
            )


def refuse_long_format(frame: pd.DataFrame) -> None:
    """One row for each sample and method: two columns then cross, with no pair twice."""
    if not 3 <= frame.shape[1] <= 5:
        return
    for (name, first), (other, second) in combinations(frame.items(), 2):
        fewer, more = sorted([first.nunique(), second.nunique()])
        crosses = fewer > 1 and more >= 20 and 0.9 * fewer * more <= len(frame) <= fewer * more
        if crosses and not pd.MultiIndex.from_arrays([first, second]).has_duplicates:
            raise InputError(
                f"has a row for each pair of {name!r} and {other!r}; reshape it to one row for "
                "each sample and one column for each clustering"
            )


def unused_noise_notes(frame: pd.DataFrame, noise: str) -> list[str]:
    is_used = any(noise in pd.unique(as_words(column)) for _, column in frame.items())
    return [] if is_used else [f"No cell holds {noise!r}, the label given as --noise."]


def spelling_notes(frame: pd.DataFrame) -> list[str]:
    """Case and punctuation may matter, so near-twins are kept apart; but the user is told."""
    notes = []
    for name, column in frame.iloc[:, :200].items():
        spellings: dict[str, str] = {}
        for word in pd.unique(as_words(column.iloc[:1000])) if column.dtype.kind == "O" else ():
            if isinstance(word, str) and not word[0].isdigit():
                other = spellings.setdefault(word.casefold().rstrip("."), word)
                if other != word:
                    notes.append(f"Column {name!r} has {other!r} and {word!r}, taken as different.")
                    break
    return notes[:3]


def as_words(column: pd.Series) -> Any:
    codes, cells = pd.factorize(column)
    words = [
        tidy_text(str(int(c) if isinstance(c, float) and c.is_integer() else c)) for c in cells
    ]
    return np.array([np.nan if w in MISSING_MARKS else w for w in [*words, ""]], object)[codes]


def _seconds(times: pd.Series) -> Any:
    spans = times - pd.Timestamp(0, tz=times.dt.tz) if times.dtype.kind == "M" else times
    return spans.dt.total_seconds().to_numpy()


def _read_dates(column: pd.Series) -> Any:
    """A column of ISO dates, which is how workbooks' dates arrive, in seconds; else None."""
    if column.dtype.kind != "O" or not any(_DATE.match(str(cell)) for cell in column.iloc[:100]):
        return None
    words = pd.Series(as_words(column))
    dates = pd.to_datetime(words, errors="coerce", format="ISO8601", utc=True)
    if 2 * dates.count() <= words.count():
        return None
    _refuse_stray(column, (dates.isna() & words.notna()).to_numpy(), "dates", "or empty it")
    return _seconds(dates)


def _refuse_stray(column: pd.Series, is_stray: Any, among: str, remedy: str) -> None:
    if is_stray.any():
        row = int(is_stray.argmax())
        raise InputError(
            f"{describe_cell(column.name, column.index[row])} holds {column.iloc[row]!r} among "
            f"{among}. Correct it, {remedy}"
        )


def _read_numbers(column: pd.Series, decimal: str) -> Any:
    with suppress(TypeError, ValueError):
        if decimal == "." and _PLAIN_NUMBERS.fullmatch("\n".join(column.to_numpy())):
            return column.to_numpy().astype(np.float64)
    if (seconds := _read_dates(column)) is not None:
        return seconds
    codes, cells = pd.factorize(column)
    readings = [_read_cell(cell, decimal) for cell in cells]
    values = np.array([np.nan if read is None else read[0] for read in [*readings, None]])
    is_word = np.array([read is None for read in [*readings, ""]])
    n_numbers, n_words = np.count_nonzero(~np.isnan(values[codes])), is_word[codes].sum()
    if n_words and n_numbers < n_words and np.count_nonzero(~np.isnan(values)) <= 10:
        return None
    remedy = "or declare the column categorical (--categorical, or the dtype 'category')"
    _refuse_stray(column, is_word[codes], "numbers", f"empty it, {remedy}")
    units = {
        read[1]: cell
        for cell, read in zip(cells, readings, strict=True)
        if read and abs(read[0]) > 0
    }
    if len(units) > 1:
        first, second, *_ = units.values()
        raise InputError(
            f"column {column.name!r} mixes units, as in {first!r} and {second!r}. Use one, {remedy}"
        )
    return values[codes]


def _read_cell(cell: object, decimal: str) -> tuple[float, str] | None:
    if isinstance(cell, Real):
        return float(cell), ""
    text = str(cell).strip()
    if text in MISSING_NUMBERS:
        return np.nan, ""
    return read_number(text, decimal) or read_number(text, ".,".replace(decimal, ""))
