"""How often `auto` finds planted clusters, and says that structureless data have none."""

import numpy as np
import pandas as pd
from common import noisy_copies, parse, verdict
from joblib import Parallel, delayed
from scipy.spatial.distance import pdist

import deapclust as dc


def chosen_and_true_k(kind, seed):
    rng = np.random.default_rng([seed, 1000])
    k, n_rows, n_features = 2 + seed % 9, rng.choice([150, 300, 600]), rng.choice([2, 5, 15])
    if kind == "planted labels":
        labels, _ = noisy_copies(n_rows, rng.choice([10, 20]), k, rng.uniform(0.05, 0.3), seed)
        return dc.consensus(labels).n_clusters, k
    X = rng.normal(size=(n_rows, n_features))
    if kind == "planted features":  # centres at least 8 standard deviations apart
        centres = max(
            rng.normal(size=(50, k, n_features)), key=lambda centres: pdist(centres).min()
        )
        shares = rng.uniform(1, 3, k)
        X += (8 * centres / pdist(centres).min())[rng.choice(k, n_rows, p=shares / shares.sum())]
    elif kind == "elongated Gaussian":
        X[:, 0] *= 8
        X = X @ np.linalg.qr(rng.normal(size=(n_features, n_features)))[0]
    elif kind == "uniform noise":
        X = rng.random(X.shape)
    elif kind == "lognormal":
        X = np.exp(X)
    # The scan does not depend on the recipe, so the cheap one saves time.
    model = dc.EnsembleClustering(
        "auto", base="published", scale="minmax", stop=dc.Stop(iterations=0)
    )
    return model.fit(X).n_clusters_, k if kind == "planted features" else 1


if __name__ == "__main__":
    options = parse(__doc__, data=False, planted=100, structureless=20)
    cases = dict.fromkeys(["planted labels", "planted features"], (options.planted, 0.95))
    cases |= dict.fromkeys(
        ["round Gaussian", "elongated Gaussian", "uniform noise", "lognormal"],
        (options.structureless, 0.9),
    )
    for kind, (n_cases, target) in cases.items():
        found = pd.DataFrame(
            Parallel(-1)(delayed(chosen_and_true_k)(kind, seed) for seed in range(n_cases))
        )
        verdict(f"{kind}, share right of {n_cases}", (found[0] == found[1]).mean(), low=target)
        print("  chosen and true k where wrong:", found[found[0] != found[1]].to_numpy().tolist())
