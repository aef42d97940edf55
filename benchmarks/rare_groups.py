"""How many of 14 well separated groups, down to 0.1% of the rows, are found at the true k."""

import time

import numpy as np
import pandas as pd
from common import parse, show, verdict
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.cluster import contingency_matrix

import deapclust as dc

SHARES = np.array([400, 250, 150, 80, 50, 30, 15, 10, 5, 4, 2, 2, 1, 1]) / 1000


def planted(n_rows, n_columns, distance, seed):
    """Gaussian groups of unit variance, whose centres are about `distance` apart."""
    rng = np.random.default_rng(seed)
    truth = rng.permutation(
        np.repeat(np.arange(len(SHARES)), np.round(SHARES * n_rows).astype(int))
    )
    centres = rng.normal(size=(len(SHARES), n_columns)) * distance / np.sqrt(2 * n_columns)
    return centres[truth] + rng.normal(size=(len(truth), n_columns)), truth


def count_found(truth, labels):
    """The groups that share over half of their union with some cluster."""
    shared = contingency_matrix(truth, labels)
    unions = shared.sum(axis=0) + shared.sum(axis=1, keepdims=True) - shared
    return np.count_nonzero(2 * shared > unions)


def measure(n_rows, n_columns, distance, seed):
    X, truth = planted(n_rows, n_columns, distance, seed)
    start = time.process_time()
    labels = dc.EnsembleClustering(len(SHARES), random_state=seed).fit_predict(X)
    return {
        "columns": n_columns,
        "seconds": time.process_time() - start,
        "found": count_found(truth, labels),
        "ari": adjusted_rand_score(truth, labels),
    }


if __name__ == "__main__":
    options = parse(__doc__, data=False, rows=50_000, columns="20,50,60,200", distance=20, seeds=3)
    runs = pd.DataFrame(
        measure(options.rows, int(n_columns), options.distance, seed)
        for n_columns in options.columns.split(",")
        for seed in range(options.seeds)
    )
    show(runs.groupby("columns").mean())
    verdict("fewest groups found", runs["found"].min(), low=len(SHARES))
