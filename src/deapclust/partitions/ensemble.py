"""The ensemble: many base partitions of the same rows."""

from collections.abc import Collection, Hashable
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from deapclust._base.arrays import Floats, Ints, Labels, Mask
from deapclust._base.errors import InputError, counted
from deapclust.partitions.code_table import encode_table
from deapclust.partitions.collapsing import collapse
from deapclust.partitions.encoding import LABEL_TABLE, MISSING_MARKS, NO_VOTE, as_table
from deapclust.partitions.individual import spread
from deapclust.partitions.latent_classes import fit_latent_classes
from deapclust.partitions.members import (
    BY_CHANCE,
    LeftOut,
    checked_weights,
    describe_left_out,
    find_measurements,
    leave_out,
)
from deapclust.partitions.reliability import Reliability, estimate_reliability
from deapclust.partitions.row_order import index_of
from deapclust.partitions.rules import Rules
from deapclust.partitions.shared_names import SharedNames, find_shared_names
from deapclust.partitions.voting import owners, take_members, tally


class Ensemble:
    """A table of labels, one row a sample and one column a base partition, ready to search.

    Rows with identical labels are held once, with a count. A base partition that takes part is
    called a member.

    Parameters
    ----------
    labels : array, DataFrame or nested lists
        Labels may be words or whole numbers. An empty cell, NaN, None or "NA" casts no vote.
    member_weights : sequence, dict or Series, optional
        A weight of 0 or more for each column. A dict or Series is keyed by column name, and an
        absent column weighs 1.
    noise : label, list of labels or None, default=-1
        What also casts no vote. -1 is an ordinary label in a column that holds exactly -1 and 1.
    keep_trivial : bool, default=False
        Whether to keep columns with one cluster, or with a different label for every row.
    use_names : bool, default=True
        Whether to make use of it if the columns plainly mean the same by the same label.
    missing : collection of str, optional
        The words that mean "missing", in place of "NA", "NaN", "?" and their like.

    Attributes
    ----------
    votes : ndarray of shape (n_rows, n_members)
        The base cluster of each distinct row in each member, or -1. Base clusters are numbered
        through all members: m owns ``offsets[m]`` to ``offsets[m + 1] - 1``.
    counts : ndarray of shape (n_rows,)
        How many input rows each row stands for.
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
        labels: Any,
        member_weights: Any = None,
        noise: Any = -1,
        *,
        keep_trivial: bool = False,
        use_names: bool = True,
        missing: Collection[str] = MISSING_MARKS,
    ) -> None:
        table = as_table(labels, LABEL_TABLE)
        self.names: tuple[Hashable, ...] = tuple(table.columns)
        self.index = index_of(labels)
        weights = checked_weights(member_weights, self.names)
        encoded = encode_table(table, noise, missing)
        codes, own_labels, n_votes = encoded.codes, encoded.labels, encoded.n_votes
        self._reading_notes = encoded.notes
        n_clusters = np.array([len(own) for own in own_labels])
        is_measurement = find_measurements(self.names, own_labels, len(table), member_weights)
        usable = (weights > 0) & ~is_measurement
        shared = find_shared_names(codes, own_labels, n_votes, usable) if use_names else None
        self.left_out = leave_out(
            codes, weights, n_clusters, n_votes, shared, is_measurement, keep_trivial
        )
        takes_part = np.ones(len(self.names), np.bool_)
        takes_part[[left.column for left in self.left_out]] = False
        self.columns: Ints = np.flatnonzero(takes_part)
        if not len(self.columns):
            reasons = describe_left_out(self.left_out, self.names)
            raise InputError(
                f"no usable base partition ({'; '.join(reasons)}). "
                "Each column must be a clustering, with one row a sample"
            )
        if self.left_out:
            codes = codes.take(self.columns, axis=1)
        self.member_weights: Floats = weights[self.columns] / weights[self.columns].max()
        self.offsets: Ints = np.cumsum([0, *n_clusters[self.columns]])
        self.votes, self.counts, self.row_of = collapse(codes, self.offsets)
        self.n_distinct_rows = len(self.votes)
        self.shared_names: SharedNames | None = shared and shared.restricted_to(
            np.repeat(takes_part, n_clusters)
        )

    def __len__(self) -> int:
        """The number of rows in `votes`, which is an individual's number of genes."""
        return len(self.votes)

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
    def cluster_sizes(self) -> Ints:
        """The number of input rows in each base cluster."""
        return self.tally(np.zeros(len(self), np.int32), 1).ravel()

    @cached_property
    def reliability(self) -> Reliability:
        """How far the ensemble trusts each member and each base cluster."""
        reliability = estimate_reliability(
            self.votes, self.counts, self.offsets, self.cluster_sizes, self.member_weights
        )
        # Shared names are themselves agreement beyond chance.
        return replace(reliability, only_chance=False) if self.shared_names else reliability

    @cached_property
    def likeliest_names(self) -> Labels | None:
        """Each row's likeliest shared name, by Dawid and Skene's model; None without any."""
        if self.shared_names is None:
            return None
        name_of, gate = self.shared_names.of_cluster, self.reliability.gate
        is_named = name_of[:, None] == np.arange(len(self.shared_names.names))
        plurality = is_named * gate[self.member_of, None]
        weights = gate / gate[gate > 0].mean()
        return fit_latent_classes(
            self.votes, self.counts, self.member_of, weights, plurality, name_of
        ).labels

    @property
    def density(self) -> float:
        """The share of the table's cells that hold a vote."""
        return float(self.cluster_sizes.sum() / self.counts.sum() / self.n_members)

    @property
    def notes(self) -> list[str]:
        """What a user should know about how the table was read."""
        notes = [f"Left out {phrase}." for phrase in describe_left_out(self.left_out, self.names)]
        return [*notes, *self._reading_notes]

    def tally(self, genes: Labels, n_clusters: int) -> Ints:
        """Count the input rows in each (base cluster, cluster of `genes`); -1 counts nowhere."""
        self.check_genes(genes)
        return tally(self.votes, self.counts, genes, (self.n_base_clusters, n_clusters))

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
        labels: Labels = np.maximum(self.votes[:, member] - int(self.offsets[member]), NO_VOTE)
        return labels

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
        votes = self.votes[rows]
        present = np.zeros(self.n_base_clusters + 1, np.bool_)
        present[votes + 1] = True
        present = present[1:]
        kept_before = np.concatenate([[0], np.cumsum(present)])
        part = self._restricted_to(present)
        del part.cluster_sizes
        part.votes = np.where(votes < 0, NO_VOTE, kept_before[votes]).astype(np.int32)
        part.offsets = kept_before[self.offsets]
        part.counts = counts
        part.row_of = np.arange(len(rows), dtype=np.int32)
        part.n_distinct_rows = len(rows)
        part.rules = self.rules and self.rules.of_sample(rows, counts)
        return part

    def without_junk(self) -> "Ensemble":
        """The ensemble that the table would give without the members that have no weight.

        Their labels would otherwise keep alike rows from collapsing. They stay if some row
        has no other vote.
        """
        is_junk = self.reliability.gate == 0
        if not is_junk.any():
            return self
        kept = np.flatnonzero(~is_junk)
        clean = self.of_members(kept, self.member_weights[kept])
        clean.left_out = self.left_out + [
            LeftOut(
                int(self.columns[junk]), BY_CHANCE, spread(self.member_labels(junk), self.row_of)
            )
            for junk in np.flatnonzero(is_junk).tolist()
        ]
        clean.votes, _, row_of = collapse(clean.votes, np.zeros_like(clean.offsets))
        clean.row_of = spread(row_of, self.row_of)
        clean.counts, clean.n_distinct_rows = np.bincount(clean.row_of + 1)[1:], len(clean.votes)
        return clean if row_of.min() >= 0 else self

    def of_members(self, members: Ints, weights: Floats) -> "Ensemble":
        """The same rows under some members, with new weights. They keep their reliability."""
        part = self._restricted_to(np.isin(self.member_of, members))
        part.votes, part.offsets = take_members(self.votes, self.offsets, members)
        part.columns, part.member_weights = self.columns[members], weights
        factors = weights / self.member_weights[members]
        reliability = replace(part.reliability, gate=part.reliability.gate[members])
        part.reliability = reliability.reweighted(factors, part.member_of)
        return part

    def _expanded(self, has_gene: Mask) -> "Ensemble":
        expanded, rows = self._copy(), self.row_of[has_gene]
        expanded.votes = self.votes[rows]
        expanded.votes[rows < 0] = NO_VOTE
        expanded.counts = np.ones(len(rows), np.int64)
        expanded.row_of = np.where(has_gene, np.cumsum(has_gene) - 1, -1).astype(np.int32)
        expanded.reliability, expanded.rules = self.reliability, None
        return expanded

    def _copy(self) -> "Ensemble":
        twin = copy(self)
        for derived in ("likeliest_names", "member_of"):
            vars(twin).pop(derived, None)
        return twin

    def _restricted_to(self, clusters: Mask) -> "Ensemble":
        """A copy that knows only these base clusters. The caller renumbers its votes."""
        part = self._copy()
        part.cluster_sizes = self.cluster_sizes[clusters]
        part.reliability = self.reliability.restricted_to(clusters)
        part.shared_names = self.shared_names and self.shared_names.restricted_to(clusters)
        return part
