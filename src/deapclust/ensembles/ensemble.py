"""The ensemble: many base partitions of the same rows."""

from collections.abc import Collection, Hashable, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from deapclust._base.arrays import Data, Floats, Ints, Labels, Mask
from deapclust._base.errors import InputError, counted
from deapclust._base.limits import check_full_table
from deapclust.constraints.rules import Rules
from deapclust.ensembles.code_table import encode_table
from deapclust.ensembles.members import BY_CHANCE, LeftOut, describe_left_out, find_defects
from deapclust.ensembles.reliability import Reliability, estimate_reliability
from deapclust.ensembles.shared_names import SharedNames, find_shared_names
from deapclust.partitions.collapsing import collapse
from deapclust.partitions.individual import spread
from deapclust.partitions.sparse_votes import SparseVotes, owners, take_members
from deapclust.partitions.voting import count_votes, tally
from deapclust.tables.encoding import LABEL_TABLE, MISSING_MARKS, as_native, as_table
from deapclust.tables.label_table import LabelTable
from deapclust.tables.long_tables import checked_columns, find_long_columns, read_long_table
from deapclust.tables.matching import index_of
from deapclust.tables.noise import AUTO

# What is worked out from the votes on first use.
_DERIVED = "votes", "rows_of_clusters", "likeliest_names", "member_of", "_without_junk"


class Ensemble:
    """A table of labels, one row a sample and one column a base partition, ready to search.

    Rows with identical labels are held once, with a count. A base partition that takes part is
    called a member.

    Parameters
    ----------
    labels : array, DataFrame or nested lists
        Labels may be words or whole numbers. An empty cell, NaN, None or "NA" casts no vote.
        A DataFrame may instead have a row for each item and rater.
    member_weights : sequence, dict or Series, optional
        A weight of 0 or more for each column. A dict or Series is keyed by column name, and an
        absent column weighs 1.
    noise : label, list of labels, None or "auto", default="auto"
        What also casts no vote. By default -1, but not in a column that holds exactly -1 and 1.
        Where -1 may be a point on a scale, the default raises an error.
    keep_trivial : bool, default=False
        Whether to keep columns with one cluster, or with a different label for every row.
    use_names : bool, default=True
        Whether to make use of it if the columns plainly mean the same by the same label.
    missing : collection of str, optional
        The words that mean "missing", in place of "NA", "NaN", "?" and their like.
    long : (item, rater, answer) or False, optional
        The columns of a table with a row for each answer, or False if it is no such table. By
        default they are recognised. The rows are then the items, in order of appearance.

    Attributes
    ----------
    votes : ndarray of shape (n_rows, n_members)
        The base cluster of each distinct row in each member, or -1. Base clusters are numbered
        through all members: m owns ``offsets[m]`` to ``offsets[m + 1] - 1``.
    sparse_votes : SparseVotes
        The same without the empty cells, as it is stored. `votes` is made on first use.
    counts : ndarray of shape (n_rows,)
        How many input rows each row stands for.
    cluster_sizes : ndarray
        How many input rows each base cluster holds.
    row_of : ndarray of shape (n_samples,)
        For each input row, its row in `votes`, or -1 if it has no vote.
    names : tuple
        The name of each input column.
    index : pandas.Index or None
        The rows' names, by which `X` and `truth` are matched to them.
    columns : ndarray of shape (n_members,)
        The input column of each member.
    left_out : list of LeftOut
        The other input columns, each with its reason.
    shared_names : SharedNames or None
        The labels that the columns have in common.
    rules : Rules or None
        The constraints, in the ensemble of a toolbox that was given some.

    Examples
    --------
    >>> from deapclust import Ensemble
    >>> ensemble = Ensemble([["a", 1], ["a", 1], ["b", 2], ["b", None]])
    >>> ensemble
    Ensemble(4 rows, 3 distinct, 2 base partitions)
    >>> ensemble.counts.tolist()
    [2, 1, 1]
    """

    rules: Rules | None = None

    def __init__(
        self,
        labels: Data,
        member_weights: Data = None,
        noise: Any = AUTO,
        *,
        keep_trivial: bool = False,
        use_names: bool = True,
        missing: Collection[str] = MISSING_MARKS,
        long: Sequence[Hashable] | Literal[False] | None = None,
    ) -> None:
        labels = as_native(labels)
        given = labels if isinstance(labels, LabelTable) else as_table(labels, LABEL_TABLE)
        if long is None and isinstance(labels, pd.DataFrame):
            long = find_long_columns(given)
        self.long_columns = () if long is None or long is False else checked_columns(given, long)
        if self.long_columns:
            given = labels = read_long_table(given, self.long_columns)
        self.names: tuple[Hashable, ...] = tuple(given.columns)
        self.index = labels.index if isinstance(labels, LabelTable) else index_of(labels)
        self.table, own_labels = encode_table(given, noise, member_weights, missing)
        n_rows, n_votes = given.shape[0], self.table.n_votes
        n_clusters = np.diff(self.table.offsets)
        is_measurement = self.table.is_measurement

        def defects(is_spared: Mask) -> list[LeftOut]:
            spared = is_spared | keep_trivial
            return find_defects(self.table.weights, n_clusters, n_votes, is_measurement, spared)

        self._labels = dict(enumerate(own_labels)) if use_names else {}
        # A rater who labelled three rows alike has still voted, if the labels are shared.
        is_partial = (n_votes < n_rows) & use_names
        self._leave_out(defects(is_partial))
        is_named = np.zeros(len(self.names), np.bool_)
        if self.shared_names:
            is_named[self.columns[self.member_of[self.shared_names.of_cluster >= 0]]] = True
        if (left_out := defects(is_partial & is_named)) != self.left_out:
            self._leave_out(left_out)

    def _leave_out(self, left_out: list[LeftOut]) -> None:
        """Become the ensemble that the table would give without these columns."""
        table, self.left_out = self.table, left_out
        self.columns: Ints = np.delete(np.arange(len(self.names)), [one.column for one in left_out])
        if not len(self.columns):
            reasons = describe_left_out(left_out, self.names)
            raise InputError(
                f"no usable base partition ({'; '.join(reasons)}). "
                "Each column must be a clustering, with one row a sample"
            )
        for derived in (*_DERIVED, "reliability"):
            vars(self).pop(derived, None)
        weights = table.weights[self.columns]
        self.member_weights: Floats = weights / weights.max()
        self.cluster_sizes: Ints = table.cluster_sizes[np.isin(owners(table.offsets), self.columns)]
        self.sparse_votes, self.offsets = take_members(table.votes, table.offsets, self.columns)
        self.counts, self.row_of = table.counts, table.row_of
        if left_out:
            self.sparse_votes, _, row_of = collapse(self.sparse_votes)
            self.row_of = spread(row_of, table.row_of)
            self.counts = np.bincount(self.row_of + 1)[1:]
        self.n_distinct_rows = len(self.counts)
        self.shared_names: SharedNames | None = None
        if self._labels:
            self._labels = {column: self._labels[column] for column in self.columns.tolist()}
            self.shared_names = find_shared_names(
                self.sparse_votes, self.counts, self.cluster_sizes, list(self._labels.values())
            )

    def __len__(self) -> int:
        """The number of rows in `votes`, which is an individual's number of genes."""
        return len(self.counts)

    def __repr__(self) -> str:
        return (
            f"Ensemble({counted(self.n_samples, 'row')}, {self.n_distinct_rows:,} distinct, "
            f"{counted(self.n_members, 'base partition')})"
        )

    @property
    def n_samples(self) -> int:
        """The number of input rows."""
        return len(self.row_of)

    @property
    def n_members(self) -> int:
        """The number of base partitions that take part."""
        return len(self.offsets) - 1

    @property
    def n_base_clusters(self) -> int:
        return int(self.offsets[-1])

    @cached_property
    def member_of(self) -> Ints:
        """The member that each base cluster belongs to."""
        return owners(self.offsets)

    @property
    def n_clusters_of_members(self) -> Ints:
        return self.offsets[1:] - self.offsets[:-1]

    @cached_property
    def votes(self) -> Labels:
        check_full_table(len(self), self.n_members)
        return self.sparse_votes.to_table(self.member_of, self.n_members)

    @cached_property
    def rows_of_clusters(self) -> SparseVotes:
        """For each base cluster, its rows."""
        return self.sparse_votes.by_cluster(self.n_base_clusters)

    @cached_property
    def reliability(self) -> Reliability:
        """How far the ensemble trusts each member and each base cluster."""
        return estimate_reliability(
            self.sparse_votes,
            self.counts,
            self.offsets,
            self.cluster_sizes,
            self.member_weights,
            self.shared_names,
        )

    @cached_property
    def likeliest_names(self) -> Labels | None:
        """Each row's likeliest shared name, by Dawid and Skene's model; None without any."""
        model = self.reliability.name_model if self.shared_names else None
        return model.likeliest(self.sparse_votes) if model else None

    @property
    def density(self) -> float:
        """The share of the table's cells that hold a vote."""
        return float(self.cluster_sizes.sum() / self.counts.sum() / self.n_members)

    @property
    def notes(self) -> list[str]:
        """What a user should know about how the table was read."""
        notes = [f"Left out {phrase}." for phrase in describe_left_out(self.left_out, self.names)]
        return [*notes, *self.table.notes]

    def tally(self, genes: Labels, n_clusters: int) -> Ints:
        """Count the input rows in each (base cluster, cluster of `genes`); -1 counts nowhere."""
        self.check_genes(genes)
        return tally(self.sparse_votes, self.counts, genes, (self.n_base_clusters, n_clusters))

    def check_genes(self, genes: Labels) -> None:
        if len(genes) != len(self):
            raise InputError(
                f"{len(genes):,} genes do not fit an ensemble of {len(self):,} rows; "
                "give operators the ensemble that the individuals came from (toolbox.ensemble)"
            )

    def genes_of(self, labels: Labels, n_clusters: int) -> Labels:
        """Genes from one label an input row. Rows that share a gene give it their most frequent."""
        voted = self.row_of >= 0
        if labels[voted].min() < 0 or labels[voted].max() >= n_clusters:
            raise InputError(f"labels must be numbered from 0 to {n_clusters - 1}")
        cells = self.row_of[voted].astype(np.int64) * n_clusters + labels[voted]
        table = np.bincount(cells, minlength=len(self) * n_clusters).reshape(len(self), -1)
        genes: Labels = table.argmax(axis=1).astype(np.int32)
        return genes

    def member_labels(self, member: int) -> Labels:
        """One member's labels, from 0, for each row of `votes`."""
        return self.sparse_votes.labels_between(self.offsets[member], self.offsets[member + 1])

    @property
    def cluster_odds(self) -> Floats:
        """Each member's gate, shared equally among its base clusters."""
        return (self.reliability.gate / np.maximum(self.n_clusters_of_members, 1))[self.member_of]

    def draw_member(self, rng: np.random.Generator) -> int:
        """A random member; junk is seldom or never drawn."""
        odds = np.cumsum(self.reliability.gate * (self.n_clusters_of_members > 0))
        return int(np.searchsorted(odds, rng.random() * odds[-1], side="right"))

    def uncollapsed(self) -> "Ensemble":
        """The same ensemble with one row for each input row that has a vote, in input order."""
        voted = self.row_of >= 0
        return self if len(self) == np.count_nonzero(voted) else self._expanded(voted)

    def with_a_gene_for(self, is_linked: Mask) -> "Ensemble":
        """An uncollapsed copy in which these input rows count as distinct, even with no vote."""
        expanded = self._expanded((self.row_of >= 0) | is_linked)
        expanded.n_distinct_rows = min(len(expanded), self.n_distinct_rows + int(is_linked.sum()))
        return expanded

    def subset(self, rows: Ints, counts: Ints) -> "Ensemble":
        """Some rows under new counts. They inherit the whole ensemble's reliability."""
        votes = self.sparse_votes.of_rows(rows)
        sizes = count_votes(votes, self.n_base_clusters, counts)
        kept_before = np.concatenate([[0], np.cumsum(sizes > 0)])
        part = self._restricted_to(sizes > 0)
        part.cluster_sizes = sizes[sizes > 0]
        part.sparse_votes = votes.renumbered(kept_before, in_place=True)
        part.offsets = kept_before[self.offsets]
        part.counts = counts
        part.row_of = np.arange(len(rows), dtype=np.int32)
        part.n_distinct_rows = len(rows)
        part.rules = self.rules and self.rules.of_sample(rows, counts)
        return part

    def without_junk(self) -> "Ensemble":
        """The ensemble that the table would give without the members that have no weight."""
        return self._without_junk or self

    @cached_property
    def _without_junk(self) -> "Ensemble | None":
        junk = self.columns[self.reliability.gate == 0].tolist()
        if not junk:
            return None
        clean = copy(self)
        clean._leave_out(self.left_out + [LeftOut(column, BY_CHANCE) for column in junk])
        return clean.without_junk()

    def of_members(self, members: Ints, weights: Floats) -> "Ensemble":
        """The same rows under some members, with new weights. They keep their reliability."""
        part = self._restricted_to(np.isin(self.member_of, members))
        part.sparse_votes, part.offsets = take_members(self.sparse_votes, self.offsets, members)
        part.columns, part.member_weights = self.columns[members], weights
        factors = weights / self.member_weights[members]
        reliability = replace(part.reliability, gate=part.reliability.gate[members])
        part.reliability = reliability.reweighted(factors, part.member_of)
        return part

    def _expanded(self, has_gene: Mask) -> "Ensemble":
        expanded, rows = self._copy(), self.row_of[has_gene]
        expanded.sparse_votes = self.sparse_votes.of_rows(rows)
        expanded.counts = np.ones(len(rows), np.int64)
        expanded.row_of = np.where(has_gene, np.cumsum(has_gene) - 1, -1).astype(np.int32)
        expanded.reliability, expanded.rules = self.reliability, None
        return expanded

    def _copy(self) -> "Ensemble":
        twin = copy(self)
        for derived in _DERIVED:
            vars(twin).pop(derived, None)
        return twin

    def _restricted_to(self, clusters: Mask) -> "Ensemble":
        """A copy that knows only these base clusters. The caller renumbers its votes."""
        part = self._copy()
        part.cluster_sizes = self.cluster_sizes[clusters]
        part.reliability = self.reliability.restricted_to(clusters)
        part.shared_names = self.shared_names and self.shared_names.restricted_to(clusters)
        return part
