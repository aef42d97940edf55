"""Several tables about the same rows, at the true k, beside similarity network fusion (snfpy)."""

import numpy as np
import pandas as pd
from common import parse, show, timed, verdict
from feature_sets import leading, leiden, list_sets, load_tables, score
from sklearn.cluster import spectral_clustering
from sklearn.preprocessing import scale
from sklearn.utils import check_array

import deapclust as dc
from deapclust.tables.blocks import join_tables
from deapclust.views.blocks import view_of
from deapclust.views.view import Coding

NOISE_WIDTHS = (3, 50, 2000)


def fused(tables, k, seed, **distance):
    """With the neighbours and the width of snfpy's tutorial."""
    import snf

    # It passes a keyword that scikit-learn has dropped.
    snf.compute.check_array = lambda X, **_: check_array(X)
    affinities = snf.make_affinity(list(tables), K=20, mu=0.5, **distance)
    return spectral_clustering(snf.snf(affinities, K=20), n_clusters=k, random_state=seed)


def fused_after_ours(tables, k, seed):
    """By angle, once each table has been scaled and reduced as deapclust does it."""
    points = [one.points for one in view_of(join_tables(tables), Coding()).blocks]
    return fused(points, k, seed, metric="cosine", normalize=False)


def equal_blocks(tables, k, seed):
    """Leiden, after each table is standardised, reduced and given the same total variance."""
    blocks = [leading(scale(one), seed) for one in tables.values()]
    return leiden(np.hstack([one / np.sqrt(one.var(axis=0).sum()) for one in blocks]), k, seed)


def measure(name, half, seed):
    tables, truth, k = load_tables(options.data, name, seed)
    fit = dc.EnsembleClustering(k, random_state=seed).fit_predict
    labels, seconds = timed(fit, tables)
    noise = np.random.default_rng(seed).normal(size=(len(truth), NOISE_WIDTHS[seed % 3]))
    noise += seed % 2 * noise[:, :1]  # columns may be correlated, and hold no groups
    row = {"half": half, "name": name, "deapclust": score(truth, labels), "seconds": seconds}
    row["with noise"] = score(truth, fit(tables | {"noise": noise}))
    row["as one table"] = score(truth, fit(np.hstack(list(tables.values()))))
    if seed < options.peers:
        labels, row["SNF's seconds"] = timed(fused, tables.values(), k, seed, metric="euclidean")
        row |= {"SNF": score(truth, labels), "Leiden": score(truth, equal_blocks(tables, k, seed))}
        row["SNF, our scaling"] = score(truth, fused_after_ours(tables, k, seed))
    return row


if __name__ == "__main__":
    options = parse(__doc__, seeds=3, peers=1)
    sets = [one[1:] for one in list_sets(options.data, ["views"])]
    measure(*sets[0], 0)  # so that no import is timed
    runs = pd.DataFrame(measure(*one, seed) for one in sets for seed in range(options.seeds))
    means = runs.groupby(["half", "name"]).mean()
    show(means)
    show(means.mean())
    verdict("mean ARI", runs["deapclust"].mean(), low=0.73)
    verdict("fall with noise", (runs["deapclust"] - runs["with noise"]).mean(), high=0.02)
