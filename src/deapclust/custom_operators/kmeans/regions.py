"""Trying a centroid in another place, at the cost of only the clusters around the two places.

Those clusters and their rows are a region. A pass over it proposes a cluster for each row, in
single precision and many rows at once. The moves and their gains are in double precision.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from deapclust._base.arrays import Floats, Ints, Labels, Mask
from deapclust._base.compiling import inner_kernel, kernel
from deapclust.geometry.centroids import add_row, growth

# The rows and the features that are measured at once.
TILE, STRIDE = 128, 4
MAX_PASSES = 50
# Proposals look ahead by this share of each centroid's last step, which saves many passes.
MOMENTUM = 0.7
# A swap is given up when so many more passes, each as good as the last, would not pay for it.
HORIZON = 10


class Clusters(NamedTuple):
    centroids: Floats
    masses: Floats
    sizes: Ints


class Swaps(NamedTuple):
    movers: Ints  # the clusters whose centroids are moved
    places: Floats  # where to
    nearby: Ints  # for each swap, the clusters of its region; they may repeat


class Region(NamedTuple):
    """Room for any region of a table."""

    weight: float  # the least of any row
    inside: Mask  # for each cluster
    members: Labels  # those that are inside
    rows: Labels
    labels: Labels  # of those rows
    targets: Labels  # the clusters proposed for them
    counts: Ints  # of the members and of the rows; the arrays are filled from their start
    origin: Floats  # a place in the region, so that single precision is enough
    tiles: NDArray[np.float32]  # (tiles, features, TILE): the rows, less `origin`
    centres: NDArray[np.float32]  # where the members' centroids are heading, less `origin`
    previous: NDArray[np.float32]  # where they were at the last pass, likewise
    squares: NDArray[np.float32]  # a tile's distances to one centre
    least: NDArray[np.float32]  # its least costs so far


def empty_region(points: Floats, weights: Floats, n_clusters: int) -> Region:
    n_rows, n_features = points.shape
    n_tiles, width = -(-n_rows // TILE), -(-n_features // STRIDE) * STRIDE
    return Region(
        weight=float(weights.min()),
        inside=np.zeros(n_clusters, np.bool_),
        members=np.zeros(n_clusters, np.int32),
        rows=np.zeros(n_rows, np.int32),
        labels=np.zeros(n_tiles * TILE, np.int32),
        targets=np.zeros(n_tiles * TILE, np.int32),
        counts=np.zeros(2, np.int64),
        origin=np.zeros(n_features),
        tiles=np.zeros((n_tiles, width, TILE), np.float32),
        centres=np.zeros((n_clusters, width), np.float32),
        previous=np.zeros((n_clusters, width), np.float32),
        squares=np.zeros(TILE, np.float32),
        least=np.zeros(TILE, np.float32),
    )


@kernel
def try_swaps(
    points: Floats,
    weights: Floats,
    labels: Labels,
    kept: Clusters,
    trial: Clusters,
    region: Region,
    swaps: Swaps,
    tolerance: float,
    max_distances: float,
) -> int:
    """Keep each swap that lowers the sum of squares. Returns the number of distances measured.

    `labels` and `kept` follow in place, and `trial` starts as a copy of `kept`. No cluster may
    be empty, and none ends so. A region has settled when a pass gains less than `tolerance`.
    """
    n_distances = 0
    for swap in range(len(swaps.movers)):
        if n_distances >= max_distances:
            break
        _gather(points, labels, swaps.nearby[swap], swaps.places[swap], region)
        # The region settles first as it is, or the swap would get credit for that gain too.
        for relocating in (False, True):
            cost = 0.0
            if relocating:
                cost = _relocate(points, weights, region, trial, kept, swaps.movers[swap])
            cost, n_passes = _settle(points, weights, region, trial, cost, tolerance)
            if cost < 0:
                _keep(region, trial, kept, labels)
            else:
                _copy_members(region, kept, trial)
            n_distances += (relocating + n_passes) * region.counts[0] * region.counts[1]
    return n_distances


@inner_kernel
def _gather(points: Floats, labels: Labels, nearby: Ints, origin: Floats, region: Region) -> None:
    """Fill `region` with the `nearby` clusters."""
    n_members = n_rows = 0
    for cluster in nearby:
        if not region.inside[cluster]:
            region.inside[cluster], region.members[n_members] = True, cluster
            n_members += 1
    for row in range(len(labels)):  # with no branch, which would be mispredicted
        region.rows[np.uint64(n_rows)] = row
        n_rows += region.inside[np.uint32(labels[row])]
    for cluster in nearby:
        region.inside[cluster] = False
    region.counts[0], region.counts[1] = n_members, n_rows
    for feature in range(len(origin)):
        region.origin[feature] = origin[feature]
    for place in range(n_rows):
        own, tile, slot = np.uint32(region.rows[place]), place // TILE, place % TILE
        region.labels[place] = labels[own]
        for feature in range(len(origin)):
            region.tiles[tile, feature, slot] = points[own, feature] - origin[feature]


@inner_kernel
def _relocate(
    points: Floats, weights: Floats, region: Region, trial: Clusters, kept: Clusters, mover: int
) -> float:
    """Put a centroid at the region's origin, and let the rows follow. Returns the cost."""
    for feature in range(len(region.origin)):
        trial.centroids[mover, feature] = region.origin[feature]
    _propose(region, trial, 0.0)
    _copy_members(region, kept, trial)  # a move's cost is measured from the true means
    cost = 0.0
    for _ in range(2):  # the mover's last row can leave only once others have joined
        cost += _move_rows(points, weights, region, trial, np.inf)
    return cost


@inner_kernel
def _settle(
    points: Floats, weights: Floats, region: Region, trial: Clusters, cost: float, tolerance: float
) -> tuple[float, int]:
    """Move rows while that is worth it. Returns what is left of `cost`, and the passes."""
    n_passes, gain = 0, np.inf
    while n_passes < MAX_PASSES and gain > max(tolerance, cost / HORIZON):
        # A move made by looking ahead pays only together with the others, so none is refused.
        momentum, max_cost = (MOMENTUM, np.inf) if n_passes else (0.0, 0.0)
        _propose(region, trial, momentum)
        gain = -_move_rows(points, weights, region, trial, max_cost)
        cost -= gain
        n_passes += 1
    return cost, n_passes


@inner_kernel
def _propose(region: Region, clusters: Clusters, momentum: float) -> None:
    """Give each row its best target by Hartigan's rule, as if it had the least weight.

    A larger weight would draw light rows into small clusters that are far from them.
    """
    n_members, n_rows = region.counts[0], region.counts[1]
    squares, least, weight = region.squares, region.least, region.weight
    for member in range(n_members):
        cluster = region.members[member]
        for feature in range(len(region.origin)):
            offset = clusters.centroids[cluster, feature] - region.origin[feature]
            step = offset - region.previous[member, feature]
            region.centres[member, feature] = offset + momentum * step
            region.previous[member, feature] = offset
    for tile in range((n_rows + TILE - 1) // TILE):
        labels, targets = region.labels[tile * TILE :], region.targets[tile * TILE :]
        for slot in range(TILE):
            least[slot] = np.inf
        for member in range(n_members):
            _add_squares(region.tiles[tile], region.centres[member], squares)
            cluster = region.members[member]
            mass = clusters.masses[cluster]
            joining = np.float32(mass / (mass + weight))
            staying = np.float32(mass / max(mass - weight, mass / 2))
            for slot in range(TILE):
                cost = squares[slot] * (staying if labels[slot] == cluster else joining)
                best, target = least[slot], targets[slot]
                targets[slot] = cluster if cost < best else target
                least[slot] = min(best, cost)
                squares[slot] = 0


@inner_kernel
def _add_squares(
    tile: NDArray[np.float32], centre: NDArray[np.float32], squares: NDArray[np.float32]
) -> None:
    for group in range(len(centre) // STRIDE):
        first = STRIDE * group
        a, b, c, d = centre[first], centre[first + 1], centre[first + 2], centre[first + 3]
        for slot in range(TILE):
            p, q = tile[first, slot] - a, tile[first + 1, slot] - b
            r, s = tile[first + 2, slot] - c, tile[first + 3, slot] - d
            squares[slot] += (p * p + q * q) + (r * r + s * s)


@inner_kernel
def _move_rows(
    points: Floats, weights: Floats, region: Region, clusters: Clusters, max_cost: float
) -> float:
    """Make the proposed moves that cost less than `max_cost`. Returns their exact total."""
    centroids, masses, sizes = clusters
    total = 0.0
    for place in range(region.counts[1]):
        if region.labels[place] == region.targets[place]:
            continue
        source, target = np.uint32(region.labels[place]), np.uint32(region.targets[place])
        row = np.uint32(region.rows[place])
        weight = weights[row]
        if sizes[source] == 1 or masses[source] <= weight:
            continue
        cost = growth(points, row, weight, centroids, masses, target)
        cost += growth(points, row, -weight, centroids, masses, source)
        if cost < max_cost:
            add_row(points, row, -weight, centroids, masses, source)
            add_row(points, row, weight, centroids, masses, target)
            sizes[source] -= 1
            sizes[target] += 1
            region.labels[place] = target
            total += cost
    return total


@inner_kernel
def _keep(region: Region, trial: Clusters, kept: Clusters, labels: Labels) -> None:
    _copy_members(region, trial, kept)
    for place in range(region.counts[1]):
        labels[np.uint32(region.rows[place])] = region.labels[place]


@inner_kernel
def _copy_members(region: Region, source: Clusters, target: Clusters) -> None:
    for member in range(region.counts[0]):
        cluster = region.members[member]
        target.masses[cluster] = source.masses[cluster]
        target.sizes[cluster] = source.sizes[cluster]
        for feature in range(source.centroids.shape[1]):
            target.centroids[cluster, feature] = source.centroids[cluster, feature]
