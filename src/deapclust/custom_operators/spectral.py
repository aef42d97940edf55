"""A spectral cut of the graph that joins rows to their base clusters.

Nothing here calls BLAS, whose rounding depends on the number of threads.
"""

import numpy as np

from deapclust._base.arrays import Floats, Ints, Labels, sum_by
from deapclust._base.compiling import inner_kernel, kernel
from deapclust.ensembles.ensemble import Ensemble
from deapclust.partitions.sparse_votes import SparseVotes

POWER_STEPS = 30
LLOYD_STEPS = 10


def spectral_cut(ensemble: Ensemble, n_clusters: int, rng: np.random.Generator) -> Labels:
    """Embed the rows by the graph's leading singular vectors, and group them by direction."""
    points, counts = _embed(ensemble, n_clusters, rng), ensemble.counts
    first = np.searchsorted(np.cumsum(counts), rng.random() * counts.sum(), "right")
    return _group_directions(points, counts, int(first))


def _embed(ensemble: Ensemble, n_dimensions: int, rng: np.random.Generator) -> Floats:
    votes, n_base_clusters = ensemble.sparse_votes, ensemble.n_base_clusters
    rows, clusters = votes.rows, votes.clusters.astype(np.int64)
    weights = ensemble.reliability.cluster_weights[clusters] * ensemble.counts[rows]
    degrees = sum_by(rows, weights)[rows] * sum_by(clusters, weights)[clusters]
    edges = weights / np.sqrt(np.maximum(degrees, 1e-300))
    basis = rng.standard_normal((n_base_clusters, n_dimensions))
    points = np.empty((len(ensemble), n_dimensions))
    for step in range(1, POWER_STEPS + 1):
        basis = _there_and_back(votes, edges, basis, points)
        if step % 5 == 0:
            _make_orthonormal(basis)
    _there_and_back(votes, edges, basis, points)
    return points


@inner_kernel
def _add(totals: Floats, factor: float, values: Floats) -> None:
    for place in range(len(totals)):
        totals[place] += factor * values[place]


@inner_kernel
def _dot(first: Floats, second: Floats) -> float:
    total = 0.0
    for place in range(len(first)):
        total += first[place] * second[place]
    return total


@inner_kernel
def _make_unit(vector: Floats) -> None:
    length = max(np.sqrt(_dot(vector, vector)), 1e-150)
    for place in range(len(vector)):
        vector[place] /= length


@kernel
def _there_and_back(votes: SparseVotes, edges: Floats, basis: Floats, points: Floats) -> Floats:
    """Carry `basis` along the edges to the rows, into `points`, and back to the base clusters."""
    returned = np.zeros(basis.shape)
    points[:] = 0
    for row in range(len(points)):
        for place in range(votes.starts[row], votes.starts[row + 1]):
            _add(points[row], edges[place], basis[votes.clusters[place]])
        for place in range(votes.starts[row], votes.starts[row + 1]):
            _add(returned[votes.clusters[place]], edges[place], points[row])
    return returned


@kernel
def _make_orthonormal(basis: Floats) -> None:
    """Gram and Schmidt's process on the columns."""
    for done in range(basis.shape[1]):
        overlaps = np.zeros(basis.shape[1] - done)
        for line in basis:
            _add(overlaps, line[done], line[done:])
        square = max(overlaps[0], 1e-300)
        for line in basis:
            _add(line[done + 1 :], -line[done] / square, overlaps[1:])
            line[done] /= np.sqrt(square)


@kernel
def _group_directions(points: Floats, counts: Ints, chosen: int) -> Labels:
    """Spherical k-means, from centres that are as near to orthogonal as can be."""
    n_rows, k = points.shape
    for point in points:
        _make_unit(point)
    centres, likeness = np.zeros((k, k)), np.zeros(n_rows)
    for centre in centres:
        _add(centre, 1.0, points[chosen])
        chosen = 0
        for row in range(n_rows):
            likeness[row] = max(likeness[row], _dot(points[row], centre))
            chosen = row if likeness[row] < likeness[chosen] else chosen
    labels = np.full(n_rows, -1, np.int32)
    for _ in range(LLOYD_STEPS):
        sums, n_moved = np.zeros((k, k)), 0
        for row in range(n_rows):
            nearest, most = 0, -np.inf
            for cluster in range(k):
                cosine = _dot(points[row], centres[cluster])
                if cosine > most:
                    nearest, most = cluster, cosine
            n_moved += nearest != labels[row]
            labels[row] = nearest
            _add(sums[nearest], float(counts[row]), points[row])
        if not n_moved:
            break
        for centre in sums:
            _make_unit(centre)
        centres = sums
    return labels
