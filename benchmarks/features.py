"""Accuracy of `deapclust cluster` on 30 UCI files, and its cost on a wide and a long table."""

import tempfile
from pathlib import Path

import pandas as pd
from common import UCI_FILES, parse, show, timed, verdict
from joblib import Parallel, delayed
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

import deapclust as dc
from deapclust.cli.main import main


def cluster_file(path, seed):
    truth = pd.read_csv(path, keep_default_na=False)["class"]
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder) / "labels.csv"
        command = ["cluster", path, "-k", truth.nunique(), "--truth", "class", "--seed", seed]
        _, seconds = timed(main, [*map(str, command), "--jobs=1", "--quiet", f"--out={out}"])
        return path.stem, adjusted_rand_score(truth, pd.read_csv(out)["cluster"]), seconds


if __name__ == "__main__":
    options = parse(__doc__, seeds=1)
    runs = Parallel(-1)(
        delayed(cluster_file)(options.data / "uci" / f"{name}.csv", seed)
        for name in UCI_FILES
        for seed in range(options.seeds)
    )
    means = pd.DataFrame(runs, columns=["file", "ari", "seconds"]).groupby("file").mean()
    show(means)
    verdict("mean ARI", means["ari"].mean(), low=0.385)
    for shape in (200, 20_000), (100_000, 20):
        X, truth = make_blobs(*shape, centers=5, cluster_std=4, random_state=0)
        labels, seconds = timed(dc.EnsembleClustering(5).fit_predict, X)
        print(f"{shape}: {seconds:.1f} s, ARI {adjusted_rand_score(truth, labels):.3f}")
