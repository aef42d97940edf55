"""How much ARI falls when half as many junk base partitions are added again."""

import numpy as np
import pandas as pd
from common import STANDARD_POOLS, parse, pool_draws, show, verdict
from joblib import Parallel, delayed
from sklearn.metrics import adjusted_rand_score

import deapclust as dc


def junk_tables(labels, truth, k, rng):
    n_rows, n_junk = len(labels), labels.shape[1] // 2
    worst = min(labels.T, key=lambda column: adjusted_rand_score(truth, column))
    return {
        "none": labels[:, :0],
        "random": rng.integers(k, size=(n_rows, n_junk)),
        "near-singleton": rng.integers(2 * n_rows, size=(n_rows, n_junk)),
        "copies of a random one": np.tile(rng.integers(k, size=(n_rows, 1)), n_junk),
        "copies of the worst one": np.tile(worst[:, None], n_junk),
    }


def measure(data, pool, n_draws):
    return [
        (pool, kind, dc.consensus(np.hstack([labels, junk]), k, truth=truth).truth_ari)
        for draw, (labels, truth, k) in enumerate(pool_draws(data, pool, n_draws))
        for kind, junk in junk_tables(labels, truth, k, np.random.default_rng([draw, 1])).items()
    ]


if __name__ == "__main__":
    options = parse(__doc__, draws=3)
    runs = Parallel(-1)(
        delayed(measure)(options.data, pool, options.draws) for pool in STANDARD_POOLS
    )
    runs = pd.DataFrame(
        [run for of_pool in runs for run in of_pool], columns=["pool", "junk", "ari"]
    )
    means = runs.pivot_table("ari", "pool", "junk")
    show(means)
    for kind in means.columns.drop("none"):
        verdict(f"fall in ARI, {kind}", (means["none"] - means[kind]).mean(), high=0.01)
