"""The base algorithms that work on points. Each fits on some rows and can then label any."""

from collections.abc import Callable
from dataclasses import dataclass
from operator import mul
from typing import Protocol

import numpy as np
from scipy.cluster.hierarchy import ward

from deapclust._base.arrays import Floats, Ints
from deapclust.generation.latent_classes import fit_classes
from deapclust.generation.settings import SETTINGS
from deapclust.geometry.kmeans import quick_kmeans
from deapclust.geometry.lloyd import assign
from deapclust.geometry.mixtures import expectation_maximisation
from deapclust.tables.profile import Profile


class Clusterer(Protocol):
    def predict(self, X: Floats) -> Ints: ...


@dataclass(frozen=True)
class NearestAnchor:
    """Gives a row the label of the nearest of some labelled points."""

    anchors: Floats
    labels: Ints

    def predict(self, X: Floats) -> Ints:
        nearest, _, _ = assign(np.require(X, requirements=["C", "W"]), self.anchors.copy())
        labels: Ints = self.labels[nearest]
        return labels


def fit_kmeans(X: Floats, n_clusters: int, rng: np.random.Generator, profile: Profile) -> Clusterer:
    return NearestAnchor(quick_kmeans(X, n_clusters, rng).centres, np.arange(n_clusters))


def fit_em(X: Floats, n_clusters: int, rng: np.random.Generator, profile: Profile) -> Clusterer:
    ridge = np.full(X.shape[1], SETTINGS.em_ridge * _mean_variance(X))
    return expectation_maximisation(X, quick_kmeans(X, n_clusters, rng).labels, ridge)


def fit_mixture(
    X: Floats, n_clusters: int, rng: np.random.Generator, profile: Profile
) -> Clusterer:
    """EM from k-means, with a random scaling, ridge and shape, since no one choice suits all data.

    The ridge follows the spread inside clusters, or it would blur those that lie far apart.
    Features with many ties get more: else a component closes on one value, and never moves again.
    """
    ties, steps = profile.ties, profile.steps
    # Flags, which tie half the time, always get latent classes. Longer scales may keep their order.
    if profile.has_few_values.all() and rng.random() < 2 * ties.mean():
        return fit_classes(X, quick_kmeans(X, n_clusters, rng).labels, steps)
    # The profile is of all rows, and these may lack a rare word. No variance would mean no ridge.
    variances = np.where((steps > 0) & (np.ptp(X, axis=0) > 0), X.var(axis=0), _mean_variance(X))
    spreads = np.maximum(variances, variances.max() / SETTINGS.most_evening)
    spreads[ties > SETTINGS.indicator_ties] = variances.max()  # the view has weighed these already
    evened = X / spreads ** (rng.random() / 2)
    start = quick_kmeans(evened, n_clusters, rng)
    inside = max(start.sse / X.size / _mean_variance(evened), 1e-9)
    smoothing = np.exp(rng.uniform(*np.log(SETTINGS.mixture_ridges)))
    ridge = variances * inside * (smoothing + SETTINGS.tie_ridge * ties**SETTINGS.tie_power)
    # Rounding to a step has this variance. Without it, one wrong word outweighs all numbers.
    ridge = np.maximum(ridge, np.minimum(steps**2 / 12, variances))
    return expectation_maximisation(X, start.labels, ridge, rng.random() < SETTINGS.diagonal_share)


def fit_hierarchical(
    X: Floats, n_clusters: int, rng: np.random.Generator, profile: Profile
) -> Clusterer:
    if (n_centres := _count_leaves(len(X), n_clusters)) < len(X):
        X = quick_kmeans(X, n_centres, rng, rough=True).centres
    return NearestAnchor(X, _cut(ward(X), n_clusters))


def _count_leaves(n_rows: int, n_clusters: int) -> int:
    n_centres = max(SETTINGS.ward_centres, 2 * n_clusters)
    return n_centres if n_rows > max(SETTINGS.ward_rows, n_centres) else n_rows


def _cut(tree: Floats, n_clusters: int) -> Ints:
    """Exactly `n_clusters` subtrees. scipy's fcluster gives fewer on ties; cut_tree is slow."""
    n_leaves = len(tree) + 1
    root = np.arange(2 * n_leaves - 1)
    for merge in reversed(range(n_leaves - n_clusters)):
        root[tree[merge, :2].astype(np.int64)] = root[n_leaves + merge]
    return root[:n_leaves]


def _mean_variance(X: Floats) -> float:
    return float(X.var(axis=0).mean()) or 1.0


CLUSTERERS: dict[str, Callable[[Floats, int, np.random.Generator, Profile], Clusterer]] = {
    "kmeans": fit_kmeans,
    "em": fit_em,
    "mixture": fit_mixture,
    "hierarchical": fit_hierarchical,
}
# From the rows that it is fitted on and its clusters, the cells of a clusterer's largest table.
# One that is not listed holds no large table.
TABLE_CELLS: dict[str, Callable[[int, int], int]] = {
    "em": mul,
    "mixture": mul,
    "hierarchical": lambda n_rows, n_clusters: _count_leaves(n_rows, n_clusters) ** 2 // 2,
}
