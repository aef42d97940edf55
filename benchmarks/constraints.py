"""What random true pairs add to the consensus of the public pools, beside COP-k-means."""

import numpy as np
import pandas as pd
from common import OTHER_POOLS, STANDARD_POOLS, halves, parse, pool_draws, show, timed, verdict
from joblib import Parallel, delayed
from peers import cop_kmeans
from sklearn.metrics import adjusted_rand_score

import deapclust as dc


def true_pairs(truth, n_pairs, rng):
    pairs = rng.integers(len(truth), size=(n_pairs, 2))
    is_same = truth[pairs[:, 0]] == truth[pairs[:, 1]]
    return pairs[is_same], pairs[~is_same]


def n_broken(labels, must_link, cannot_link):
    apart = labels[must_link[:, 0]] != labels[must_link[:, 1]]
    return apart.sum() + (labels[cannot_link[:, 0]] == labels[cannot_link[:, 1]]).sum()


def on_pool(data, name, n_draws, shares):
    runs = []
    for draw, (labels, truth, k) in enumerate(pool_draws(data, name, n_draws)):
        free = adjusted_rand_score(truth, dc.consensus(labels, k).labels)
        for share in shares:
            rng = np.random.default_rng(draw)
            pairs = true_pairs(truth, round(share * len(truth)), rng)
            found, seconds = timed(
                dc.consensus, labels, k, must_link=pairs[0], cannot_link=pairs[1]
            )
            theirs = cop_kmeans(labels, k, *pairs, rng)
            runs.append(
                {
                    "pool": name,
                    "pairs a row": share,
                    "no pairs": free,
                    "deapclust": adjusted_rand_score(truth, found.labels),
                    "COP-k-means": adjusted_rand_score(truth, theirs),
                    "seconds": seconds,
                    "broken": n_broken(found.labels, *pairs),
                    "COP's broken": n_broken(theirs, *pairs),
                }
            )
    return pd.DataFrame(runs)


if __name__ == "__main__":
    options = parse(__doc__, draws=3, shares="0.1,1")
    shares, names = list(map(float, options.shares.split(","))), STANDARD_POOLS + OTHER_POOLS
    jobs = (delayed(on_pool)(options.data, name, options.draws, shares) for name in names)
    runs = pd.concat(Parallel(-1)(jobs))
    runs["half"] = runs["pool"].map(halves(STANDARD_POOLS)).fillna("the other five")
    show(runs.groupby(["pairs a row", "half"]).mean(numeric_only=True))
    standard = runs[runs["pool"].isin(STANDARD_POOLS) & (runs["pairs a row"] == 1)]
    gain = (standard["deapclust"] - standard["no pairs"]).mean()
    verdict("gain in ARI on the standard 15, with a pair a row", gain, low=0.10)
    verdict("pairs broken", runs["broken"].sum(), high=0)
