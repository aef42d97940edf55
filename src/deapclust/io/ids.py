"""Telling a column that names its rows from one that describes them."""

import re
from typing import Any

import numpy as np
import pandas as pd

from deapclust.io.dates import is_date
from deapclust.io.numbers import read_number
from deapclust.io.sheets import ID_NAME
from deapclust.partitions.encoding import MISSING_MARKS

_SURE_ID_NAME = re.compile(r"(?i:id|(.*[\W_])id|id[\W_].*)|.*[a-z]I[Dd]")
_TIME_NAME = re.compile(r"(.*[\W_])?(year|yr|month|week|day|hour|time|age)s?([\W_].*)?", re.I)
_FRACTION = re.compile(r"-?\d*[.,]\d*[1-9]\d*[a-z%]*")
_YEARS = range(1500, 2200)


def find_ids(frame: pd.DataFrame, among_labels: bool = False) -> list[Any]:
    """The columns that only name the rows."""
    return [name for name, column in frame.items() if _is_id(column, among_labels)]


def repeats(column: pd.Series) -> bool:
    """Whether it names groups of rows, as `StoreID` does, and not the rows."""
    return str(column.name).lower() != "id" and bool(2 * column.nunique() < len(column))


def _is_id(column: pd.Series, among_labels: bool) -> bool:
    """Among labels only a column of distinct values is one, since `cluster_id` is a clustering."""
    name = str(column.name)
    if name.lower() == "id":
        return True
    cells = column.iloc[:1000].to_numpy()
    if cells.dtype.kind == "f" and (cells != np.round(cells))[~np.isnan(cells)].any():
        return False
    texts = [str(cell).strip() for cell in cells[~pd.isna(cells)]]
    texts = [text for text in texts if text not in MISSING_MARKS]
    if sum(bool(_FRACTION.fullmatch(text)) for text in texts[:5]) > 2:
        return False
    if not among_labels and _SURE_ID_NAME.fullmatch(name):
        return True
    has_id_name = bool(ID_NAME.fullmatch(name)) and name.lower() not in ("x", "v1")
    least_distinct = (1 if among_labels and not has_id_name else 0.9) * len(cells)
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
