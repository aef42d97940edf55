"""The memetic algorithms against each other: at their default budgets, and at equal time."""

import pandas as pd
from common import noisy_copies, parse, pool_draws, show, timed, verdict
from joblib import Parallel, delayed

import deapclust as dc
from deapclust.algorithms.registry import ALGORITHMS

POOLS = ["Caltech20", "Ecoli", "FCT", "IS", "MF", "Semeion", "Texture", "UMIST"]
NAMES = [name for name, algorithm in ALGORITHMS.items() if len(algorithm.needs.objectives) == 1]


def compare(data, pool, n_draws, seconds):
    for name in NAMES:
        dc.consensus(noisy_copies(100)[0], 10, name)  # compiles
    runs = []
    for draw, (labels, _, k) in enumerate(pool_draws(data, pool, n_draws)):
        for name in NAMES:
            for budget, stop in (("default", None), ("equal time", dc.Stop(seconds=seconds))):
                result, took = timed(dc.consensus, labels, k, name, stop=stop)
                runs.append((pool, draw, name, budget, result.score, took))
    return pd.DataFrame(runs, columns=["pool", "draw", "algorithm", "budget", "score", "seconds"])


if __name__ == "__main__":
    options = parse(__doc__, draws=3, seconds=0.2)
    jobs = (delayed(compare)(options.data, pool, options.draws, options.seconds) for pool in POOLS)
    runs = pd.concat(Parallel(-1)(jobs), ignore_index=True)
    runs["gap %"] = 100 - 100 * runs["score"] / runs.groupby(["pool", "draw"])["score"].transform(
        "max"
    )
    show(runs.groupby(["budget", "algorithm"]).agg({"gap %": ["mean", "max"], "seconds": "mean"}))
    verdict(
        "worst gap at the default budget, %",
        runs.query("budget == 'default'")["gap %"].max(),
        high=0.5,
    )
