"""Time, peak memory and accuracy from small tables to large ones, beside the peers.

Each run is a fresh process, and each seed makes other data.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from common import (
    in_fresh_process,
    noisy_copies,
    parse,
    peak_memory,
    pool_draws,
    run_parts,
    show,
    timed,
    verdict,
)
from peers import r_has, salso, with_cchbgf, with_deapclust

SMALL_POOLS = ["Aggregation", "Ecoli", "Lung", "UMIST", "VS"]


def on_noisy_copies(method, n_rows, n_members, k, seed):
    method(noisy_copies(20_000)[0], 10)  # compiles
    labels, truth = noisy_copies(n_rows, n_members, k, seed=seed)
    before = peak_memory()
    found, seconds = timed(method, labels, k)
    figures = {"seconds": seconds, "MB before": before}
    return figures | {"labels": np.int16(found), "truth": np.int16(truth)}


def measure(function, *arguments):
    """A row for each seed."""
    from sklearn.metrics import adjusted_rand_score

    runs = [in_fresh_process(function, *arguments, seed) for seed in range(options.seeds)]
    for run in runs:
        run["ari"] = adjusted_rand_score(run.pop("truth"), run.pop("labels"))
    return pd.DataFrame(runs)


def beside_cchbgf(*shape):
    ours, peer = (measure(on_noisy_copies, one, *shape) for one in (with_deapclust, with_cchbgf))
    show(pd.concat({"deapclust": ours, "cchbgf": peer}, axis=1), 6)
    return ours, peer


def million():
    ours, peer = beside_cchbgf(10**6, 20, 10)
    worst = (peer["seconds"] / ours["seconds"]).min()
    verdict("times as fast as cchbgf, on the worst seed", worst, low=10)
    small, ours, peer = (
        runs.median()
        for runs in (measure(on_noisy_copies, with_deapclust, 10**5, 20, 10), ours, peer)
    )
    verdict("ARI above cchbgf's", ours["ari"] - peer["ari"], low=0)
    verdict("share of cchbgf's memory", ours["MB"] / peer["MB"], high=0.5)
    verdict("growth in time from 100,000 rows", ours["seconds"] / small["seconds"], high=12)
    verdict("growth in memory", ours["MB"] / small["MB"], high=12)


def ten_million():
    show(ours := measure(on_noisy_copies, with_deapclust, 10**7, 20, 10), 6)
    verdict("seconds, on the worst seed", ours["seconds"].max(), high=4)
    verdict("peak MB", ours["MB"].max(), high=2000)


def many_clusters():
    ours, peer = beside_cchbgf(20_000, 10, 200)
    verdict("k = 200, times as fast as cchbgf", (peer["seconds"] / ours["seconds"]).min(), low=1)
    ours, _ = beside_cchbgf(20_000, 10, 500)
    verdict("k = 500, seconds", ours["seconds"].max(), high=10)


def small_pools():
    from sklearn.metrics import adjusted_rand_score

    from deapclust.experiments import baseline

    methods = {"deapclust": with_deapclust, "lwea": lambda labels, k: baseline(labels, k, "lwea")}
    runs = []
    for name, method in methods.items():
        method(noisy_copies(200)[0], 10)  # compiles
        for pool in SMALL_POOLS:
            for labels, truth, k in pool_draws(options.data, pool, options.seeds):
                found, seconds = timed(method, labels, k)
                runs.append((name, pool, 1000 * seconds, adjusted_rand_score(truth, found)))
    runs = pd.DataFrame(runs, columns=["method", "pool", "ms", "ari"])
    show(runs.pivot_table(["ms", "ari"], "pool", "method", margins=True))
    times = runs.groupby("method")["ms"].mean()
    verdict("times as long as LWEA", times["deapclust"] / times["lwea"], high=1)


def on_blobs(n_rows, n_features, seed):
    from sklearn.datasets import make_blobs

    import deapclust as dc

    X, truth = make_blobs(n_rows, n_features, centers=10, cluster_std=4, random_state=seed)
    labels, seconds = timed(dc.EnsembleClustering(10).fit_predict, X)
    return {"seconds": seconds, "labels": labels, "truth": truth}


def features():
    runs = {shape: measure(on_blobs, *shape).median() for shape in [(200, 20_000), (10**6, 20)]}
    show({str(shape): run for shape, run in runs.items()})
    verdict("seconds for 1,000,000 x 20", runs[10**6, 20]["seconds"], high=20)
    verdict("peak MB", runs[10**6, 20]["MB"], high=1500)


def posterior_draws(n_rows=5000, n_draws=5000, k=8):
    """Labels drawn from a mixture whose means vary by draw, as from a sampler's posterior."""
    rng = np.random.default_rng(0)
    means = rng.normal(0, 3, (k, 2))
    X = means[rng.integers(k, size=n_rows)] + rng.normal(size=(n_rows, 2))
    draws = np.empty((n_rows, n_draws), np.int32)
    for draw in range(n_draws):
        centres = rng.permutation(means + rng.normal(0, 0.1, means.shape))
        fit = X @ centres.T - (centres**2).sum(axis=1) / 2
        draws[:, draw] = (fit - np.log(rng.exponential(size=fit.shape))).argmax(axis=1)
    return draws


def posterior():
    import deapclust as dc
    from deapclust.experiments import performance

    if not r_has("salso"):
        print("skipped: Rscript with the package salso is not on PATH")
        return
    draws = posterior_draws()
    for loss in ("binder", "vi"):
        dc.consensus(draws[:200, :300], 3, objective=loss)  # compiles
        theirs, their_seconds = salso(draws, loss=loss)
        k, their_loss = len(set(theirs)), performance(theirs, draws, loss)
        ours, seconds = timed(dc.consensus, draws, k, objective=loss)
        print(
            f"{loss}, at salso's k = {k}: {ours.score:.8f} in {seconds:.1f} s; "
            f"salso {their_loss:.8f} in {their_seconds:.1f} s"
        )
        verdict("loss above salso's", round(ours.score - their_loss, 12), high=0)
        verdict("share of salso's time", seconds / their_seconds, high=1)


def run_command(*words):
    def run():
        from deapclust.cli.main import main

        return main([*map(str, words)])

    status, seconds = timed(run)
    assert status == 0
    return {"seconds": seconds}


def commands():
    with tempfile.TemporaryDirectory() as name:
        table, out, page = (Path(name) / file for file in ("labels.csv", "out.csv", "report.html"))
        command = [sys.executable, "-m", "deapclust", "combine", table, "-k", "10", "--out", out]
        times = []
        for seed in range(options.seeds):
            labels = pd.DataFrame(noisy_copies(10**6, seed=seed)[0]).add_prefix("run")
            labels.to_csv(table, index=False)
            times.append(timed(subprocess.run, command, capture_output=True, check=True)[1])
        verdict("combine on a CSV of 1,000,000 x 20, seconds", np.median(times), high=4)
        pendigits = options.data / "uci" / "pendigits.csv"
        done = in_fresh_process(
            run_command,
            "cluster",
            pendigits,
            "-k",
            "2-10",
            "--truth",
            "class",
            "--report",
            page,
            "--out",
            out,
            "--jobs",
            1,
        )
        verdict("pendigits with a scan and a report, seconds", done["seconds"], high=120)
        verdict("peak MB", done["MB"], high=1500)
        verdict("page MB", page.stat().st_size / 1e6, high=3)


if __name__ == "__main__":
    options = parse(__doc__, parts="", seeds=5)
    parts = {
        "million": million,
        "ten-million": ten_million,
        "many-clusters": many_clusters,
        "small-pools": small_pools,
        "features": features,
        "posterior": posterior,
        "commands": commands,
    }
    run_parts(parts, options.parts)
