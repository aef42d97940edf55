"""Constraints as a search for k clusters uses them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from deapclust._base.arrays import Floats, Ints, Labels, sum_by
from deapclust.constraints.colouring import Groups
from deapclust.constraints.constraints import Constraints


@dataclass(frozen=True, eq=False)
class Rules:
    """Everything here is in terms of one ensemble's genes."""

    constraints: Constraints
    counts: Ints  # the input rows that each gene stands for: 1, except in a sample
    guide: Labels | None  # the partition that the pairs point to; it need not meet them all
    fallback: Labels | None  # meets every constraint; a sample only steers a search, and has none

    @cached_property
    def groups(self) -> Groups:
        sizes = sum_by(self.constraints.group_of, self.counts).astype(np.int64)
        return Groups.of(self.constraints.rivals, sizes)

    @cached_property
    def _members(self) -> csr_array:
        """The (groups, genes) incidence matrix."""
        group_of = self.constraints.group_of
        return csr_array((np.ones(len(group_of)), (group_of, np.arange(len(group_of)))))

    def are_met(self, genes: Labels, n_clusters: int, min_size: int) -> bool:
        sizes = sum_by(genes, self.counts, n_clusters)
        return bool(sizes.min() >= min_size) and not self.constraints.are_broken(genes).any()

    def by_group(self, table: Floats) -> Floats:
        """The sums of a table of genes."""
        sums: Floats = self._members @ table
        return sums

    def clusters_of_groups(self, genes: Labels) -> Labels:
        """For genes that meet the must-links."""
        clusters: Labels = genes[self._members.indices[self._members.indptr[:-1]]]
        return clusters

    def genes_in(self, groups: Ints) -> Ints:
        """The genes of each of `groups` in turn."""
        return np.asarray(self._members[groups].indices, np.int64)

    def of_sample(self, rows: Ints, counts: Ints) -> "Rules":
        """Few pairs would lie inside a sample, so the guide stands for them all."""
        no_pairs = np.empty((0, 2), np.int64)
        min_size = max(1, int(self.constraints.min_size * counts.sum() / self.counts.sum()))
        constraints = Constraints(self.constraints.names[rows], no_pairs, no_pairs, min_size)
        guide = None if self.guide is None else self.guide[rows]
        return replace(self, constraints=constraints, counts=counts, guide=guide, fallback=None)
