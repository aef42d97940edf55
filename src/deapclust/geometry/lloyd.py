"""Lloyd's algorithm and Hartigan's moves, skipping the rows that distance bounds settle."""

from typing import NamedTuple

import numpy as np

from deapclust._base.arrays import Floats, Ints, Labels
from deapclust._base.compiling import inner_kernel, kernel, kernel_part
from deapclust.geometry.centroids import squares_to_each

BLOCK = 128  # rows that are assigned at once


class Clusters(NamedTuple):
    labels: Labels
    centres: Floats  # (features, clusters), so that loops over clusters are vectorised
    sums: Floats  # (clusters, features)
    masses: Floats
    sizes: Ints


class Bounds(NamedTuple):
    """Hamerly's bounds. A lower one decays only with the centres near enough to matter."""

    upper: Floats  # on each row's distance to its own centre
    lower: Floats  # on its distance to any other
    reach: Floats  # for each cluster, the largest upper + lower among its rows
    shift: Floats  # how far each centre has moved since the bounds were updated
    decay: Floats
    gaps: Floats  # between centres
    clearance: Floats  # from each centre to the nearest other


@inner_kernel
def _two_nearest(squares: Floats) -> tuple[int, float, float]:
    nearest, first, second = 0, np.inf, np.inf
    for cluster in range(len(squares)):
        if squares[cluster] < second:
            if squares[cluster] < first:
                nearest, first, second = cluster, squares[cluster], first
            else:
                second = squares[cluster]
    return nearest, first, second


@inner_kernel
def _assign_block(
    points: Floats,
    centroids: Floats,
    labels: Labels,
    first: Floats,
    second: Floats,
    columns: Floats,
    squares: Floats,
) -> None:
    """The inner loops run along the rows, and are vectorised however few the clusters."""
    for row in range(len(points)):
        labels[row], first[row], second[row], squares[row] = 0, np.inf, np.inf, 0.0
        for feature in range(len(columns)):
            columns[feature, row] = points[row, feature]
    for cluster in range(len(centroids)):
        for feature in range(len(columns)):
            centre = centroids[cluster, feature]
            for row in range(len(points)):
                gap = columns[feature, row] - centre
                squares[row] += gap * gap
        for row in range(len(points)):
            square, least, label = squares[row], first[row], labels[row]
            labels[row] = cluster if square < least else label
            second[row] = min(second[row], max(square, least))
            first[row], squares[row] = min(least, square), 0.0


@kernel
def assign(points: Floats, centroids: Floats) -> tuple[Labels, Floats, Floats]:
    """Each row's nearest centroid, and its squared distances to the nearest two."""
    n_rows, n_features = points.shape
    labels, first, second = np.empty(n_rows, np.int32), np.empty(n_rows), np.empty(n_rows)
    # Padded, since features a power of two apart would compete for the same cache lines.
    columns, squares = np.empty((n_features, BLOCK + 8)), np.empty(BLOCK)
    for start in range(0, n_rows, BLOCK):
        block = slice(start, start + BLOCK)
        _assign_block(
            points[block], centroids, labels[block], first[block], second[block], columns, squares
        )
    return labels, first, second


@inner_kernel
def _add(points: Floats, row: int, weight: float, state: Clusters, cluster: int) -> None:
    """Add a row to a cluster's sums; a negative weight takes it out."""
    state.masses[cluster] += weight
    state.sizes[cluster] += 1 if weight > 0 else -1
    for feature in range(points.shape[1]):
        state.sums[cluster, feature] += weight * points[row, feature]


@inner_kernel
def _move(points: Floats, row: int, weight: float, state: Clusters, target: int) -> None:
    _add(points, row, -weight, state, state.labels[row])
    _add(points, row, weight, state, target)
    state.labels[row] = target


@inner_kernel
def _recentre(state: Clusters, bounds: Bounds, cluster: int) -> None:
    square = 0.0
    for feature in range(len(state.centres)):
        mean = state.sums[cluster, feature] / state.masses[cluster]
        square += (mean - state.centres[feature, cluster]) ** 2
        state.centres[feature, cluster] = mean
    bounds.shift[cluster] += np.sqrt(square)


@kernel_part
def _measure_gaps(state: Clusters, bounds: Bounds, every: bool) -> None:
    n_clusters = len(state.masses)
    centroids, squares = state.centres.T.copy(), np.empty(n_clusters)
    for cluster in range(n_clusters):
        if every or bounds.shift[cluster] > 0:
            squares_to_each(centroids, cluster, state.centres, squares)
            squares[cluster] = np.inf
            for other in range(n_clusters):
                bounds.gaps[cluster, other] = bounds.gaps[other, cluster] = np.sqrt(squares[other])
    for cluster in range(n_clusters):
        decay, clearance = 0.0, np.inf
        for other in range(n_clusters):
            gap = bounds.gaps[cluster, other]
            clearance = min(clearance, gap)
            if gap < bounds.reach[cluster] + bounds.shift[cluster]:
                decay = max(decay, bounds.shift[other])
        bounds.decay[cluster], bounds.clearance[cluster] = decay, clearance


@kernel_part
def _lloyd_pass(
    points: Floats, weights: Floats, state: Clusters, bounds: Bounds
) -> tuple[int, int]:
    """Bring the bounds up to date, and reassign. Returns the numbers of moves and of scans."""
    squares = np.empty(len(state.masses))
    bounds.reach[:] = 0.0
    n_moved = n_scanned = 0
    for row in range(len(points)):
        own = np.uint64(state.labels[row])
        upper, lower = bounds.upper[row] + bounds.shift[own], bounds.lower[row] - bounds.decay[own]
        if upper > max(lower, bounds.clearance[own] - upper):
            square = 0.0
            for feature in range(points.shape[1]):
                square += (points[row, feature] - state.centres[feature, own]) ** 2
            upper = np.sqrt(square)
            if upper > max(lower, bounds.clearance[own] - upper):
                n_scanned += 1
                squares_to_each(points, row, state.centres, squares)
                nearest, first, second = _two_nearest(squares)
                if first < squares[own] and state.sizes[own] > 1:
                    _move(points, row, weights[row], state, nearest)
                    own = np.uint64(nearest)
                    n_moved += 1
                upper, lower = np.sqrt(squares[own]), np.sqrt(second if own == nearest else first)
        bounds.upper[row], bounds.lower[row] = upper, lower
        bounds.reach[own] = max(bounds.reach[own], upper + lower)
    bounds.shift[:] = 0.0
    return n_moved, n_scanned


@kernel_part
def _hartigan_pass(
    points: Floats, weights: Floats, state: Clusters, bounds: Bounds
) -> tuple[int, int]:
    """Move rows where that lowers the sum of squares once both centres have followed."""
    squares, lightest = np.empty(len(state.masses)), np.inf
    for mass in state.masses:  # `.min()` takes half a second to compile
        lightest = min(lightest, mass)
    n_moved = n_scanned = 0
    for row in range(len(points)):
        own, weight = state.labels[row], weights[row]
        if state.sizes[own] == 1 or state.masses[own] <= weight:
            continue
        leaving = state.masses[own] / (state.masses[own] - weight)
        upper = bounds.upper[row]
        lower = max(bounds.lower[row], bounds.clearance[own] - upper, 0.0)
        if leaving * upper * upper * (lightest + weight) <= lower * lower * lightest:
            continue
        n_scanned += 1
        squares_to_each(points, row, state.centres, squares)
        saved = leaving * squares[own]
        for cluster in range(len(squares)):
            squares[cluster] *= state.masses[cluster] / (state.masses[cluster] + weight)
        squares[own] = np.inf
        target, cost, _ = _two_nearest(squares)
        if cost < saved * (1 - 1e-10) - 1e-28:  # the points are scaled to about 1
            _move(points, row, weight, state, target)
            _recentre(state, bounds, own)
            _recentre(state, bounds, target)
            bounds.upper[row], bounds.lower[row] = np.inf, 0.0
            n_moved += 1
    return n_moved, n_scanned


@kernel
def converge(
    points: Floats, weights: Floats, centroids: Floats, max_steps: int, hartigan: bool
) -> tuple[Labels, int]:
    """Run Lloyd's algorithm from `centroids`. Returns the labels and the rows scanned.

    `centroids` follow in place. No cluster ends empty.
    """
    n_clusters = len(centroids)
    labels, first, second = assign(points, centroids)
    zeros = np.zeros(n_clusters)
    sizes = np.zeros(n_clusters, np.int64)
    state = Clusters(labels, centroids.T.copy(), np.zeros(centroids.shape), zeros.copy(), sizes)
    gaps, reach = np.zeros((n_clusters, n_clusters)), np.full(n_clusters, np.inf)
    bounds = Bounds(first, second, reach, zeros.copy(), zeros.copy(), gaps, zeros.copy())
    for row in range(len(points)):
        _add(points, row, weights[row], state, labels[row])
        first[row], second[row] = np.sqrt(first[row]), np.sqrt(second[row])
    _fill_empty(points, weights, state, bounds)

    n_scanned = len(points)
    for step in range(max_steps + 1):
        for cluster in range(n_clusters):
            _recentre(state, bounds, cluster)
        if step == max_steps:
            break
        _measure_gaps(state, bounds, step == 0)
        n_moved, n_new = _lloyd_pass(points, weights, state, bounds)
        n_scanned += n_new
        if not n_moved and hartigan:
            n_moved, n_new = _hartigan_pass(points, weights, state, bounds)
            n_scanned += n_new
        if not n_moved:
            break
    for cluster in range(n_clusters):
        for feature in range(points.shape[1]):
            centroids[cluster, feature] = state.centres[feature, cluster]
    return labels, n_scanned


@inner_kernel
def _fill_empty(points: Floats, weights: Floats, state: Clusters, bounds: Bounds) -> None:
    """Give each empty cluster the row that is farthest from its centre."""
    for cluster in range(len(state.sizes)):
        if state.sizes[cluster] == 0:
            farthest, distance = 0, -1.0
            for row in range(len(points)):
                if state.sizes[state.labels[row]] > 1 and bounds.upper[row] > distance:
                    farthest, distance = row, bounds.upper[row]
            _move(points, farthest, weights[farthest], state, cluster)
            bounds.upper[farthest], bounds.lower[farthest] = np.inf, 0.0
