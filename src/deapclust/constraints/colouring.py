"""Giving each group of rows a cluster, with rivals apart and no cluster too small.

That is graph colouring. `worth[group, cluster]` says where each group would rather be.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from deapclust._base.arrays import Floats, Ints, Labels, Mask
from deapclust._base.compiling import kernel

# The noise in choosing a cluster for a group in conflict, in conflicts.
TEMPERATURE = 0.2


class Groups(NamedTuple):
    """The rivals of group g are ``rivals[starts[g] : starts[g + 1]]``."""

    sizes: Ints
    starts: Ints
    rivals: Ints

    @classmethod
    def of(cls, graph: csr_array, sizes: Ints) -> "Groups":
        return cls(sizes, graph.indptr.astype(np.int64), graph.indices.astype(np.int64))


def colour(
    groups: Groups, worth: Floats, min_size: int, effort: int, rng: np.random.Generator
) -> Labels | None:
    """A cluster for each group, or None if `effort` steps for each cannot-link found no way."""
    clusters = _greedy(groups, worth)
    if not _mend_conflicts(groups, clusters, worth.shape[1], effort * len(groups.rivals), rng):
        return None
    sizes = np.bincount(clusters, groups.sizes, worth.shape[1]).astype(np.int64)
    for short in np.flatnonzero(sizes < min_size).tolist():
        losses = (worth[np.arange(len(worth)), clusters] - worth[:, short]) / groups.sizes
        _fill(groups, clusters, sizes, short, np.argsort(losses, kind="stable"), min_size)
    return clusters if sizes.min() >= min_size else None


def swap_chains(
    groups: Groups, clusters: Labels, worth: Floats, min_size: int
) -> tuple[Ints, Mask]:
    """Move groups in place where they are worth more, each at most once, breaking no constraint.

    A group's rivals in its new cluster take its old one, and so on: a Kempe chain. Returns the
    groups that moved, in order, and whether each is the last of its chain.
    """
    gains = worth.max(axis=1) - worth[np.arange(len(worth)), clusters]
    order = np.argsort(-gains, kind="stable")[: np.count_nonzero(gains > 0)]
    sizes = np.bincount(clusters, groups.sizes, worth.shape[1]).astype(np.int64)
    return _swap_chains(groups, clusters, sizes, worth, order, min_size)


@kernel
def _count_rivals(groups: Groups, clusters: Labels, group: int, counts: Ints) -> None:
    counts[:] = 0
    for rival in groups.rivals[groups.starts[group] : groups.starts[group + 1]]:
        if clusters[rival] >= 0:
            counts[clusters[rival]] += 1


@kernel
def _greedy(groups: Groups, worth: Floats) -> Labels:
    """Each takes the best cluster with the fewest rivals. Breadth first, it is exact for two."""
    n_groups, n_clusters = worth.shape
    clusters, counts = np.full(n_groups, -1, np.int32), np.zeros(n_clusters, np.int64)
    queue, is_queued = np.empty(n_groups, np.int64), np.zeros(n_groups, np.bool_)
    n_queued = root = 0
    for place in range(n_groups):
        if place == n_queued:
            while is_queued[root]:
                root += 1
            queue[n_queued], is_queued[root] = root, True
            n_queued += 1
        group, best = queue[place], 0
        _count_rivals(groups, clusters, group, counts)
        for cluster in range(n_clusters):
            is_better = worth[group, cluster] > worth[group, best]
            if counts[cluster] < counts[best] or (counts[cluster] == counts[best] and is_better):
                best = cluster
        clusters[group] = best
        for rival in groups.rivals[groups.starts[group] : groups.starts[group + 1]]:
            if not is_queued[rival]:
                queue[n_queued], is_queued[rival] = rival, True
                n_queued += 1
    return clusters


@kernel
def _mend_conflicts(
    groups: Groups, clusters: Labels, n_clusters: int, n_steps: int, rng: np.random.Generator
) -> bool:
    """Redraw the clusters of random groups that share one with a rival, until none does."""
    suspects, n_suspects = np.arange(len(clusters)), len(clusters)
    is_suspect, counts = np.ones(len(clusters), np.bool_), np.zeros(n_clusters, np.int64)
    while n_suspects and n_steps >= 0:
        place = int(rng.random() * n_suspects)
        group = suspects[place]
        _count_rivals(groups, clusters, group, counts)
        if not counts[clusters[group]]:
            n_suspects -= 1
            suspects[place], is_suspect[group] = suspects[n_suspects], False
            continue
        n_steps -= 1
        least = np.inf
        for cluster in range(n_clusters):
            cost = counts[cluster] + TEMPERATURE * np.log(-np.log(rng.random()))
            if cost < least:
                clusters[group], least = cluster, cost
        for rival in groups.rivals[groups.starts[group] : groups.starts[group + 1]]:
            if clusters[rival] == clusters[group] and not is_suspect[rival]:
                suspects[n_suspects], is_suspect[rival] = rival, True
                n_suspects += 1
    return n_suspects == 0


@kernel
def _fill(
    groups: Groups, clusters: Labels, sizes: Ints, short: int, order: Ints, min_size: int
) -> None:
    """Bring into the `short` cluster the first groups that may come."""
    counts = np.zeros(len(sizes), np.int64)
    for group in order:
        if sizes[short] >= min_size:
            return
        _count_rivals(groups, clusters, group, counts)
        if not counts[short] and sizes[clusters[group]] - groups.sizes[group] >= min_size:
            sizes[clusters[group]] -= groups.sizes[group]
            sizes[short] += groups.sizes[group]
            clusters[group] = short


@kernel
def _follow_chain(groups: Groups, clusters: Labels, target: int, chain: Ints, is_in: Mask) -> int:
    """Gather all that must change places if chain[0] goes to `target`. Returns how many."""
    both, length, place = clusters[chain[0]] + target, 1, 0
    is_in[chain[0]] = True
    while place < length:
        group = chain[place]
        for rival in groups.rivals[groups.starts[group] : groups.starts[group + 1]]:
            if clusters[rival] == both - clusters[group] and not is_in[rival]:
                chain[length], is_in[rival] = rival, True
                length += 1
        place += 1
    for group in chain[:length]:
        is_in[group] = False
    return length


@kernel
def _swap_chains(
    groups: Groups, clusters: Labels, sizes: Ints, worth: Floats, order: Ints, min_size: int
) -> tuple[Ints, Mask]:
    n_groups = len(clusters)
    path, is_end, n_moved = np.empty(n_groups, np.int64), np.zeros(n_groups, np.bool_), 0
    chain, is_in = np.empty(n_groups, np.int64), np.zeros(n_groups, np.bool_)
    has_moved, was_tried = np.zeros(n_groups, np.bool_), np.zeros(worth.shape, np.bool_)
    for first in order:
        source, best, best_gain = clusters[first], -1, 0.0
        for target in range(len(sizes)):
            is_wanted = worth[first, target] > worth[first, source]
            if not is_wanted or has_moved[first] or was_tried[first, target]:
                continue
            chain[0], gain, flow = first, 0.0, 0
            for group in chain[: _follow_chain(groups, clusters, target, chain, is_in)]:
                own, other = clusters[group], source + target - clusters[group]
                was_tried[group, other] = True  # from any of its groups, it is the same chain
                gain += -np.inf if has_moved[group] else worth[group, other] - worth[group, own]
                flow += groups.sizes[group] if own == source else -groups.sizes[group]
            shrunk = sizes[source] - flow if flow > 0 else sizes[target] + flow
            if gain > best_gain and (flow == 0 or shrunk >= min_size):
                best, best_gain = target, gain
        if best < 0:
            continue
        chain[0] = first
        for group in chain[: _follow_chain(groups, clusters, best, chain, is_in)]:
            sizes[clusters[group]] -= groups.sizes[group]
            clusters[group] = source + best - clusters[group]
            sizes[clusters[group]] += groups.sizes[group]
            path[n_moved], has_moved[group] = group, True
            n_moved += 1
        is_end[n_moved - 1] = True
    return path[:n_moved], is_end[:n_moved]
