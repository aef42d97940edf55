"""Turning a user's labels, whatever they are, into codes 0..k-1 with -1 for no vote."""

import unicodedata
from collections.abc import Hashable, Mapping
from decimal import Decimal, InvalidOperation
from numbers import Integral, Real
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from deapclust._base.arrays import Floats, Labels
from deapclust._base.errors import InputError

NO_VOTE = -1
MISSING_MARKS = frozenset(
    {"", "?", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NAN", "NULL", "null"}
)
# These mean "missing" among numbers, but may be a category among words.
MISSING_NUMBERS = MISSING_MARKS | {"None", "none", "na", "Na", "n.a.", "N.A.", "-", "--", "."}


class ContinuousColumnError(InputError):
    """A column holds measurements, not labels."""

    def __init__(self, example: object) -> None:
        super().__init__(example)
        self.example = example


def as_table(data: Any, what: str) -> pd.DataFrame:
    """View an array, a DataFrame, nested lists or a dict of columns as a DataFrame."""
    if isinstance(data, str | PathLike):
        raise InputError(f"{what} must be the values themselves, not a name or a path: {data!r}")
    if issparse(data):
        raise InputError(f"{what} is a sparse matrix; pass a dense one (.toarray())")
    if isinstance(data, list | tuple):
        # Object cells keep None, words and huge integers apart.
        data = np.array(data, dtype=object)
        if data.ndim == 1 and any(np.ndim(cell) for cell in data):
            raise InputError(f"the rows of {what} differ in length; use None for a missing cell")
    elif np.ma.isMaskedArray(data):
        data = np.where(np.ma.getmaskarray(data), None, data.data.astype(object))  # type: ignore[call-overload]
    elif not isinstance(data, Mapping | pd.DataFrame | pd.Series):
        data = np.asarray(data)
    try:
        table = pd.DataFrame(data, copy=False, dtype=object if _holds_objects(data) else None)
    except ValueError as error:
        raise InputError(f"{what} must be a table with one row a sample: {error}") from error
    if table.empty:
        raise InputError(f"{what} is empty: {len(table)} rows and {table.shape[1]} columns")
    return table


def as_finite(X: Any) -> Floats:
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


def _holds_objects(data: Any) -> bool:
    return isinstance(data, np.ndarray) and data.dtype == object


def voting_labels(names: list[Any], noise: Hashable) -> list[Hashable]:
    """What each of a base partition's labels means: a word, a whole number, or None for no vote."""
    numbers = [
        _as_number(name) for name in names if name is not None and name not in MISSING_NUMBERS
    ]
    # Beside only one number, a dash is a second label.
    if all(n is not None for n in numbers) and (
        len(numbers) > 1 or MISSING_NUMBERS.isdisjoint(names)
    ):
        names = [_as_number(name) for name in names]  # "2", 2 and 2.0 are one label
        for name in names:
            if isinstance(name, Decimal):
                raise ContinuousColumnError(float(name))
    noise = _meaning(noise)
    if noise == -1 and set(names) - {None} == {-1, 1}:
        noise = None
    return [None if _meaning(name) == noise else name for name in names]


def encode_classes(classes: Any, n_rows: int) -> Labels:
    """Number the true classes. Every value but a missing one is a class, -1 included."""
    table = as_table(classes, "truth")
    if table.shape != (n_rows, 1):
        raise InputError(
            f"truth must hold one class for each of the {n_rows:,} rows; it is {table.shape}"
        )
    codes, names = factorise(table.iloc[:, 0])
    numbered: Labels = number_labels([*map(_meaning, names), None])[codes]  # -1 picks the None
    return numbered


def in_order_of(index: pd.Index, column: pd.Series) -> pd.Series:
    """Match a column to a table's rows by name, if it has the same names in another order."""
    is_named = not pd.api.types.is_integer_dtype(index) and column.index.is_unique
    return column.reindex(index) if is_named and index.isin(column.index).all() else column


def factorise(column: pd.Series) -> tuple[Any, list[Any]]:
    """Codes, -1 for a missing cell; and the labels that they stand for, None for a missing mark."""
    try:
        codes, names = pd.factorize(column)
    except TypeError as error:
        raise InputError(
            f"column {column.name!r} holds something that is not a label ({error}); "
            "each cell must be a word or a whole number"
        ) from error
    return codes, [_tidy(name) for name in names.tolist()]


def tidy_text(text: str) -> str:
    """One spelling for texts that look the same. Case matters."""
    return " ".join(unicodedata.normalize("NFKC", text).split())


def _tidy(name: Any) -> Any:
    if isinstance(name, bytes):
        name = name.decode("latin-1")
    if not isinstance(name, str):
        return name
    name = tidy_text(name)
    return None if name in MISSING_MARKS or name == "None" else name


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


def _meaning(name: Hashable) -> Hashable:
    number = _as_number(name)
    return name if number is None else number


def number_labels(names: list[Any]) -> Labels:
    """Codes from 0 in order of appearance, and -1 for None."""
    numbering: dict[Hashable, int] = {}
    new_codes = [
        NO_VOTE if name is None else numbering.setdefault(name, len(numbering)) for name in names
    ]
    return np.array(new_codes, np.int32)
