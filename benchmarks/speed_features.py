"""The time from features to labels with no k, beside each field's usual tool.

Each run has a process of its own, and is timed after a small one has loaded the compiled code.
"""

import numpy as np
import pandas as pd
from common import in_fresh_process, parse, run_parts, show, timed, verdict
from scipy import sparse
from sklearn.metrics import adjusted_rand_score


def cells(n_cells, n_genes=15_000, k=12):
    """Counts, in about 5% of the matrix, with uneven depths and types of uneven size."""
    rng = np.random.default_rng(0)
    is_marker = rng.random((k, n_genes)) < 0.03
    rates = rng.lognormal(0, 1.5, n_genes) * np.where(
        is_marker, rng.lognormal(0, 1.5, (k, n_genes)), 1
    )
    truth = rng.choice(k, n_cells, p=rng.dirichlet(np.full(k, 3)))
    depths = rng.lognormal(7, 0.4, n_cells).astype(int)
    parts = []
    for kind in range(k):
        rows = np.repeat(np.flatnonzero(truth == kind), depths[truth == kind])
        genes = rng.choice(n_genes, len(rows), p=rates[kind] / rates[kind].sum())
        places = rows.astype(np.int32), genes.astype(np.int32)
        parts.append(
            sparse.csr_matrix((np.ones(len(rows), np.float32), places), (n_cells, n_genes))
        )
    return sum(parts), truth


def embeddings(n_rows, width=384, k=40):
    """Unit vectors, which vary most in a few dozen directions."""
    rng = np.random.default_rng(0)
    truth, spreads = rng.integers(k, size=n_rows), np.arange(1, width + 1) ** -0.5
    X = (1.2 * rng.normal(size=(k, width))[truth] + rng.normal(size=(n_rows, width))) * spreads
    X = X @ np.linalg.qr(rng.normal(size=(width, width)))[0]
    return (X / np.linalg.norm(X, axis=1, keepdims=True)).astype(np.float32), truth


def ours(X):
    import deapclust as dc

    return dc.EnsembleClustering("auto").fit_predict(X)


def scanpy(X):
    """Its tutorial's steps."""
    import scanpy as sc

    sparse.csr_array.getnnz = sparse.csr_matrix.getnnz  # scanpy 1.11 calls it
    data = sc.AnnData(X)
    sc.pp.normalize_total(data)
    sc.pp.log1p(data)
    sc.pp.highly_variable_genes(data, n_top_genes=2000)
    sc.tl.pca(data)
    sc.pp.neighbors(data)
    sc.tl.leiden(data, flavor="igraph", n_iterations=2)
    return data.obs["leiden"]


def evoc(X):
    from evoc import EVoC

    return EVoC().fit_predict(X)


def run(tool, make, n_rows):
    tool(make(9000)[0])  # on fewer rows, scanpy seeks neighbours in another way
    X, truth = make(n_rows)
    labels, seconds = timed(tool, X)
    return {"seconds": seconds, "ARI": adjusted_rand_score(truth, labels), "k": len(set(labels))}


def beside(peer, make, n_rows):
    tools = {"deapclust": ours, peer.__name__: peer}
    found = pd.DataFrame(
        {name: in_fresh_process(run, one, make, n_rows) for name, one in tools.items()}
    )
    show(found.T, 2)
    for what in ("seconds", "MB"):
        verdict(
            f"{what}, over {peer.__name__}'s",
            found.iloc[:, 0][what] / found.iloc[:, 1][what],
            high=1,
        )


if __name__ == "__main__":
    parts = {
        "cells": lambda: beside(scanpy, cells, 30_000),
        "many_cells": lambda: beside(scanpy, cells, 100_000),
        "embeddings": lambda: beside(evoc, embeddings, 50_000),
    }
    run_parts(parts, parse(__doc__, data=False, parts="").parts)
