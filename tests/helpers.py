"""Test data, and slow but plain implementations to check the fast ones against."""

from itertools import combinations

import numpy as np
from hypothesis import strategies as st
from scipy.stats import entropy
from sklearn import metrics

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


def plain_cluster_weights(labels, gate):
    """w(c) as docs/objectives.md defines it, keyed by (member, label)."""

    def is_copy(a, b):
        both = (a >= 0) & (b >= 0)
        return both.sum() > 1 and same_partition(a[both], b[both])

    testimony = gate / [sum(is_copy(a, b) for b in labels.T) for a in labels.T]
    weights = {}
    for m, column in enumerate(labels.T):
        trust = {}
        for label in set(column) - {-1}:
            inside = labels[column == label]
            saw = [j for j in range(labels.shape[1]) if (inside[:, j] >= 0).any()]
            bits = [label_entropy(inside[inside[:, j] >= 0, j]) / np.log(2) for j in saw]
            trust[label] = (
                np.exp(-np.average(bits, weights=testimony[saw]) / 0.28) if gate[m] else 0
            )
        of_member = np.mean([trust[label] for label in column if label >= 0])
        weights |= {
            (m, c): gate[m] * np.sqrt(r * of_member) / np.sum(column == c) ** 0.3
            for c, r in trust.items()
        }
    total = sum(w * np.sum(labels[:, m] == c) for (m, c), w in weights.items())
    return {key: w / total for key, w in weights.items()}


def plain_information(labels, consensus, gate):
    total, weights = 0.0, plain_cluster_weights(labels, gate)
    for m, column in enumerate(labels.T):
        seen = column >= 0
        clusters = [(w, column == label) for (of, label), w in weights.items() if of == m and w > 0]
        whole = label_entropy(consensus[seen])
        if whole > 0 and len(clusters) > 1:
            mass = [w * rows.sum() for w, rows in clusters]
            own = np.average(
                [np.log(seen.sum() / rows.sum()) for _, rows in clusters], weights=mass
            )
            told = [whole - label_entropy(consensus[rows]) for _, rows in clusters]
            total += np.dot(mass, told) / min(whole, own) ** 0.92
    return total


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
