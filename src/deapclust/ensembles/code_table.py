"""Reading a label table's labels: which are the same, and which cast no vote."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from deapclust._base.arrays import Floats, Ints, Labels, Mask, sum_by
from deapclust.ensembles.members import checked_weights, find_measurements
from deapclust.partitions.collapsing import collapse
from deapclust.partitions.comparing import agreement
from deapclust.partitions.sparse_votes import SparseVotes, owners, take_members
from deapclust.partitions.voting import count_votes
from deapclust.tables.encoding import missing_notes, number_labels, read_labels
from deapclust.tables.label_table import LabelTable, as_label_table, split_labels
from deapclust.tables.noise import find_noise, named_noise
from deapclust.tables.spelling import find_spellings


@dataclass(frozen=True, eq=False)
class CodeTable:
    """The votes of every input column. The attributes are as in an Ensemble."""

    votes: SparseVotes
    counts: Ints
    row_of: Labels
    offsets: Ints
    cluster_sizes: Ints
    weights: Floats
    is_measurement: Mask
    notes: list[str]

    @property
    def n_votes(self) -> Ints:
        """For each column."""
        n_columns = len(self.offsets) - 1
        return sum_by(owners(self.offsets), self.cluster_sizes, n_columns).astype(np.int64)

    def agreement(self, columns: Ints, labels: Labels) -> Floats:
        """The ARI of some columns with a label for each input row."""
        votes, offsets = take_members(self.votes, self.offsets, columns)
        return agreement(
            votes.of_rows(self.row_of), np.ones(len(labels), np.int64), offsets, labels
        )

    def has_vote(self, column: int) -> Mask:
        """For each input row."""
        labels = self.votes.labels_between(self.offsets[column], self.offsets[column + 1])
        return np.append(labels >= 0, False)[self.row_of]


def encode_table(
    given: pd.DataFrame | LabelTable, noise: Any, weights: Any, missing: Collection[str]
) -> tuple[CodeTable, list[list[Any]]]:
    """The votes, and each column's labels in the order of its base clusters."""
    names = tuple(given.columns)
    column_weights = checked_weights(weights, names)
    table = as_label_table(given)
    column_of, n_columns = owners(table.offsets), len(table.columns)
    sizes = count_votes(table.cells, len(column_of), np.ones(table.shape[0], np.int64))
    meanings, notes = _read_meanings(table.labels, sizes, missing)
    no_votes, has_weight = {None, *named_noise(noise)}, column_weights > 0
    voting = [
        set(own) - no_votes if is_weighted else set()
        for own, is_weighted in zip(
            split_labels(meanings, column_of, n_columns), has_weight, strict=True
        )
    ]
    is_measurement = find_measurements(names, voting, table.shape[0], weights)
    is_noise, noise_notes = find_noise(table, meanings, sizes, noise, has_weight & ~is_measurement)

    # A base cluster is a column and a label.
    keys = [
        None if label is None or is_out else (column, label)
        for column, label, is_out in zip(column_of.tolist(), meanings, is_noise, strict=True)
    ]
    cluster_of = number_labels(keys).astype(np.int64)
    votes = table.cells
    if table is given or cluster_of.max(initial=-1) + 1 < len(cluster_of):
        votes = votes.renumbered(cluster_of, in_place=table is not given)
    clusters = [key for key in dict.fromkeys(keys) if key is not None]
    columns = np.array([column for column, _ in clusters], np.int64)
    labels = split_labels([label for _, label in clusters], columns, n_columns)
    offsets = np.cumsum([0, *map(len, labels)])
    cluster_sizes = sum_by(cluster_of + 1, sizes, 1)[1:].astype(np.int64)
    notes += noise_notes
    coded = CodeTable(
        *collapse(votes), offsets, cluster_sizes, column_weights, is_measurement, notes
    )
    return coded, labels


def _read_meanings(
    labels: list[list[Any]], sizes: Ints, missing: Collection[str]
) -> tuple[list[Any], list[str]]:
    """What each label means, or None; and notes on missing words and other spellings."""
    meanings = [meaning for own in labels for meaning in read_labels(own, missing)]
    words: Counter[str] = Counter()
    taken_as_missing: Counter[str] = Counter()
    for written, meaning, size in zip(chain(*labels), meanings, sizes.tolist(), strict=True):
        if isinstance(meaning, str):
            words[meaning] += size
        elif meaning is None and written != "":
            taken_as_missing[str(written)] += size
    spellings = find_spellings(words)
    notes = missing_notes(taken_as_missing) + spellings.notes("Among the labels")
    return [spellings.usual.get(meaning, meaning) for meaning in meanings], notes
