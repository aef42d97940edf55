"""Choosing, among the values of k that the constraints allow, one that suits them."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import chain

import numpy as np

from deapclust._base.arrays import Labels
from deapclust._base.errors import listing
from deapclust.constraints.constraints import Constraints
from deapclust.constraints.feasibility import can_be_met, meet_constraints
from deapclust.search.tasks import ClusterTask, CombineTask
from deapclust.selection.ladder import Ladder
from deapclust.selection.scans import MOST_KS, KScan
from deapclust.selection.settings import SETTINGS

# The shares of the pairs that a partition may leave unexplained.
UNEXPLAINED = np.linspace(0.01, 1, 34)


def within_constraints(
    scan: KScan,
    task: ClusterTask | CombineTask,
    wanted: list[int] | None,
    ladder: Ladder | None,
    rng: np.random.Generator,
) -> KScan:
    """The scan without the values of k that the constraints rule out, and with their choice."""
    constraints, scanned = task.constraints, list(ladder.ks if ladder else ())
    assert constraints is not None

    def allowed(ks: Iterable[int]) -> Iterable[int]:
        return (k for k in ks if can_be_met(constraints, k, rng))

    @cache
    def free_labels(k: int) -> Labels:
        """The consensus without the constraints."""
        if k == 1 or ladder is None:
            return np.zeros(task.n_rows, np.int32)
        return ladder.evidence.extend(ladder.labels(k))

    rungs = ladder.ranking() if ladder else []
    by_fit = list(allowed([*rungs, *(k for k in scanned if k not in rungs)]))
    preferred = _count_large_clusters(scan, constraints.min_size, free_labels)
    first = [preferred] if wanted is None or preferred in wanted else []
    beyond = wanted or [1, *range(max(scanned, default=1) + 1, MOST_KS)]
    k = int(next(chain(allowed(first), by_fit, allowed(beyond)), scan.k))
    if k not in by_fit:
        meet_constraints(constraints, k, None, rng)  # names the conflict, if there is one
    if by_fit and constraints.has_pairs and (k == 1 or k in scanned):
        k = _likeliest(k, by_fit, constraints, free_labels)

    reason, ruled_out = scan.reason, [other for other in scanned if other not in by_fit]
    if k != scan.k:
        reason = f"Chose k = {k} to suit the constraints; without them it would be {scan.k}."
    elif ruled_out:
        reason += f" The constraints leave out k = {listing(ruled_out, 3)}."
    others = tuple(other for other in scan.other_ks if other in by_fit and other != k)
    best_k = k if k > 1 else scan.best_k
    table = scan.table[scan.table.index.isin(by_fit)]
    return KScan(k, best_k, others, reason, table, tuple(sorted(by_fit if wanted else table.index)))


def _count_large_clusters(scan: KScan, min_size: int, labels_at: Callable[[int], Labels]) -> int:
    """Clusters under the least size need no place of their own.

    If only one is left, the best split was that of a few outliers, and a finer level may hold more.
    """
    if min_size == 1:
        return scan.k
    levels = (np.bincount(labels_at(k) + 1)[1:] for k in (scan.k, *scan.other_ks))
    counts = (int((sizes >= min_size).sum()) for sizes in levels)
    return next((count for count in counts if count > 1), 1)


def _likeliest(
    k: int, by_fit: Sequence[int], constraints: Constraints, labels_at: Callable[[int], Labels]
) -> int:
    """`k`, unless the consensus at another both breaks fewer pairs and explains them better."""
    most_broken = constraints.are_broken(labels_at(k)).sum() - SETTINGS.least_mended
    if most_broken < 0:
        return k

    def evidence(other: int) -> float:
        labels = labels_at(other)
        is_rival = other == k or constraints.are_broken(labels).sum() <= most_broken
        return _pair_evidence(constraints, labels) if is_rival else -np.inf

    best, ks = max([k, *by_fit[: SETTINGS.fits_judged]], key=evidence), sorted({k, *by_fit})
    for _ in range(SETTINGS.most_pair_steps):
        place = ks.index(best)
        best = max([best, *ks[max(place - 1, 0) : place + 2]], key=evidence)
    return int(best)


def _pair_evidence(constraints: Constraints, labels: Labels) -> float:
    """The log-likelihood of the pairs if most were drawn to agree with `labels`, against chance.

    A pair that holds counts for more, the fewer of all pairs would. So neither one cluster nor
    very many win by meeting every pair of one kind.
    """
    together = float(((np.bincount(labels + 1) / len(labels)) ** 2).sum())
    counts = [len(constraints.must_link), len(constraints.cannot_link)]
    by_chance = np.repeat([together, 1 - together], counts)[~constraints.are_broken(labels)]
    n_broken = sum(counts) - len(by_chance)
    return max(
        float(np.log((1 - share) / by_chance + share).sum() + n_broken * np.log(share))
        for share in UNEXPLAINED
    )
