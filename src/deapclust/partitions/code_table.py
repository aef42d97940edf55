"""Encoding a whole label table into one array, without a second copy of it."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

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
    codes, names = _factorise_integers(table) or _factorise_columns(table)
    meanings = [read_labels(own, missing) for own in names]
    words: Counter[str] = Counter()
    taken_as_missing: Counter[str] = Counter()
    for place, (written, meant) in enumerate(zip(names, meanings, strict=True)):
        marks = [
            str(name) if label is None and name != "" else None
            for name, label in zip(written, meant, strict=True)
        ]
        words.update(count_words(codes[:, place], meant))
        taken_as_missing.update(count_words(codes[:, place], marks))
    spellings = find_spellings(words)
    notes = missing_notes(taken_as_missing) + spellings.notes("Among the labels")
    meanings = [[spellings.usual.get(label, label) for label in own] for own in meanings]
    meanings = [without_noise(own, noise) for own in meanings]

    renumberings = [number_labels(own) for own in meanings]
    starts = np.cumsum([0, *map(len, renumberings)])
    n_votes = _renumber(codes, np.concatenate(renumberings), starts)
    distinct = [[label for label in dict.fromkeys(own) if label is not None] for own in meanings]
    return CodeTable(codes, distinct, n_votes, notes)


def _factorise_columns(table: pd.DataFrame) -> tuple[Labels, list[list[Any]]]:
    codes, names = np.empty(table.shape, np.int32), []
    for place, (_, column) in enumerate(table.items()):
        codes[:, place], labels = factorise(column)
        names.append(labels)
    return codes, names


def _factorise_integers(table: pd.DataFrame) -> tuple[Labels, list[list[Any]]] | None:
    """The same, all columns at once, for a table of one integer type."""
    kinds = set(table.dtypes)
    if len(kinds) > 1 or not isinstance(kind := kinds.pop(), np.dtype) or kind.kind not in "iu":
        return None
    values = table.to_numpy()
    ends = in_slices(
        lambda part: (values[part].min(), values[part].max()), len(values), values.size
    )
    low, high = int(np.min(ends)), int(np.max(ends))
    if (high - low + 1) * values.shape[1] > _MOST_LOOKUP_CELLS or max(high, -low) >= 2**30:
        return None
    codes = np.empty(values.shape, np.int32)
    in_slices(lambda part: np.copyto(codes[part], values[part], "unsafe"), len(codes), codes.size)
    seen = np.full((values.shape[1], high - low + 1), -1, np.int32)
    _number_by_appearance(codes, low, seen)
    return codes, [(np.argsort(row)[np.count_nonzero(row < 0) :] + low).tolist() for row in seen]


@kernel
def _number_by_appearance(codes: Labels, low: int, seen: Labels) -> None:
    n_seen = np.zeros(codes.shape[1], np.int32)
    for row in range(len(codes)):
        for column in range(codes.shape[1]):
            place = np.uint64(codes[row, column] - low)
            if seen[column, place] < 0:
                seen[column, place] = n_seen[column]
                n_seen[column] += 1
            codes[row, column] = seen[column, place]


@kernel
def _renumber(codes: Labels, new_codes: Labels, starts: Ints) -> Ints:
    n_votes = np.zeros(codes.shape[1], np.int64)
    for row in range(len(codes)):
        for column in range(codes.shape[1]):
            if codes[row, column] >= 0:
                codes[row, column] = new_codes[np.uint64(starts[column] + codes[row, column])]
                n_votes[column] += codes[row, column] >= 0
    return n_votes
