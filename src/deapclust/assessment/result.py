"""A consensus as plain data, with what a user is first told about it."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from deap.tools import Logbook

from deapclust._base.arrays import Data, Floats, Ints, Labels
from deapclust.assessment.notes import NO_STRUCTURE, consensus_notes, transposing_notes
from deapclust.ensembles.ensemble import Ensemble
from deapclust.partitions.alignment import number_by_size
from deapclust.partitions.comparing import adjusted_rand, agreement
from deapclust.search.analysis import Found
from deapclust.selection.scans import KScan
from deapclust.selection.structure import Structure
from deapclust.tables.encoding import encode_classes


@dataclass(frozen=True, eq=False)
class FrontPoint:
    """One partition of a Pareto front, and its two scores."""

    labels: Labels = field(repr=False)
    scores: tuple[float, ...]


@dataclass(frozen=True, eq=False)
class Consensus:
    """`ConsensusResult` describes the fields that users read."""

    labels: Labels
    score: float
    notes: tuple[str, ...]
    truth_ari: float | None
    k_scan: KScan | None
    n_clusters: int
    objective: str
    maximised: bool = field(repr=False)
    supervised: bool = field(repr=False)
    member_agreement: Floats = field(repr=False)
    member_weights: Floats = field(repr=False)
    logbook: Logbook = field(repr=False)
    work: int = field(repr=False)
    front: tuple[FrontPoint, ...] = field(repr=False)
    # The name of each of the front's objectives, and the factor that makes higher better.
    aims: tuple[tuple[str, float], ...] = field(repr=False)
    ensemble: Ensemble = field(repr=False)
    genes: Labels = field(repr=False)
    cluster_weights: Floats = field(repr=False)
    index: pd.Index | None = field(repr=False)
    structure: Structure | None = field(repr=False)
    clustered_on: frozenset[str] = field(repr=False)
    tables: pd.DataFrame | None = field(default=None, repr=False, kw_only=True)

    @property
    def member_names(self) -> tuple[Hashable, ...]:
        return self.ensemble.names

    @property
    def sizes(self) -> Ints:
        """The number of rows in each cluster."""
        return np.bincount(self.labels + 1)[1:]

    @property
    def is_clear(self) -> bool:
        """Whether the features, or else the base partitions, can be told from noise."""
        if self.structure is None:
            return not self.ensemble.reliability.only_chance
        return self.structure.is_clear

    def describe(self, annotations: Data) -> pd.DataFrame:
        """Test the clusters against columns that they were not made from.

        Parameters
        ----------
        annotations : DataFrame or Series
            If the data had an index, they are matched by it, and may lack rows or have more.
            Otherwise they are matched by place.

        Returns
        -------
        DataFrame
            A row an annotation: its `kind`, `test`, `effect` from 0 to 1, `p` and `p_adjusted`,
            the `rows` tested, and whether it `explains` the clusters, as a batch would.
        """
        from deapclust.assessment.annotations import check_annotations  # slow to import

        labels = self.labels if self.index is None else pd.Series(self.labels, self.index)
        return check_annotations(labels, annotations, self.clustered_on)

    def members(self) -> pd.DataFrame:
        """A row a base partition: its agreement with the consensus, and its weight."""
        names = pd.Index(self.member_names, name="base partition", tupleize_cols=False)
        return pd.DataFrame(
            {"agreement": self.member_agreement, "weight": self.member_weights}, names
        )


def assess(
    found: Found,
    scan: KScan | None,
    structure: Structure | None,
    truth: Data,
    notes: Sequence[str],
    index: pd.Index | None,
    column_names: Sequence[Hashable],
) -> Consensus:
    """`notes` come from the steps before the search. Only features have a `structure`."""
    search, objective = found.search, found.search.objective
    ensemble, k, genes = objective.ensemble, objective.n_clusters, search.best.genes
    shares = objective.member_shares
    agreements = agreement(ensemble.sparse_votes, ensemble.counts, ensemble.offsets, genes)
    member_agreement, member_weights = np.zeros((2, len(ensemble.names)))
    member_agreement[ensemble.columns] = agreements
    member_weights[ensemble.columns] = shares
    if left_out := sorted(left.column for left in ensemble.left_out):
        member_agreement[left_out] = ensemble.table.agreement(np.array(left_out), search.labels)

    if structure is None:
        notes = [*notes, *transposing_notes(ensemble, member_agreement)]
    elif k > 1 and not structure.is_clear:
        notes = [NO_STRUCTURE, *notes]
    reason = [scan.reason] if scan else []
    front = (FrontPoint(number_by_size(one.labels, k), one.fitness.values) for one in search.front)
    return Consensus(
        labels=found.labels,
        score=search.score,
        notes=(*reason, *consensus_notes(found, shares, agreements), *notes),
        truth_ari=truth_ari(truth, found.labels),
        k_scan=scan,
        n_clusters=k,
        objective=objective.name,
        maximised=objective.maximise,
        supervised=objective.supervised,
        member_agreement=member_agreement,
        member_weights=member_weights,
        logbook=search.logbook,
        work=search.work,
        front=tuple(front),
        aims=tuple((part.name, part.sign) for part in getattr(objective, "parts", ())),
        ensemble=ensemble,
        genes=genes,
        cluster_weights=objective.cluster_weights,
        index=index,
        structure=structure,
        clustered_on=frozenset(name for name in column_names if isinstance(name, str)),
    )


def truth_ari(truth: Data, labels: Labels) -> float | None:
    return None if truth is None else adjusted_rand(encode_classes(truth, len(labels)), labels)
