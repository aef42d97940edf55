"""Finding rows by their ids, which two tables may have typed in different ways."""

import re
from typing import Any

import numpy as np
import pandas as pd

from deapclust._base.arrays import Ints
from deapclust._base.errors import InputError, counted, listing
from deapclust.io.columns import as_words

_WHOLE_NUMBER = re.compile(r"0*(\d+?)(?:[.,]0+)?")


def match_rows(ids: Any, own_ids: Any, frame: pd.DataFrame) -> tuple[Ints, list[str]]:
    """For each of `ids`, its place in `frame`, whose rows have `own_ids`, or -1; and notes."""
    wanted, own, is_loose = comparable(ids, own_ids)
    is_used = own.isin(wanted.dropna())
    if not is_used.any():
        raise InputError(
            f"none of the annotations' ids, such as {listing(own[:2])}, is among the data's, "
            f"such as {listing(wanted[:2])}"
        )
    _refuse_conflicts(own[is_used], frame[is_used])
    firsts = np.flatnonzero(is_used & ~own.duplicated())
    places = np.append(firsts, -1)[own[firsts].get_indexer(wanted)]
    notes = ["Matched the annotations' ids whatever their case and leading zeros."] * is_loose
    if len(lacking := wanted[places < 0]):
        examples = listing(lacking.fillna(""), 3)
        notes.append(f"There are no annotations for {counted(len(lacking), 'row')}: {examples}.")
    if len(extra := own[~is_used].dropna().unique()):
        notes.append(
            f"Ignored the annotations of {counted(len(extra), 'id')} that the data lack: "
            f"{listing(extra, 3)}."
        )
    return places, notes


def comparable(ids: Any, own_ids: Any) -> tuple[pd.Index, pd.Index, bool]:
    """Both as text, and whether they were respelt: a spreadsheet turns 007 into 7.

    They are respelt only if more of them then match, and no two become one.
    """
    exact = [pd.Index(as_words(pd.Series(one), frozenset()), object) for one in (ids, own_ids)]
    n_found = exact[0].dropna().isin(exact[1]).sum()
    if n_found < len(exact[0]):
        loose = [one.map(_respelt, na_action="ignore").astype(object) for one in exact]
        stay_apart = all(a.nunique() == b.nunique() for a, b in zip(exact, loose, strict=True))
        if stay_apart and loose[0].dropna().isin(loose[1]).sum() > n_found:
            return loose[0], loose[1], True
    return exact[0], exact[1], False


def _respelt(text: str) -> str:
    number = _WHOLE_NUMBER.fullmatch(text)
    return number[1] if number else text.casefold()


def _refuse_conflicts(ids: pd.Index, frame: pd.DataFrame) -> None:
    """A row may be given twice, if it says the same."""
    repeats = ids.duplicated(keep=False)
    cells = frame[repeats].astype(str).set_axis(ids[repeats])
    for name, column in cells.items():
        if (differs := column.groupby(level=0).nunique() > 1).any():
            raise InputError(
                f"the annotations have the id {differs.idxmax()!r} more than once, with different "
                f"values of {name!r}; keep one row for each id"
            )


def match_row_numbers(keys: dict[str, pd.Index]) -> list[str]:
    """pandas numbers rows from 0 and R from 1. Give such files the first's numbers, in place."""
    starts = {
        source: start
        for source, key in keys.items()
        for start in (0, 1)
        if key.isin([str(start + row) for row in range(len(key))]).all()
    }
    if len(set(starts.values())) < 2:
        return []
    if len({len(keys[source]) for source in starts}) > 1:
        raise InputError(
            f"{listing(starts)} number their rows from 0 and from 1, and differ in length; give "
            "them a common id column, and name it with --id"
        )
    first = next(iter(starts.values()))
    for source, start in starts.items():
        keys[source] = pd.Index([str(int(key) - start + first) for key in keys[source]])
    return ["Matched the files' row numbers, which start from 0 in some and from 1 in others."]
