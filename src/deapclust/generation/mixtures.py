"""Gaussian mixtures with a ridge for each feature, which scikit-learn's does not offer."""

from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp

from deapclust._base.arrays import Floats, Ints

MOST_STEPS = 30
# EM ends when the mean log-likelihood of a row changes by less than this.
TOLERANCE = 1e-3
# Rows with less of a share in a component are left out of its covariance, to save time.
NEGLIGIBLE = 1e-6


@dataclass(frozen=True)
class Mixture:
    """`roots` are the components' whitening matrices: root @ root.T is the precision."""

    weights: Floats
    means: Floats
    roots: Floats

    def log_densities(self, X: Floats) -> Floats:
        """(components, rows), up to a constant."""
        densities = np.empty((len(self.weights), len(X)))
        for density, mean, root in zip(densities, self.means, self.roots, strict=True):
            offsets = X @ root
            offsets -= mean @ root
            np.einsum("rf,rf->r", offsets, offsets, out=density)
        bias = np.log(self.weights) + np.log(np.einsum("cff->cf", self.roots)).sum(axis=1)
        scores: Floats = bias[:, None] - densities / 2
        return scores

    def predict(self, X: Floats) -> Ints:
        labels: Ints = self.log_densities(X).argmax(axis=0)
        return labels


def expectation_maximisation(X: Floats, start: Ints, ridge: Floats, diagonal: bool) -> Mixture:
    """Fit from the labels `start`. `ridge` is added to the diagonal of every covariance."""
    shares, likelihood = (start == np.unique(start)[:, None]).astype(np.float64), -np.inf
    for _ in range(MOST_STEPS):
        mixture = _maximise(X, shares[shares.max(axis=1) > NEGLIGIBLE], ridge, diagonal)
        densities = mixture.log_densities(X)
        totals = logsumexp(densities, axis=0)
        shares = np.exp(densities - totals)
        likelihood, before = totals.mean(), likelihood
        if abs(likelihood - before) < TOLERANCE:
            break
    return mixture


def _maximise(X: Floats, shares: Floats, ridge: Floats, diagonal: bool) -> Mixture:
    sizes = shares.sum(axis=1)
    means = shares @ X / sizes[:, None]
    covariances = np.empty((len(sizes), len(ridge), len(ridge)))
    for covariance, share, mean, size in zip(covariances, shares, means, sizes, strict=True):
        rows = np.flatnonzero(share > NEGLIGIBLE)
        offsets = (X[rows] - mean) * np.sqrt(share[rows] / size)[:, None]
        covariance[:] = offsets.T @ offsets
    if diagonal:
        covariances *= np.eye(len(ridge))
    roots = np.linalg.inv(np.linalg.cholesky(covariances + np.diag(ridge))).transpose(0, 2, 1)
    return Mixture(sizes / len(X), means, np.ascontiguousarray(roots))


def graininess(X: Floats) -> tuple[Floats, Floats]:
    """For each feature: the chance that two random rows tie, and the least step between values."""
    chances, steps = np.zeros((2, X.shape[1]))
    for feature, column in enumerate(X.T):
        values, counts = np.unique(column, return_counts=True)
        chances[feature] = ((counts / len(X)) ** 2).sum()
        steps[feature] = np.diff(values).min(initial=np.ptp(values))
    return chances, steps
