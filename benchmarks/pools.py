"""Accuracy and time of the defaults on the public pools of base partitions."""

import pandas as pd
from common import STANDARD_POOLS, noisy_copies, parse, pool_draws, show, timed, verdict
from sklearn.metrics import adjusted_rand_score

import deapclust as dc

options = parse(__doc__, draws=20)
dc.consensus(noisy_copies(20_000)[0], 10)  # compiles
runs = []
for pool in STANDARD_POOLS:
    for labels, truth, k in pool_draws(options.data, pool, options.draws):
        result, seconds = timed(dc.consensus, labels, k)
        runs.append((pool, adjusted_rand_score(truth, result.labels), seconds))
means = pd.DataFrame(runs, columns=["pool", "ari", "seconds"]).groupby("pool").mean()
show(means)
verdict("mean ARI", means["ari"].mean(), low=0.45)
verdict("mean seconds", means["seconds"].mean(), high=1)
