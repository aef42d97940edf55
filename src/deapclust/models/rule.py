"""The rule that places a point: a ridge regression of the labels on a few kinds of terms.

Distances to the prototypes follow curved borders, the coordinates follow flat ones in many
dimensions, and a Gaussian for each cluster tells a tight cluster from a loose one around it.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from deapclust._base.arrays import Floats, Labels
from deapclust.geometry.feature_space import count_distinct_rows
from deapclust.geometry.mixtures import Mixture
from deapclust.models.prototypes import MOST_PROTOTYPES, Prototypes

# Of these, the one with the least leave-one-out error is used.
RIDGES = (1e-4, 1e-3, 1e-2, 1e-1, 1.0)
# This share of each feature's variance is added to each cluster's.
GAUSSIAN_RIDGE = 0.01


@dataclass(frozen=True, eq=False)
class Rule:
    """`unit` is the points' usual length. Without `coefficients`, the prototypes' vote decides."""

    n_clusters: int
    prototypes: Prototypes
    unit: float
    gaussians: Mixture | None = None
    coefficients: Floats | None = None

    def shares(self, points: Floats, squares: Floats) -> Floats:
        """Each cluster's share of each point. `squares` are its distances to the prototypes."""
        if self.coefficients is None:
            return self._vote(squares)
        scores = (self.terms(points, squares) @ self.coefficients).clip(1e-9, None)
        shares: Floats = scores / scores.sum(axis=1, keepdims=True)
        return shares

    def terms(self, points: Floats, squares: Floats) -> Floats:
        distances = squares + self._width
        np.sqrt(distances, out=distances)
        distances /= self.unit
        terms = [distances, points / self.unit, np.ones((len(points), 1)), self._vote(squares)]
        if self.gaussians:
            densities = self.gaussians.log_densities(np.ascontiguousarray(points.T))
            terms.append(softmax(np.nan_to_num(densities.T, nan=-1e300, neginf=-1e300), axis=1))
        return np.hstack(terms)

    def _vote(self, squares: Floats) -> Floats:
        """It serves clusters that are close beside others that are very far."""
        nearness = squares - squares.min(axis=1, keepdims=True)
        nearness /= -self._width
        np.maximum(nearness, -50, out=nearness)  # `exp` is slow where it underflows
        of_cluster = self.prototypes.clusters[:, None] == np.arange(self.n_clusters)
        votes: Floats = np.exp(nearness, out=nearness) @ of_cluster.astype(np.float64)
        votes /= votes.sum(axis=1, keepdims=True)
        return votes

    @property
    def _width(self) -> float:
        return float(np.median(self.prototypes.squared_radii)) / 2


def fit_rule(
    points: Floats, labels: Labels, n_clusters: int, prototypes: Prototypes, is_wide: bool
) -> Rule:
    rule = Rule(n_clusters, prototypes, float(np.sqrt(points.var(axis=0).sum())) or 1.0)
    if n_clusters > MOST_PROTOTYPES:  # the regression's cost grows with the cube of k
        return rule
    if not is_wide:
        rule = replace(rule, gaussians=_fit_gaussians(points, labels))
    terms = rule.terms(points, prototypes.squares(points))
    return replace(rule, coefficients=_regress(terms, np.eye(n_clusters)[labels]))


def _fit_gaussians(points: Floats, labels: Labels) -> Mixture:
    """Each covariance is drawn toward the pooled one, which counts as one row."""
    parts = [points[labels == cluster] for cluster in np.unique(labels)]
    sizes = np.array([len(part) for part in parts])
    means = np.array([part.mean(axis=0) for part in parts])
    offsets = [part - mean for part, mean in zip(parts, means, strict=True)]
    scatters = np.array([_scatter(one) for one in offsets])
    covariances = (scatters + scatters.sum(axis=0) / len(points)) / (sizes + 1)[:, None, None]
    variances = points.var(axis=0)
    ridge = GAUSSIAN_RIDGE * np.where(variances > 0, variances, variances.max() or 1.0)
    factors = np.linalg.cholesky(covariances + np.diag(ridge))
    roots = np.ascontiguousarray(np.linalg.inv(factors).transpose(0, 2, 1))
    return Mixture(sizes / len(points), means, roots)


def _scatter(offsets: Floats) -> Floats:
    """That of few rows would span them, and part of a row would give the rest."""
    scatter, enough = offsets.T @ offsets, offsets.shape[1] + 2
    return scatter if count_distinct_rows(offsets, enough) == enough else np.diag(np.diag(scatter))


def _regress(terms: Floats, targets: Floats) -> Floats:
    """As RidgeCV, but a score beyond 0 or 1 on the right side is no error."""
    variances, axes = np.linalg.eigh(terms.T @ terms)
    turned = terms @ axes
    products, squares = turned.T @ targets, turned * turned
    fits = []
    for ridge in RIDGES:
        inverse = 1 / (np.maximum(variances, 0) + ridge)
        coefficients = inverse[:, None] * products
        slack = np.maximum(1 - squares @ inverse, 1e-9)[:, None]
        left_out = targets - (targets - turned @ coefficients) / slack
        fits.append((((left_out.clip(0, 1) - targets) ** 2).sum(), coefficients))
    best: Floats = axes @ min(fits, key=lambda fit: fit[0])[1]
    return best
