"""Accuracy of `deapclust cluster` on UCI files, beside single algorithms."""

import tempfile
from pathlib import Path

import pandas as pd
from common import OTHER_UCI_FILES, UCI_FILES, parse, run_parts, scaled, show, verdict
from joblib import Parallel, delayed
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture

from deapclust.cli.main import main


def cluster_file(path, seed):
    table = pd.read_csv(path, dtype=str, keep_default_na=False).sample(frac=1, random_state=seed)
    k = table["class"].nunique()
    with tempfile.TemporaryDirectory() as folder:
        shuffled, out = Path(folder) / "data.csv", Path(folder) / "labels.csv"
        table.to_csv(shuffled, index=False)
        command = ["cluster", shuffled, "-k", k, "--truth", "class", "--seed", seed, "--out", out]
        main([*map(str, command), "--jobs=1", "--quiet"])
        found = {"deapclust": pd.read_csv(out)["cluster"]}
    truth, X = table.pop("class"), scaled(table)
    singles = {
        "k-means": KMeans(k, random_state=seed),
        "mixture": GaussianMixture(k, random_state=seed),
        "Ward": AgglomerativeClustering(k),
    }
    found |= {name: model.fit_predict(X) for name, model in singles.items()}
    return {"file": path.stem, "rows": len(X)} | {
        name: adjusted_rand_score(truth, z) for name, z in found.items()
    }


def measure(names):
    paths = [options.data / "uci" / f"{name}.csv" for name in names]
    runs = Parallel(-1)(
        delayed(cluster_file)(path, seed) for seed in range(options.seeds) for path in paths
    )
    means = pd.DataFrame(runs).groupby("file").mean()
    small = means[means.pop("rows") <= 1000].mean()
    show(means)
    show({"all": means.mean(), "up to 1,000 rows": small})
    return means.mean(), small


def thirty():
    means, small = measure(UCI_FILES)
    verdict("mean ARI", means["deapclust"], low=0.41)
    lead = small["deapclust"] - small.drop("deapclust").max()
    verdict("lead on the best single algorithm, small files", lead, low=0.02)


if __name__ == "__main__":
    options = parse(__doc__, parts="", seeds=5)
    run_parts({"thirty": thirty, "others": lambda: measure(OTHER_UCI_FILES)}, options.parts)
