"""Accuracy from raw features at the true k, with no option set, beside single algorithms.

`--peers N` runs those on the first N seeds.
"""

import numpy as np
import pandas as pd
from common import parse, run_parts, show, timed, verdict
from feature_sets import ALL_FOLDERS, PEER_ROWS, UCI, as_usual, list_sets, load, peers_at, score
from joblib import Parallel, delayed

import deapclust as dc

TARGETS = [0.90, 0.44, 0.52, 0.62, 0.43, 0.25, 0.73, 0.90, 0.58, 0.49, 0.61, 0.61]


def measure(data, folder, name, half, seed, with_peers):
    X, truth, k = load(data, folder, name, seed)
    labels, seconds = timed(dc.EnsembleClustering(k, random_state=seed).fit_predict, X)
    row = {"folder": folder, "name": name, "half": half, "seconds": seconds}
    row["deapclust"] = score(truth, labels)
    if with_peers:
        peers = peers_at(as_usual(folder, X), k, seed)
        row |= {peer: score(truth[:PEER_ROWS], labels) for peer, labels in peers.items()}
    return row


def with_random_columns(data, folder, name, seed):
    """The ARI with one to three random columns, of words or of yes and no, less that without."""
    X, truth, k = load(data, folder, name, seed)
    rng, noisy = np.random.default_rng([seed, len(X)]), X.copy()
    for column in range(1 + seed % 3):
        choices = [["yes", "no"], [0, 1], list("abc"), list("abcdef")][rng.integers(4)]
        noisy[f"random {column}"] = rng.choice(choices, len(X))
    model = dc.EnsembleClustering(k, random_state=seed)
    return score(truth, model.fit_predict(noisy)) - score(truth, model.fit_predict(X))


def folders():
    runs = pd.DataFrame(
        Parallel(-1)(
            delayed(measure)(options.data, *one, seed, seed < options.peers)
            for one in list_sets(options.data, options.folders.split(","))
            for seed in range(options.seeds)
        )
    )
    sets = runs.groupby(["folder", "half", "name"], sort=False).mean()
    means = sets.groupby("folder", sort=False).mean()
    show(sets)
    show(sets.groupby(["half", "folder"]).mean())
    show(means)
    for folder, row in means.drop(columns="seconds").iterrows():
        verdict(f"{folder}, mean ARI", row["deapclust"], low=TARGETS[ALL_FOLDERS.index(folder)])
        if options.peers:
            lead = row["deapclust"] - row.drop("deapclust").max()
            verdict(f"{folder}, lead on the best peer", lead, low=0)


def random_columns():
    changes = Parallel(-1)(
        delayed(with_random_columns)(options.data, folder, name, seed)
        for folder, name, _ in list_sets(options.data, UCI)
        for seed in range(options.seeds)
    )
    print(f"{np.count_nonzero(changes)} of {len(changes)} results changed")
    verdict("mean fall with random columns", -np.mean(changes), high=0.02)


if __name__ == "__main__":
    options = parse(__doc__, parts="", seeds=3, folders=",".join(ALL_FOLDERS), peers=3)
    run_parts({"folders": folders, "random": random_columns}, options.parts)
