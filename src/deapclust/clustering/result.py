"""What a consensus search returns."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from deap.tools import Logbook

from deapclust.arrays import Floats, Ints, Labels
from deapclust.errors import counted, listing
from deapclust.objectives import Objective
from deapclust.partitions import Ensemble, Individual
from deapclust.partitions.alignment import number_by_size
from deapclust.partitions.comparing import adjusted_rand, agreement
from deapclust.partitions.encoding import encode_classes
from deapclust.partitions.individual import spread
from deapclust.partitions.support import confidence
from deapclust.partitions.unanimity import unanimous_groups


@dataclass(frozen=True, eq=False)
class FrontPoint:
    """One partition of a Pareto front, and its two scores."""

    labels: Labels = field(repr=False)
    scores: tuple[float, ...]


@dataclass(frozen=True, eq=False)
class ConsensusResult:
    """A consensus, and how far to trust it.

    Attributes:
        labels: each row's cluster, 0..k-1 by falling size; -1 for a row with no vote.
        score: the objective, exact, over all rows.
        objective: the objective's name.
        maximised: whether higher scores are better.
        supervised: whether the search saw the true classes.
        confidence: for each row, the weighted share of its base clusters' rows that joined it.
        member_names: the name of each input column.
        member_agreement: each input column's ARI with the consensus, on the rows that it saw.
        member_weights: each input column's share of the say; 0 if it had none.
        truth_ari: the ARI with the true classes, if they were given.
        notes: sentences on anything that was left out, discounted or merged.
        logbook: the search's progress. For a large table, its scores are those of the sample.
        work: what the search cost, in evaluations. A local search's pass counts as k of them.
        front: under two objectives, the Pareto front, from the best on the first objective down.
    """

    labels: Labels
    score: float
    objective: str
    maximised: bool = field(repr=False)
    supervised: bool
    confidence: Floats = field(repr=False)
    member_names: tuple[Hashable, ...] = field(repr=False)
    member_agreement: Floats = field(repr=False)
    member_weights: Floats = field(repr=False)
    truth_ari: float | None
    notes: tuple[str, ...]
    logbook: Logbook = field(repr=False)
    work: int = field(repr=False)
    front: tuple[FrontPoint, ...] = field(repr=False)

    @property
    def sizes(self) -> Ints:
        """The number of rows in each cluster."""
        return np.bincount(self.labels + 1)[1:]

    def scored_against(self, truth: Any) -> "ConsensusResult":
        """The same result with `truth_ari` filled in, unless `truth` is None."""
        if truth is None:
            return self
        classes = encode_classes(truth, len(self.labels))
        return replace(self, truth_ari=adjusted_rand(classes, self.labels))


def describe(
    genes: Labels, objective: Objective, logbook: Logbook, front: Sequence[Individual] = ()
) -> ConsensusResult:
    """Work out everything that a user is told about the winning genes."""
    ensemble, k, weights = objective.ensemble, objective.n_clusters, objective.cluster_weights
    score = objective.score(genes)
    genes = number_by_size(genes, k, ensemble.counts)
    labels = spread(genes, ensemble.row_of)

    member_agreement, member_weights = np.zeros((2, len(ensemble.names)))
    member_agreement[ensemble.columns] = agreement(ensemble.votes, ensemble.counts, genes)
    for left in ensemble.left_out:
        member_agreement[left.column] = adjusted_rand(left.labels, labels)
    member_weights[ensemble.columns] = say = objective.member_shares

    return ConsensusResult(
        labels=labels,
        score=score,
        objective=objective.name,
        maximised=objective.maximise,
        supervised=objective.supervised,
        confidence=np.append(confidence(ensemble, genes, k, weights), 0)[ensemble.row_of],
        member_names=ensemble.names,
        member_agreement=member_agreement,
        member_weights=member_weights,
        truth_ari=None,
        notes=(
            *ensemble.notes,
            *_chance_notes(ensemble, say),
            *_merger_notes(ensemble, genes, say),
        ),
        logbook=logbook,
        work=objective.work,
        front=tuple(FrontPoint(number_by_size(one.labels, k), one.fitness.values) for one in front),
    )


def _chance_notes(ensemble: Ensemble, say: Floats) -> list[str]:
    names = [ensemble.names[column] for column in ensemble.columns[say == 0]]
    if not names:
        return []
    who = "Column {} agrees" if len(names) == 1 else "Columns {} agree"
    return [f"{who.format(listing(names))} with the rest only by chance, and got no weight."]


def _merger_notes(ensemble: Ensemble, genes: Labels, say: Floats) -> list[str]:
    groups = unanimous_groups(ensemble, say > 0)
    grouped = groups >= 0
    n_clusters = int(genes.max()) + 1
    places, place_of = np.unique(
        groups[grouped].astype(np.int64) * n_clusters + genes[grouped], return_inverse=True
    )
    sizes = np.bincount(place_of, ensemble.counts[grouped]).astype(np.int64)
    group_sizes = np.bincount(groups[grouped], ensemble.counts[grouped])[places // n_clusters]
    hosts = places % n_clusters
    merged = np.flatnonzero(
        (2 * sizes > group_sizes) & (2 * sizes <= np.bincount(genes, ensemble.counts)[hosts])
    )
    if not len(merged) or n_clusters == 1:
        return []
    largest = merged[sizes[merged].argmax()]
    more = f", and so for {counted(len(merged) - 1, 'more such group')}" if len(merged) > 1 else ""
    return [
        f"A group of {counted(sizes[largest], 'row')} that every base partition keeps apart was "
        f"merged into cluster {hosts[largest]}{more}. A larger k would make room."
    ]
