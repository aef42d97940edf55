"""Turning a user's labels, whatever they are, into codes 0..k-1 with -1 for no vote."""

from collections import Counter
from collections.abc import Collection, Hashable, Mapping, Sequence, Set
from decimal import Decimal, InvalidOperation
from itertools import chain
from numbers import Integral, Real
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from deapclust._base.arrays import Data, Floats, Labels
from deapclust._base.errors import InputError, counted, require
from deapclust.tables.matching import aligned
from deapclust.tables.spelling import find_spellings, tidy_text

NO_VOTE = -1
LABEL_TABLE = "the label table"
ONE_ROW_A_SAMPLE = "give one row a sample, holding its label in each clustering"
MISSING_MARKS = frozenset(
    {"", "?", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NAN", "NULL", "null"}
)
# These mean "missing" among numbers, but may be a category among words.
MISSING_NUMBERS = MISSING_MARKS | {"None", "none", "na", "Na", "n.a.", "N.A.", "-", "--", "."}


def as_native(data: Data) -> Any:
    """An Arrow or Polars frame as a DataFrame. Anything else stays, if it is sound."""
    if hasattr(data, "to_pandas"):
        require("pyarrow", "files")
        return data.to_pandas()
    if hasattr(data, "check_format"):  # scipy trusts a matrix's indices, and crashes on bad ones
        try:
            data.check_format(full_check=True)
        except ValueError as error:
            raise InputError(f"the sparse matrix is damaged: {error}") from error
    return data


def as_table(data: Data, what: str) -> pd.DataFrame:
    """View an array, a DataFrame, nested lists or a dict of columns as a DataFrame."""
    data = as_native(data)
    if isinstance(data, str | PathLike):
        raise InputError(f"{what} must be the values themselves, not a name or a path: {data!r}")
    if issparse(data):
        raise InputError(f"{what} is a sparse matrix; pass a dense one (.toarray())")
    if isinstance(data, list | tuple):
        _refuse_index_sets(data, what)
        # Object cells keep None, words and huge integers apart.
        data = np.array(data, dtype=object)
        if data.ndim == 1 and any(np.ndim(cell) for cell in data):
            raise InputError(
                f"the rows of {what} differ in length. Use None for a missing cell, and give "
                "each sample a row, not each cluster its list of samples"
            )
    elif np.ma.isMaskedArray(data):
        data = np.where(np.ma.getmaskarray(data), None, data.data.astype(object))  # type: ignore[call-overload]
    elif isinstance(data, Mapping):
        data = aligned(data)
    elif not isinstance(data, pd.DataFrame | pd.Series):
        data = np.asarray(data)
    holds_objects = isinstance(data, np.ndarray) and data.dtype == object
    try:
        table = pd.DataFrame(data, copy=False, dtype=object if holds_objects else None)
    except ValueError as error:
        raise InputError(f"{what} must be a table with one row a sample: {error}") from error
    if table.empty:
        raise InputError(f"{what} is empty: {len(table)} rows and {table.shape[1]} columns")
    return table


def _refuse_index_sets(rows: Sequence[Any], what: str) -> None:
    if what != LABEL_TABLE or not rows or not all(isinstance(row, Collection) for row in rows):
        return
    if any(isinstance(row, Set) for row in rows) or _lists_partitions(rows):
        raise InputError(f"{what} lists each cluster's row numbers; {ONE_ROW_A_SAMPLE}")


def _lists_partitions(rows: Sequence[Any]) -> bool:
    """Whether the rows fall into runs that each hold all of 0..n-1, or 1..n, once."""
    if not all(isinstance(cell, Integral | None) for row in rows for cell in row):
        return False
    clusters = [[cell for cell in row if cell is not None] for row in rows]
    numbers = sorted(set(chain(*clusters)))
    if not numbers or numbers[0] not in (0, 1) or numbers[-1] - numbers[0] >= len(numbers):
        return False
    run: list[int] = []
    for cluster in clusters:
        run += cluster
        if len(run) >= len(numbers):
            if sorted(run) != numbers or len(cluster) == len(run):
                return False
            run = []
    return not run and max(map(len, clusters)) > 1


def as_finite(X: Data) -> Floats:
    """View features as a float matrix, or name the cell that is not a finite number."""
    table = as_table(X, "X")
    try:
        points: Floats = table.to_numpy(dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"X must be numeric: {error}") from error
    if not np.isfinite(points).all():
        row, column = np.argwhere(~np.isfinite(points))[0]
        raise InputError(
            f"X holds {points[row, column]} in row {row}, column {table.columns[column]!r}; "
            "impute or remove it"
        )
    return points


def read_labels(names: list[Any], missing: Collection[str] = MISSING_MARKS) -> list[Any]:
    """What each of a column's labels means: a word, a whole number, a Decimal, or None."""
    names = [None if name == "" or str(name) in missing else name for name in names]
    present = [name for name in names if name is not None and name not in MISSING_NUMBERS]
    numbers = [_as_number(name) for name in present]
    # Beside only one number, a dash is a second label.
    if None not in numbers and (len(numbers) > 1 or MISSING_NUMBERS.isdisjoint(names)):
        return [_as_number(name) for name in names]  # "2", 2 and 2.0 are one label
    return names


def encode_classes(classes: Data, n_rows: int, missing: Collection[str] = MISSING_MARKS) -> Labels:
    """Number the true classes. Every value but a missing one is a class, -1 included."""
    table = as_table(classes, "truth")
    if table.shape != (n_rows, 1):
        raise InputError(
            f"truth must hold one class for each of the {n_rows:,} rows; it is {table.shape}"
        )
    codes, names = factorise(table.iloc[:, 0])
    labels = read_labels(names, missing)
    usual = find_spellings(count_words(codes, labels)).usual
    meanings = [meaning_of(usual.get(label, label)) for label in labels]
    numbered: Labels = number_labels([*meanings, None])[codes]  # -1 picks the None
    return numbered


def count_words(codes: Any, labels: list[Any]) -> Counter[str]:
    """How many cells hold each of the labels that are words."""
    counts: Counter[str] = Counter()
    if words := [(code, label) for code, label in enumerate(labels) if isinstance(label, str)]:
        cells = np.bincount(codes + 1, minlength=len(labels) + 1)[1:].tolist()
        for code, word in words:
            counts[word] += cells[code]
    return counts


def missing_notes(counts: Counter[str]) -> list[str]:
    if not counts:
        return []
    words = ", ".join(f"{word!r} in {counted(n, 'cell')}" for word, n in counts.most_common())
    return [f"Took as missing: {words}. --missing sets the list."]


def factorise(column: pd.Series) -> tuple[Any, list[Any]]:
    """Codes, -1 for an empty cell; and the tidy labels that they stand for."""
    try:
        codes, names = pd.factorize(column)
        is_plain = not any(isinstance(name, Set | range) for name in names[:100])
    except TypeError:
        is_plain = False
    if not is_plain:
        raise InputError(
            f"column {column.name!r} holds something that is not a label, such as a list or a "
            f"set; {ONE_ROW_A_SAMPLE}"
        )
    return codes, [_tidy(name) for name in names.tolist()]


def _tidy(name: Any) -> Any:
    if isinstance(name, bytes):
        name = name.decode("latin-1")
    return tidy_text(name) if isinstance(name, str) else name


def _as_number(name: object) -> int | Decimal | None:
    """An int for a whole number, a Decimal for any other, and None for a word."""
    if isinstance(name, int | Integral):
        return int(name)
    if not isinstance(name, str | Real | Decimal) or (isinstance(name, str) and "_" in name):
        return None  # Python would read the subcluster 1_2 as twelve
    try:
        number = Decimal(float(name) if isinstance(name, Real) else name)
    except InvalidOperation:
        return None
    if number.is_nan() or number.adjusted() > 400:  # a hash such as 12e4567
        return None
    return int(number) if number.is_finite() and number == number.to_integral() else number


def meaning_of(name: Hashable) -> Hashable:
    number = _as_number(name)
    return name if number is None else number


def number_labels(names: list[Any]) -> Labels:
    """Codes from 0 in order of appearance, and -1 for None."""
    numbering: dict[Hashable, int] = {}
    new_codes = [
        NO_VOTE if name is None else numbering.setdefault(name, len(numbering)) for name in names
    ]
    return np.array(new_codes, np.int32)
