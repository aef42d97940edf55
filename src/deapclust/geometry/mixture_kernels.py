"""The two steps of EM. They use no BLAS, whose rounding depends on its threads."""

import numpy as np

from deapclust._base.arrays import Floats
from deapclust._base.compiling import inner_kernel, kernel, kernel_part

# A row with a log density this far under its best has no share in a component, to save time.
NEGLIGIBLE = -12.0
# This many rows of every feature fit in the fastest cache.
_BLOCK = 128


@inner_kernel
def _whiten(offsets: Floats, root: Floats, axis: int, whitened: Floats) -> None:
    """Four features a pass, which saves most of the stores."""
    for row in range(_BLOCK):
        whitened[row] = 0.0
    for first in range(0, axis - 2, 4):
        a, b = root[first, axis], root[first + 1, axis]
        c, d = root[first + 2, axis], root[first + 3, axis]
        for row in range(_BLOCK):
            front = a * offsets[first, row] + b * offsets[first + 1, row]
            back = c * offsets[first + 2, row] + d * offsets[first + 3, row]
            whitened[row] += front + back
    for feature in range((axis + 1) // 4 * 4, axis + 1):
        a = root[feature, axis]
        for row in range(_BLOCK):
            whitened[row] += a * offsets[feature, row]


@kernel
def log_densities(columns: Floats, weights: Floats, means: Floats, roots: Floats) -> Floats:
    n_features, n_rows = columns.shape
    densities = np.empty((len(weights), n_rows))
    offsets, whitened, squares = np.zeros((n_features, _BLOCK)), np.empty(_BLOCK), np.empty(_BLOCK)
    for component in range(len(weights)):
        root, bias = roots[component], np.log(weights[component])
        for feature in range(n_features):
            bias += np.log(root[feature, feature])
        for start in range(0, n_rows, _BLOCK):
            size = min(_BLOCK, n_rows - start)
            for feature in range(n_features):
                values, mean = columns[feature, start:], means[component, feature]
                for row in range(size):
                    offsets[feature, row] = values[row] - mean
            squares[:] = 0.0
            for axis in range(n_features):
                _whiten(offsets, root, axis, whitened)
                for row in range(_BLOCK):
                    squares[row] += whitened[row] * whitened[row]
            out = densities[component, start:]
            for row in range(size):
                out[row] = bias - squares[row] / 2
    return densities


@kernel_part
def _into_shares(densities: Floats) -> float:
    """In place. Returns the mean log-likelihood."""
    n_components, n_rows = densities.shape
    best, totals = densities[0].copy(), np.zeros(n_rows)
    for component in range(n_components):
        for row in range(n_rows):
            best[row] = max(best[row], densities[component, row])
    for component in range(n_components):
        for row in range(n_rows):
            gap = densities[component, row] - best[row]
            densities[component, row] = 0.0
            if gap > NEGLIGIBLE:  # a conditional value would take exp of every gap
                densities[component, row] = np.exp(gap)
                totals[row] += densities[component, row]
    for component in range(n_components):
        for row in range(n_rows):
            densities[component, row] /= totals[row]
    likelihood = 0.0
    for row in range(n_rows):
        likelihood += best[row] + np.log(totals[row])
    return float(likelihood / n_rows)


@kernel
def moments(X: Floats, densities: Floats) -> tuple[float, Floats, Floats, Floats]:
    """The likelihood, and each component's size, mean and covariance. Overwrites `densities`."""
    likelihood = _into_shares(densities)
    n_components, n_features = len(densities), X.shape[1]
    sizes, means = np.zeros(n_components), np.zeros((n_components, n_features))
    covariances, offset = np.zeros((n_components, n_features, n_features)), np.empty(n_features)
    rows = np.empty(len(X), np.int64)
    for component in range(n_components):
        shares, mean, covariance = densities[component], means[component], covariances[component]
        size, n_rows = 0.0, 0
        for row in range(len(X)):
            rows[n_rows] = row
            n_rows += shares[row] != 0
            size += shares[row]
        sizes[component] = size
        for row in rows[:n_rows]:
            share = shares[row] / size
            for feature in range(n_features):
                mean[feature] += share * X[row, feature]
        for row in rows[:n_rows]:
            for feature in range(n_features):
                offset[feature] = X[row, feature] - mean[feature]
            for feature in range(n_features):
                scaled = shares[row] / size * offset[feature]
                for other in range(n_features):
                    covariance[feature, other] += scaled * offset[other]
    return likelihood, sizes, means, covariances
