"""Centroids, and the scores that measure distances from them."""

from typing import Any

import numpy as np

from deapclust._base.arrays import Floats, Ints, Labels
from deapclust._base.compiling import inner_kernel, kernel

# The ratio of an empty cluster, or of two with the same centroid. Finite, so that means are too.
WORST_RATIO = 1e9


@inner_kernel
def _squared_distance(points: Floats, row: int, centroids: Floats, cluster: Any) -> float:
    total = 0.0
    for feature in range(points.shape[1]):
        gap = points[row, feature] - centroids[cluster, feature]
        total += gap * gap
    return total


@kernel
def means(
    points: Floats, weights: Floats, colony: Labels, n_clusters: int
) -> tuple[Floats, Floats]:
    """For each row of `colony`, which holds genes: the centroids, and the clusters' weights."""
    if colony.shape[1] != len(points):
        raise ValueError("the number of genes is not the number of rows")
    centroids = np.zeros((len(colony), n_clusters, points.shape[1]))
    masses = np.zeros((len(colony), n_clusters))
    for ant in range(len(colony)):
        genes, sums, mass = colony[ant], centroids[ant], masses[ant]
        for row in range(len(points)):
            gene, weight = np.uint32(genes[row]), weights[row]  # a negative one wraps to a huge one
            if gene >= n_clusters:
                raise ValueError("a gene is not a label in 0..n_clusters-1")
            mass[gene] += weight
            for feature in range(points.shape[1]):
                sums[gene, feature] += weight * points[row, feature]
        for cluster in range(n_clusters):
            if mass[cluster] > 0:
                for feature in range(points.shape[1]):
                    sums[cluster, feature] /= mass[cluster]
    return centroids, masses


@kernel
def sums_of_squares(points: Floats, weights: Floats, colony: Labels, centroids: Floats) -> Floats:
    """For each row of `colony`, the weighted squared distances to its own centroids."""
    totals = np.zeros(len(colony))
    for ant in range(len(colony)):
        total, own = 0.0, centroids[ant]
        for row in range(len(points)):
            total += weights[row] * _squared_distance(points, row, own, np.uint64(colony[ant, row]))
        totals[ant] = total
    return totals


@inner_kernel
def _growth(
    points: Floats, row: int, centroids: Floats, sizes: Floats, cluster: int, change: int
) -> float:
    """The exact change in a cluster's sum of squares when `row` joins (1) or leaves (-1)."""
    distance = _squared_distance(points, row, centroids, cluster)
    return float(change * distance * sizes[cluster] / max(sizes[cluster] + change, 1))


@inner_kernel
def _move(
    points: Floats, row: int, centroids: Floats, sizes: Floats, source: int, target: int
) -> None:
    for cluster, change in ((np.int64(source), -1), (np.int64(target), 1)):
        sizes[cluster] += change
        for feature in range(points.shape[1]):
            offset = points[row, feature] - centroids[cluster, feature]
            centroids[cluster, feature] += change * offset / max(sizes[cluster], 1)


@kernel
def sse_path(
    points: Floats, genes: Labels, centroids: Floats, sizes: Floats, rows: Ints, targets: Labels
) -> Floats:
    """The change in the sum of squares so far after each move."""
    changes, change = np.empty(len(rows)), 0.0
    for step, row in enumerate(rows):
        change += _growth(points, row, centroids, sizes, genes[row], -1)
        change += _growth(points, row, centroids, sizes, targets[step], 1)
        changes[step] = change
        _move(points, row, centroids, sizes, genes[row], targets[step])
    return changes


@kernel
def hartigan(
    points: Floats,
    genes: Labels,
    centroids: Floats,
    sizes: Floats,
    order: Ints,
    passes: int,
    min_size: int,
) -> tuple[int, int]:
    """Move each row to its best cluster, the centroids following. Returns moves and passes."""
    deltas = np.empty(len(sizes))
    noise = 1e-24 * max(centroids.max(), -centroids.min()) ** 2
    n_moved = n_passes = 0
    for _ in range(passes):
        n_passes += 1
        moved_before = n_moved
        for row in order:
            source = genes[row]
            if sizes[source] <= min_size:
                continue
            leaving = _growth(points, row, centroids, sizes, source, -1)
            for cluster in range(len(sizes)):
                deltas[cluster] = leaving + _growth(points, row, centroids, sizes, cluster, 1)
            deltas[source] = 0.0
            target = int(deltas.argmin())
            # The second term covers a centroid's rounding, where rows lie on it.
            if deltas[target] < 1e-10 * leaving - noise:
                _move(points, row, centroids, sizes, source, target)
                genes[row] = target
                n_moved += 1
        if n_moved == moved_before:
            break
    return n_moved, n_passes


@kernel
def _spreads(points: Floats, genes: Labels, centroids: Floats, sizes: Floats) -> Floats:
    """Each cluster's mean distance from its centroid."""
    spreads = np.zeros(len(sizes))
    for row in range(len(points)):
        spreads[genes[row]] += np.sqrt(_squared_distance(points, row, centroids, genes[row]))
    for cluster in range(len(sizes)):
        spreads[cluster] /= max(sizes[cluster], 1)
    return spreads


@kernel
def _worst_pairs(spreads: Floats, centroids: Floats, sizes: Floats) -> tuple[Floats, Ints]:
    """Each cluster's worst ratio, and the rival that gives it."""
    n_clusters = len(sizes)
    ratios, rivals = np.zeros(n_clusters), np.zeros(n_clusters, np.int64)
    for cluster in range(n_clusters):
        for other in range(cluster):
            gap = np.sqrt(_squared_distance(centroids, cluster, centroids, other))
            spread = spreads[cluster] + spreads[other]
            apart = sizes[cluster] > 0 and sizes[other] > 0 and gap * WORST_RATIO > spread
            ratio = spread / gap if apart else WORST_RATIO
            for one, rival in ((cluster, other), (other, cluster)):
                if ratio >= ratios[one] and sizes[rival] > 0:
                    ratios[one], rivals[one] = ratio, rival
    return ratios, rivals


@kernel
def davies_bouldin(points: Floats, genes: Labels, centroids: Floats, sizes: Floats) -> float:
    ratios, _ = _worst_pairs(_spreads(points, genes, centroids, sizes), centroids, sizes)
    return float(ratios.sum() / len(sizes))


@kernel
def davies_bouldin_path(
    points: Floats, genes: Labels, centroids: Floats, sizes: Floats, rows: Ints, targets: Labels
) -> Floats:
    """The index after each move. Centroids follow, but the other rows' distances are held still."""
    spreads = _spreads(points, genes, centroids, sizes)
    estimates = np.empty(len(rows))
    for step, row in enumerate(rows):
        for cluster, change in ((genes[row], -1), (targets[step], 1)):
            sizes[cluster] += change
            share = change / max(sizes[cluster], 1)
            distance = np.sqrt(_squared_distance(points, row, centroids, cluster))
            spreads[cluster] = max(spreads[cluster] + share * (distance - spreads[cluster]), 0.0)
            for feature in range(points.shape[1]):
                offset = points[row, feature] - centroids[cluster, feature]
                centroids[cluster, feature] += share * offset
        estimates[step] = _worst_pairs(spreads, centroids, sizes)[0].sum() / len(sizes)
    return estimates


@kernel
def davies_bouldin_promise(
    points: Floats, columns: Floats, genes: Labels, centroids: Floats, sizes: Floats
) -> Floats:
    """To first order, how much the index falls when a row joins a cluster: (clusters, rows)."""
    n_clusters, n_features = centroids.shape
    spreads = _spreads(points, genes, centroids, sizes)
    ratios, rivals = _worst_pairs(spreads, centroids, sizes)
    by_spread, by_centroid = np.zeros(n_clusters), np.zeros((n_clusters, n_features))
    for cluster in range(n_clusters):
        rival = rivals[cluster]
        gap = np.sqrt(_squared_distance(centroids, cluster, centroids, rival))
        if gap > 0:
            for one, other in ((cluster, rival), (rival, cluster)):
                by_spread[one] += 1 / gap
                for feature in range(n_features):
                    away = centroids[one, feature] - centroids[other, feature]
                    by_centroid[one, feature] -= ratios[cluster] * away / (gap * gap)
    for row in range(len(points)):  # a shifted centroid changes its own cluster's spread too
        gene = genes[row]
        distance = np.sqrt(_squared_distance(points, row, centroids, gene))
        if distance > 0:
            pull = by_spread[gene] / (sizes[gene] * distance)
            for feature in range(n_features):
                offset = points[row, feature] - centroids[gene, feature]
                by_centroid[gene, feature] -= pull * offset
    promise, squares = np.zeros((n_clusters, len(points))), np.empty(len(points))
    for cluster in range(n_clusters):  # the inner loops run along the rows, and are vectorised
        rises = promise[cluster]
        squares[:] = 0.0
        for feature in range(n_features):
            centre, pull = centroids[cluster, feature], by_centroid[cluster, feature]
            values = columns[feature]
            for row in range(len(points)):
                squares[row] += (values[row] - centre) ** 2
                rises[row] += pull * (values[row] - centre)
        slope, spread = by_spread[cluster], spreads[cluster]
        leaving, joining = -1 / max(sizes[cluster] - 1, 1), -1 / (sizes[cluster] + 1)
        for row in range(len(points)):
            rise = rises[row] + slope * (np.sqrt(squares[row]) - spread)
            rises[row] = rise * (leaving if genes[row] == cluster else joining)
    return promise
