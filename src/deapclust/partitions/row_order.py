"""Matching the rows of pandas objects by their index."""

from typing import Any

import pandas as pd

from deapclust._base.errors import InputError


def index_of(data: Any) -> pd.Index | None:
    return data.index if isinstance(data, pd.DataFrame | pd.Series) else None


def in_order_of(index: pd.Index | None, data: Any, what: str) -> Any:
    """`data` with its rows in the order of `index`, if both have names for them."""
    own = index_of(data)
    if index is None or own is None or own.equals(index):
        return data
    check_names_rows(index, own, what)
    is_found = index.isin(own)
    # Plain row numbers may be those of a selection, which says nothing about a longer table.
    if is_found.all() and own.is_unique and (len(own) == len(index) or not _is_plain(index)):
        return data.reindex(index)
    # Plain row numbers name nothing, so beside other names they stand for places.
    if len(own) != len(index) or not (_is_plain(own) or _is_plain(index)):
        cause = "repeats a name" if len(own) == len(index) else f"has {len(own):,} rows"
        cause = cause if is_found.all() else f"lacks the row {index[~is_found][0]!r}"
        raise InputError(
            f"the index of {what} {cause}. Give it the data's index, or pass its .to_numpy() "
            "to match the rows by place"
        )
    return data


def check_names_rows(index: pd.Index, own: pd.Index, what: str) -> None:
    """Numbered items may all occur among a longer table's row numbers, and mean other rows."""
    are_items = index.name is not None and index.dtype.kind in "iuf"
    if are_items and own.name is None and own.dtype.kind in "iu" and len(own) > len(index):
        raise InputError(
            f"{what} has {len(own):,} numbered rows for {len(index):,} values of {index.name!r}; "
            f"give it one row for each, and an index named {index.name!r}"
        )


def _is_plain(index: pd.Index) -> bool:
    return bool(index.equals(pd.RangeIndex(len(index))))
