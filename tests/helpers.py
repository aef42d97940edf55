"""Test data, and slow but plain implementations to check the fast ones against."""

from itertools import combinations

import numpy as np
from hypothesis import strategies as st
from scipy.stats import entropy
from sklearn import metrics
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.cluster import KMeans

VOTE_OBJECTIVES = ["information", "ari", "nmi", "vi", "binder"]
ALL_OBJECTIVES = [*VOTE_OBJECTIVES, "davies_bouldin", "sse", "ari_to_truth"]
seeds = st.integers(0, 2**32 - 1)


def planted(n=120, k=3, members=8, noise=0.2, missing=0.0, seed=0):
    """Noisy, renamed copies of one partition, and that partition."""
    rng = np.random.default_rng(seed)
    truth = rng.permutation(np.arange(n) % k)
    redrawn = rng.random((n, members)) < noise
    labels = np.where(redrawn, rng.integers(k, size=(n, members)), truth[:, None])
    labels = np.column_stack([rng.permutation(k)[column] for column in labels.T])
    labels[rng.random(labels.shape) < missing] = -1
    return labels, truth


def features_for(truth, seed=0, spread=1.0):
    centres = 4.0 * truth[:, None] ** np.array([0, 1, 0.5])
    return centres + spread * np.random.default_rng(seed).normal(size=(len(truth), 3))


def random_table(seed, most_rows=40):
    """Any small table: repeated rows, missing votes, members of unequal k. Every row has a vote."""
    rng = np.random.default_rng(seed)
    n, members = rng.integers(8, most_rows), rng.integers(1, 6)
    hidden = rng.integers(4, size=n)
    labels = np.where(
        rng.random((n, members)) < rng.random(), rng.integers(5, size=(n, members)), hidden[:, None]
    ) % rng.integers(3, 6, size=members)
    labels[:, 1:][rng.random((n, members - 1)) < rng.choice([0, 0.3])] = -1
    labels[:4] = np.array([0, 1, 2, 0])[:, None]
    return labels


def label_entropy(labels):
    return entropy(np.unique(labels, return_counts=True)[1])


def variation_of_information(a, b):
    return label_entropy(a) + label_entropy(b) - 2 * metrics.mutual_info_score(a, b)


def pair_disagreement(a, b):
    return np.mean([(a[i] == a[j]) != (b[i] == b[j]) for i, j in combinations(range(len(a)), 2)])


PAIRWISE = {
    "ari": metrics.adjusted_rand_score,
    "nmi": metrics.normalized_mutual_info_score,
    "vi": variation_of_information,
    "binder": pair_disagreement,
}


def mean_over_members(measure, labels, consensus, weights=None):
    return np.average([measure(c[c >= 0], consensus[c >= 0]) for c in labels.T], weights=weights)


def plain_information(labels, consensus, ensemble, k):
    """The score as docs/objectives.md defines it, from the ensemble's weights and its kind."""
    reliability, n = ensemble.reliability, len(labels)
    shared, votes = reliability.dependence, ensemble.votes[ensemble.row_of]
    unequal = (1 - shared) * reliability.inequality
    kinds = np.array([1 - shared - unequal, unequal, shared])
    weights = np.where(votes >= 0, reliability.cluster_weights[votes], 0)
    counted = labels[:, reliability.gate > 0]
    order, balance, total = kinds @ [1, 0.25, 0.25], kinds @ [0.5, 0.65, 0.955], 0.0
    own_share = unequal / (np.count_nonzero(counted >= 0) / n + 1)
    if np.quantile([len(set(column) - {-1}) for column in counted.T], 0.75) < k:
        balance = 0.5

    def togetherness(groups, row_weights):
        _, group_of, sizes = np.unique(groups, return_inverse=True, return_counts=True)
        shares = ((sizes[group_of] - order) / (len(groups) - order)) ** order
        return np.average(shares, weights=row_weights)

    for column, weight in zip(labels.T, weights.T, strict=True):
        seen = column >= 0
        member, ours, weight = column[seen], consensus[seen], weight[seen]
        if weight.sum() == 0 or len(set(member)) == 1 or len(set(ours)) == 1:
            continue
        joint = togetherness(member * k + ours, weight)
        base, whole = togetherness(member, weight), togetherness(ours, None)
        in_consensus, in_member = base * (1 - whole), whole * (1 - base)
        if shared:
            in_member = min(in_member, 4 / shared * in_consensus)
        scale = (1 - own_share) * (balance * in_consensus + (1 - balance) * in_member)
        total += (
            weight.sum() * (joint - base * whole - own_share * in_consensus) / scale if scale else 0
        )

    inverse_sizes = np.zeros(labels.shape)
    for m, column in enumerate(labels.T):
        seen = column >= 0
        sizes = np.bincount(column[seen])[column[seen]]
        inverse_sizes[seen, m] = 1 / (1 + (sizes - 1) / seen.mean())
    usual = 1 / np.average(inverse_sizes, axis=1, weights=(reliability.gate + 1e-9) * (labels >= 0))
    needed = np.clip(usual / 2, 1, max(1, min(np.sqrt(n / k), n / k / 2)))
    lacking = [max(0, 1 - (1 / needed[consensus == c]).sum()) for c in set(consensus)]
    return total - 30 * (1 - unequal) * needed.mean() / n * np.square(lacking).sum()


def plain_sse(X, labels):
    return sum(((X[labels == c] - X[labels == c].mean(axis=0)) ** 2).sum() for c in set(labels))


def all_partitions(n, k):
    """Every partition of n things into exactly k groups."""

    def grow(start, used):
        if len(start) == n:
            if used == k:
                yield np.array(start, np.int32)
            return
        for label in range(min(used + 1, k)):
            yield from grow([*start, label], max(used, label + 1))

    return grow([0], 1)


def same_partition(a, b):
    return len(set(zip(a, b, strict=True))) == len(set(a)) == len(set(b))


class OnlyWhole(ClusterMixin, BaseEstimator):
    """A clusterer that fails on a part of the rows, so it cannot be repeated."""

    def __init__(self, n_clusters, n_rows):
        self.n_clusters, self.n_rows = n_clusters, n_rows

    def fit(self, X):
        assert len(X) == self.n_rows
        self.labels_ = KMeans(self.n_clusters, n_init=10, random_state=0).fit_predict(X)
        return self
