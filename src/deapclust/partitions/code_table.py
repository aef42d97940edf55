"""Encoding a whole label table into one array, without a second copy of it."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from deapclust._base.arrays import Ints, Labels
from deapclust._base.compiling import kernel
from deapclust._base.threads import in_slices
from deapclust.partitions.encoding import (
    count_words,
    factorise,
    missing_notes,
    number_labels,
    read_labels,
    without_noise,
)
from deapclust.partitions.spelling import find_spellings

# Integer labels within so narrow a range are looked up, not hashed.
_MOST_LOOKUP_CELLS = 5_000_000
_NEVER = np.iinfo(np.int32).max

# Codes; each column's labels in order of appearance; and for each code, its place among those.
Factorised: TypeAlias = tuple[Labels, list[list[Any]], list[Ints]]


@dataclass(frozen=True, eq=False)
class CodeTable:
    """A label table in numbers.

    Attributes
    ----------
    codes : ndarray
        From 0 in each column, or -1 for no vote.
    labels : list of list
        Each column's labels, in the order of their codes.
    n_votes : ndarray
    notes : list of str
        What was taken as missing, or as another spelling.
    """

    codes: Labels
    labels: list[list[Any]]
    n_votes: Ints
    notes: list[str]


def encode_table(table: pd.DataFrame, noise: Any, missing: Collection[str]) -> CodeTable:
    codes, names, lookups = _factorise_integers(table) or _factorise_columns(table)
    meanings = [read_labels(own, missing) for own in names]
    words: Counter[str] = Counter()
    taken_as_missing: Counter[str] = Counter()
    for place, (written, meant) in enumerate(zip(names, meanings, strict=True)):
        marks = [
            str(name) if label is None and name != "" else None
            for name, label in zip(written, meant, strict=True)
        ]
        if any(isinstance(label, str) for label in (*meant, *marks)):
            places = np.append(lookups[place], -1)[codes[:, place]]
            words.update(count_words(places, meant))
            taken_as_missing.update(count_words(places, marks))
    spellings = find_spellings(words)
    notes = missing_notes(taken_as_missing) + spellings.notes("Among the labels")
    meanings = [[spellings.usual.get(label, label) for label in own] for own in meanings]
    meanings = [without_noise(own, noise) for own in meanings]

    renumberings = [
        np.append(number_labels(own), np.int32(-1))[lookup]
        for own, lookup in zip(meanings, lookups, strict=True)
    ]
    new_codes, starts = np.concatenate(renumberings), np.cumsum([0, *map(len, lookups)])
    parts = in_slices(
        lambda part: _renumber(codes[part], new_codes, starts), len(codes), codes.size
    )
    n_votes = np.sum(parts, axis=0)
    distinct = [[label for label in dict.fromkeys(own) if label is not None] for own in meanings]
    return CodeTable(codes, distinct, n_votes, notes)


def _factorise_columns(table: pd.DataFrame) -> Factorised:
    codes, names = np.empty(table.shape, np.int32), []
    for place, (_, column) in enumerate(table.items()):
        codes[:, place], labels = factorise(column)
        names.append(labels)
    return codes, names, [np.arange(len(own)) for own in names]


def _factorise_integers(table: pd.DataFrame) -> Factorised | None:
    """The same, all columns at once, for integers. A code is its value less the least."""
    if not all(isinstance(kind, np.dtype) and kind.kind in "iu" for kind in set(table.dtypes)):
        return None
    values = table.to_numpy()
    ends = in_slices(
        lambda part: (values[part].min(), values[part].max()), len(values), values.size
    )
    low, high = int(np.min(ends)), int(np.max(ends))
    if (high - low + 1) * values.shape[1] > _MOST_LOOKUP_CELLS or max(high, -low) >= 2**30:
        return None
    codes = np.empty(values.shape, np.int32)

    def read(part: slice) -> Labels:
        np.copyto(codes[part], values[part], "unsafe")
        return _first_rows(codes[part], part.start, low, high - low + 1)

    names, lookups = [], []
    for first_rows in np.min(in_slices(read, len(codes), codes.size), axis=0):
        seen = np.argsort(first_rows)[: np.count_nonzero(first_rows < _NEVER)]
        lookup = np.full(len(first_rows), -1)
        lookup[seen] = np.arange(len(seen))
        names.append((seen + low).tolist())
        lookups.append(lookup)
    return codes, names, lookups


@kernel
def _first_rows(codes: Labels, first_row: int, low: int, n_values: int) -> Labels:
    """Lower the codes by `low`. Returns the first row of each in each column."""
    first_rows = np.full((codes.shape[1], n_values), _NEVER, np.int32)
    for row in range(len(codes) - 1, -1, -1):
        for column in range(codes.shape[1]):
            code = codes[np.uint64(row), column] - low
            codes[np.uint64(row), column] = code
            first_rows[column, np.uint64(code)] = first_row + row
    return first_rows


@kernel
def _renumber(codes: Labels, new_codes: Labels, starts: Ints) -> Ints:
    n_votes = np.zeros(codes.shape[1], np.int64)
    for row in range(len(codes)):
        for column in range(codes.shape[1]):
            code = codes[row, column]
            if code >= 0:
                code = new_codes[np.uint64(starts[column] + code)]
                codes[row, column] = code
                n_votes[column] += code >= 0
    return n_votes
