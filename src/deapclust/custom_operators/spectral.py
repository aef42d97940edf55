"""A spectral cut of the graph that joins rows to their base clusters.

Nothing here calls BLAS, whose rounding depends on the number of threads.
"""

import numpy as np
from scipy.sparse import csr_array

from deapclust._base.arrays import Floats, Ints, Labels
from deapclust.partitions import Ensemble

POWER_STEPS = 30
LLOYD_STEPS = 10


def spectral_cut(ensemble: Ensemble, n_clusters: int, rng: np.random.Generator) -> Labels:
    """Embed the rows by the graph's leading singular vectors, and group them by direction."""
    return _group_directions(_embed(ensemble, n_clusters, rng), ensemble.counts, rng)


def _embed(ensemble: Ensemble, n_dimensions: int, rng: np.random.Generator) -> Floats:
    rows, members = np.nonzero(ensemble.votes >= 0)
    clusters = ensemble.votes[rows, members]
    weights = ensemble.reliability.cluster_weights[clusters] * ensemble.counts[rows]
    degrees = np.bincount(rows, weights)[rows] * np.bincount(clusters, weights)[clusters]
    graph = csr_array(
        (weights / np.sqrt(np.maximum(degrees, 1e-300)), (rows, clusters)),
        shape=(len(ensemble), ensemble.n_base_clusters),
    )
    transposed = graph.T.tocsr()
    basis = rng.standard_normal((ensemble.n_base_clusters, n_dimensions))
    for step in range(1, POWER_STEPS + 1):
        basis = transposed @ (graph @ basis)
        if step % 5 == 0:
            basis = _orthonormal(basis)
    return _unit_rows(graph @ basis)


def _orthonormal(basis: Floats) -> Floats:
    vectors = np.ascontiguousarray(basis.T)
    for done in range(len(vectors)):
        vectors[done] = _unit_rows(vectors[done : done + 1])[0]
        overlaps = np.einsum("vc,c->v", vectors[done + 1 :], vectors[done])
        vectors[done + 1 :] -= overlaps[:, None] * vectors[done]
    return np.ascontiguousarray(vectors.T)


def _unit_rows(vectors: Floats) -> Floats:
    lengths = np.sqrt(np.einsum("rd,rd->r", vectors, vectors))
    unit: Floats = vectors / np.maximum(lengths, 1e-150)[:, None]
    return unit


def _group_directions(points: Floats, counts: Ints, rng: np.random.Generator) -> Labels:
    """Spherical k-means, from centres that are as near to orthogonal as can be."""
    n_rows, k = points.shape
    chosen = [rng.choice(n_rows, p=counts / counts.sum())]
    likeness = np.zeros(n_rows)
    while len(chosen) < k:
        likeness = np.maximum(likeness, np.einsum("rd,d->r", points, points[chosen[-1]]))
        chosen.append(int(likeness.argmin()))
    centres = points[chosen]
    for _ in range(LLOYD_STEPS):
        labels: Labels = np.einsum("rd,cd->rc", points, centres).argmax(axis=1).astype(np.int32)
        members = csr_array((counts, (labels, np.arange(n_rows))), shape=(k, n_rows))
        centres = _unit_rows(members @ points)
    return labels
