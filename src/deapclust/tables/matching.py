"""Which row of one table is which row of another. Every door asks `match_rows`.

Whole numbers under no name may be ids, or may only count the rows. Each way to read them is
tried, and if two hold and differ, the user is asked.
"""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from deapclust._base.arrays import Data, Ints
from deapclust._base.errors import InputError, counted, listing
from deapclust.tables.spelling import tidy_text

BY_ID, BY_PLACE, ONE_APART = "by id", "by place", "one apart"
_IN_PYTHON = {
    BY_ID: "by index (name both indexes, as with .rename_axis('id'))",
    BY_PLACE: "by place (pass an array, or give both the same index)",
}
_IN_FILES = {
    BY_ID: "by the ids as they stand (head both columns 'id')",
    BY_PLACE: "by place (give both files the same ids)",
    ONE_APART: "one apart, as pandas counts from 0 and R from 1 (add 1 to pandas' numbers, and "
    "head both columns 'id')",
}
_WHOLE_NUMBER = re.compile(r"0*(\d+?)(?:[.,]0+)?")


class Match(NamedTuple):
    """For each row, its first place in the other table, or -1; and how that was found."""

    places: Ints
    how: str = BY_ID
    is_respelt: bool = False

    @property
    def notes(self) -> list[str]:
        if self.how == ONE_APART:
            return ["Matched the files' row numbers, which start from 0 in one and 1 in another."]
        return ["Matched the ids whatever their case and leading zeros."] * self.is_respelt


class Joined(NamedTuple):
    """Every id, in order of appearance; and for each table, the row that has it, or -1."""

    ids: pd.Index
    places: dict[str, Ints]
    notes: list[str]


def join_rows(keys: Mapping[str, pd.Index], in_files: bool = False) -> Joined:
    """From each table's ids. They are spelt and numbered as in the first table that has them."""
    ids, places, notes, how = next(iter(keys.values())), {}, [], "on their ids"
    for name, own in keys.items():
        if own.hasnans:
            raise InputError(f"{name}: a row has no id")
        if not own.is_unique:
            raise InputError(
                f"{name}: the id {str(own[own.duplicated()][0])!r} occurs more than once"
            )
        match = match_rows(ids, own, name, in_files=in_files)
        is_found = match.places >= 0
        if _first_row_number(own, in_files) is not None and own.name is None:
            how = "by their row numbers"
        if match.how == ONE_APART:
            own = own + (ids[is_found][0] - own[match.places[is_found][0]])
        new = np.delete(np.arange(len(own)), match.places[is_found])
        if len(new):
            ids = ids.append(own[new]).rename(ids.name)
        places[name] = np.concatenate([match.places, new])
        notes += match.notes
    places = {name: np.append(at, np.full(len(ids) - len(at), -1)) for name, at in places.items()}
    kind = "file" if in_files else "table"
    n_tables = np.sum([at >= 0 for at in places.values()], axis=0)
    for name, at in places.items():
        if len(keys) > 1 and (n_tables[at >= 0] == 1).all():
            theirs = next(one for other, one in keys.items() if other != name)
            hint = ". If the first file has its samples in columns, give --transpose" * in_files
            raise InputError(
                f"{name}: none of its ids, such as {str(keys[name][0])!r}, is in another {kind}, "
                f"which has such as {str(theirs[0])!r}{hint}"
            )
    n_partial = int(np.count_nonzero(n_tables < len(keys)))
    notes.append(
        f"Joined {counted(len(keys), kind)} {how}; "
        f"{counted(n_partial, 'row')} {'is' if n_partial == 1 else 'are'} not in all."
    )
    return Joined(ids, places, list(dict.fromkeys(notes)))


def match_rows(
    ids: pd.Index, own: pd.Index, what: str, *, needs_all: bool = False, in_files: bool = False
) -> Match:
    """Find the data's `ids` among the `own` ids of another table, which `what` names."""
    if ids.equals(own) and (needs_all or not in_files or own.is_unique):
        return Match(np.arange(len(ids)))
    starts = [_first_row_number(one, in_files) for one in (ids, own)]
    if len(ids) == len(own) and set(starts) == {0, 1}:
        return Match(np.arange(len(ids)), ONE_APART)
    counts = [
        start is not None and one.name is None
        for one, start in zip((ids, own), starts, strict=True)
    ]

    readings = []
    if _may_be_the_same_ids(ids, own, counts):
        readings.append(find_rows(ids, own))
    for shift in _shifts(ids, own, starts) if in_files else ():
        if _may_be_the_same_ids(ids + shift, own, counts):
            readings.append(Match(find_rows(ids + shift, own).places, ONE_APART))
    needs_ids = in_files and not needs_all  # files that may differ in their rows
    if len(ids) == len(own) and any(counts) and (readings or not needs_ids):
        readings.append(Match(np.arange(len(ids)), BY_PLACE))
    whole = [one for one in readings if (one.places >= 0).all()]
    possible = whole if needs_all else readings

    ways = _IN_FILES if in_files else _IN_PYTHON
    if not readings:
        raise InputError(
            f"{what} has {len(own):,} rows for the data's {len(ids):,}, and row numbers do not say "
            f"which is which. Match them {', or '.join(ways.values())}"
        )
    if not possible:
        lacking = ids[readings[0].places < 0].tolist()[0]
        raise InputError(f"{what} lacks the row {lacking!r}. Add it, or match {ways[BY_PLACE]}")
    return only_reading(possible, what, ways)


def only_reading(readings: list[Match], what: str, ways: Mapping[str, str]) -> Match:
    first, *others = readings
    if differing := [one for one in others if not np.array_equal(one.places, first.places)]:
        choices = ", or ".join(dict.fromkeys(ways[one.how] for one in [first, *differing]))
        raise InputError(f"{what} can be matched in more than one way: {choices}")
    return first


def find_rows(ids: Data, own: Any) -> Match:
    """Look ids up as text. A spreadsheet turns 007 into 7, so they may be respelt.

    That is done only if more of them are then found, and no two become one.
    """
    ids, own = (pd.Index(one, tupleize_cols=False).to_flat_index() for one in (ids, own))
    if (places := _first_places(ids, own)).min(initial=0) >= 0:
        return Match(places)
    exact = [as_text(ids), as_text(own)]
    loose = [one.map(_respelt, na_action="ignore") for one in exact]
    places, loose_places = _first_places(*exact), _first_places(*loose)
    stay_apart = all(a.nunique() == b.nunique() for a, b in zip(exact, loose, strict=True))
    if stay_apart and (loose_places >= 0).sum() > (places >= 0).sum():
        return Match(loose_places, is_respelt=True)
    return Match(places)


def find_each(ids: Data, own: pd.Index, what: str) -> Ints:
    """As `find_rows`, where an id must mean one row."""
    places = find_rows(ids, own).places
    is_repeated = np.append(own.duplicated(keep=False), False)[places]
    for repeated in np.asarray(ids, object)[is_repeated][:1]:
        raise InputError(f"{what} names {repeated!r}, which is the id of several rows of the data")
    return places


def as_text(ids: Data) -> pd.Index:
    """Each id as a file would spell it; None for an empty one."""
    return pd.Index([_text(one) for one in ids], object, name=ids.name)


def index_of(data: Data) -> pd.Index | None:
    return data.index if isinstance(data, pd.DataFrame | pd.Series) else None


def in_order_of(index: pd.Index | None, data: Data, what: str) -> Any:
    """`data` with its rows in the order of `index`, if both have an index."""
    own = index_of(data)
    if index is None or own is None or own.equals(index):
        return data
    match = match_rows(index, own, f"the index of {what}", needs_all=True)
    if match.how == BY_PLACE:
        return data.set_axis(index)
    if not own.is_unique:
        raise InputError(
            f"the index of {what} repeats {listing(own[own.duplicated()].unique().tolist(), 3)}. "
            f"Keep one row of each, or match {_IN_PYTHON[BY_PLACE]}"
        )
    return data.iloc[match.places].set_axis(index)


def aligned(columns: Mapping[Any, Any]) -> dict[Any, Any]:
    """Columns that pandas may join by their indexes, since that is the one way to match them."""
    first = next((one.index for one in columns.values() if isinstance(one, pd.Series)), None)
    matched = dict(columns)
    for name, column in columns.items():
        if first is not None and isinstance(column, pd.Series):
            how = match_rows(first, column.index, f"column {name!r}").how
            matched[name] = column.set_axis(first) if how == BY_PLACE else column
    return matched


def _first_row_number(ids: pd.Index, in_files: bool) -> int | None:
    """Where the ids start, if they count the rows as pandas does, or in a file as R does."""
    starts = (0, 1) if in_files else (0,)
    return next((at for at in starts if ids.equals(pd.RangeIndex(at, at + len(ids)))), None)


def _may_be_the_same_ids(ids: pd.Index, own: pd.Index, counts: list[bool]) -> bool:
    """A count of the rows can serve as ids only if the other table was taken from that one."""
    if (counts[0] and not own.isin(ids).all()) or (counts[1] and not ids.isin(own).all()):
        return False
    if counts[0] and _are_row_numbers(own) and len(own) != len(ids):
        return bool(own.is_monotonic_increasing)  # or the data may be in its order, renumbered
    # Numbered items may all occur among a longer table's row numbers, and mean other rows.
    are_items = ids.name is not None and ids.dtype.kind in "iuf"
    return not (are_items and _are_row_numbers(own) and len(own) > len(ids))


def _shifts(ids: pd.Index, own: pd.Index, starts: list[int | None]) -> list[int]:
    """1 if `ids` may be pandas' row numbers and `own` R's, and -1 if the reverse may hold."""
    if not (_are_row_numbers(ids) and _are_row_numbers(own)) or set(ids) == set(own):
        return []
    return [1] * (0 not in own and starts[0] != 1) + [-1] * (0 not in ids and starts[1] != 1)


def _are_row_numbers(ids: pd.Index) -> bool:
    return ids.name is None and ids.dtype.kind in "iu"


def _first_places(ids: pd.Index, own: pd.Index) -> Ints:
    firsts = np.flatnonzero(~own.duplicated() & own.notna())
    places: Ints = np.append(firsts, -1)[own[firsts].get_indexer(ids)]
    return places


def _text(cell: object) -> str | None:
    if isinstance(cell, float) and cell.is_integer():
        cell = int(cell)
    return None if pd.isna(cell) else tidy_text(str(cell)) or None


def _respelt(text: str) -> str:
    number = _WHOLE_NUMBER.fullmatch(text)
    return number[1] if number else text.casefold()
