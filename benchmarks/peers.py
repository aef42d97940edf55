"""Other consensus tools, each as a function of (labels, k)."""

import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import numpy as np

# R reads `draws`, one row a base partition, and `k`. Only the call itself is timed.
R_SCRIPT = """
arguments <- commandArgs(TRUE)
draws <- matrix(readBin(arguments[1], "integer", 1e9), nrow = as.integer(arguments[2]))
k <- as.integer(arguments[3])
library({package})
set.seed(0)
took <- system.time(found <- {call})
cat(took[["elapsed"]], found)
"""
CLUE = (
    "cl_class_ids(cl_consensus(cl_ensemble(list = apply(draws, 1, as.cl_partition)), "
    "method = 'HE', control = list(k = k)))"
)


def with_deapclust(labels, k):
    import deapclust as dc

    return dc.consensus(labels, k).labels


def with_deapclust_starts(labels, k):
    """The best of the first population, with no search after it."""
    import deapclust as dc

    return dc.consensus(labels, k, params={"iterations": 0}).labels


def with_cchbgf(labels, k):
    from ccHBGF import find_consensus

    return find_consensus(labels, n_clusters=k, random_state=0)


def with_ivc(labels, k):
    from ivc.algorithms import iterative_voting_consensus

    return iterative_voting_consensus(labels.astype(np.int64), k, verbose=False)


def dawid_skene(labels, steps=100):
    """Each row's likeliest label, by plain EM from the majority vote; -1 is no vote."""
    votes = (labels[:, :, None] == np.arange(labels.max() + 1)).astype(float)
    classes = votes.sum(axis=1) / votes.sum(axis=(1, 2))[:, None]
    for _ in range(steps):
        tables = np.einsum("rc,rml->mcl", classes, votes) + 0.01
        tables /= tables.sum(axis=2, keepdims=True)
        odds = np.log(classes.mean(axis=0)) + np.einsum("rml,mcl->rc", votes, np.log(tables))
        classes = np.exp(odds - odds.max(axis=1, keepdims=True))
        classes /= classes.sum(axis=1, keepdims=True)
    return classes.argmax(axis=1)


def cop_kmeans(labels, k, must_link, cannot_link, rng, steps=10):
    """Wagstaff et al.'s method on the one-hot labels, from a converged k-means.

    Must-linked rows are placed together. Where the original gives up, a row takes its nearest
    centre, so a few pairs may be broken.
    """
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components
    from sklearn.cluster import KMeans
    from sklearn.preprocessing import OneHotEncoder

    X, n = OneHotEncoder().fit_transform(labels), len(labels)
    joined = csr_array((np.ones(len(must_link)), tuple(must_link.T)), shape=(n, n))
    n_groups, group_of = connected_components(joined)
    sums, sizes = csr_array((np.ones(n), (group_of, np.arange(n)))) @ X, np.bincount(group_of)
    rivals = {}
    for one, other in group_of[cannot_link].tolist():
        rivals.setdefault(one, []).append(other)
        rivals.setdefault(other, []).append(one)
    centres = KMeans(k, n_init=3, random_state=0).fit(X).cluster_centers_
    for _ in range(steps):
        costs = np.outer(sizes, (centres**2).sum(axis=1)) - 2 * sums @ centres.T
        ranked = costs.argsort(axis=1)
        clusters, placed = ranked[:, 0].copy(), {}
        for group in rng.permutation(list(rivals)).tolist():
            taken = {placed.get(rival) for rival in rivals[group]}
            free = (cluster for cluster in ranked[group].tolist() if cluster not in taken)
            clusters[group] = placed[group] = next(free, clusters[group])
        members = csr_array((np.ones(n_groups), (clusters, np.arange(n_groups))), (k, n_groups))
        centres = (members @ sums).toarray() / np.maximum(members @ sizes, 1)[:, None]
    return clusters[group_of]


def salso(labels, most_clusters=0, loss="binder"):
    loss = {"binder": "binder()", "vi": "VI()"}[loss]
    return _in_r("salso", f"salso(draws, {loss}, maxNClusters = k)", labels, most_clusters)


def clue(labels, k):
    return _in_r("clue", CLUE, labels, k)


@cache
def r_has(package):
    probe = ["Rscript", "-e", f"library({package})"]
    return (
        bool(shutil.which("Rscript")) and subprocess.run(probe, capture_output=True).returncode == 0
    )


def _in_r(package, call, labels, k):
    """Its labels, and the seconds of its own call, without starting R."""
    script = R_SCRIPT.format(package=package, call=call).strip().replace("\n", "; ")
    with tempfile.TemporaryDirectory() as folder:
        draws = Path(folder) / "draws"
        (labels.astype(np.int32) + 1).tofile(draws)
        command = ["Rscript", "-e", script, draws, labels.shape[1], k]
        done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True)
    seconds, *found = done.stdout.split()
    return np.array(found, int) - 1, float(seconds)
