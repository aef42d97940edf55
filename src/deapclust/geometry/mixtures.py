"""Gaussian mixtures with a ridge for each feature, which scikit-learn's does not offer."""

from dataclasses import dataclass

import numpy as np

from deapclust._base.arrays import Floats, Ints, Labels
from deapclust.geometry.mixture_kernels import log_densities, moments

MOST_STEPS = 30
# EM ends when the mean log-likelihood of a row changes by less than this.
TOLERANCE = 1e-3


@dataclass(frozen=True)
class Mixture:
    """`roots` are upper triangular, and whiten the components: root @ root.T is the precision."""

    weights: Floats
    means: Floats
    roots: Floats

    def log_densities(self, columns: Floats) -> Floats:
        """(components, rows), up to a constant. `columns` is the rows transposed."""
        return log_densities(columns, self.weights, self.means, self.roots)

    def predict(self, X: Floats) -> Ints:
        labels: Ints = self.log_densities(np.ascontiguousarray(X.T)).argmax(axis=0)
        return labels


def expectation_maximisation(
    X: Floats, start: Ints | Labels, ridge: Floats, diagonal: bool = False
) -> Mixture:
    """Fit from the labels `start`. `ridge` is added to the diagonal of every covariance."""
    X, columns = np.ascontiguousarray(X), np.ascontiguousarray(X.T)
    shape = np.eye(len(ridge)) if diagonal else 1.0
    densities = np.where(start == np.unique(start)[:, None], 0.0, -np.inf)
    _, sizes, means, covariances = moments(X, densities)
    likelihood = -np.inf
    for _ in range(MOST_STEPS):
        alive = sizes > 0
        factors = np.linalg.cholesky(covariances[alive] * shape + np.diag(ridge))
        roots = np.ascontiguousarray(np.linalg.inv(factors).transpose(0, 2, 1))
        mixture = Mixture(sizes[alive] / len(X), means[alive], roots)
        before = likelihood
        likelihood, sizes, means, covariances = moments(X, mixture.log_densities(columns))
        if abs(likelihood - before) < TOLERANCE:
            break
    return mixture
