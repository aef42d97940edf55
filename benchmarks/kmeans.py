"""The k-means searches on minimum-sum-of-squares instances, beside their peers."""

from itertools import product

import numpy as np
import pandas as pd
from common import parse, run_parts, scaled, show, timed, verdict
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs

import deapclust as dc

LARGE = ["u1060", "pcb3038", "page-blocks", "pendigits"]
# instance, k: the prototype's excess in percent and its seconds
PROTOTYPE = {
    ("iris", 10): (0.31, 0.26),
    ("ruspini", 10): (1.25, 0.13),
    ("gr202", 20): (3.95, 0.58),
    ("gr666", 10): (0.19, 1.53),
}

options = parse(__doc__, parts="", seeds=5)
SEEDS = range(options.seeds)
known = pd.read_csv(options.data / "mssc" / "best_known.csv").set_index(["instance", "k"])


def load(name):
    return np.loadtxt(options.data / "mssc" / f"{name}.csv", delimiter=",")


def excess(sse, name, k):
    return 100 * (sse / known.loc[(name, k), "sse"] - 1)


def optima():
    runs = []
    for (name, k), seed in product(known.index[known["proven_optimal"]], SEEDS):
        model, seconds = timed(dc.EvolutionaryKMeans(k, random_state=seed).fit, load(name))
        runs.append((name, k, seed, excess(model.inertia_, name, k), seconds))
    runs = pd.DataFrame(runs, columns=["instance", "k", "seed", "excess %", "s"])
    reached = runs["excess %"] <= 2e-3
    show(runs[~reached], 4)
    verdict(
        "optima reached of 47, on the worst seed", reached.groupby(runs["seed"]).sum().min(), 47
    )
    verdict("seconds for all, a seed", runs["s"].sum() / len(SEEDS), high=40)


def easy_tables(seed):
    """Each kind's name, rows, k and weights."""
    rng = np.random.default_rng(seed)

    def blobs(n_rows=100_000, n_features=10, k=4, spread=1.0):
        return make_blobs(n_rows, n_features, centers=k, cluster_std=spread, random_state=seed)[0]

    far = 150 * rng.normal(size=(3, 10)).repeat(5, axis=0) + rng.normal(size=(15, 10))
    yield "100,000 x 10, 4 blobs", blobs(), 4, None
    yield "1,000,000 rows", blobs(1_000_000), 4, None
    yield "20 blobs", blobs(k=20), 20, None
    yield "30,000 x 100, 8 blobs", blobs(30_000, 100, 8), 8, None
    yield "2 features, 3 blobs", blobs(n_features=2, k=3), 3, None
    yield "8 overlapping blobs", blobs(k=8, spread=5), 8, None
    yield "3 far clusters of 5 rows", np.vstack([blobs(), far]), 7, None
    yield "skewed weights", blobs(), 4, rng.lognormal(0, 2, 100_000)
    yield "repeated rows", blobs(10_000).repeat(10, axis=0), 4, None


def hard_tables(seed):
    """As `easy_tables`, but the starts disagree."""
    rng = np.random.default_rng(seed)
    blobs = make_blobs(100_000, 10, centers=4, random_state=seed)[0]
    yield "4 blobs at k = 10", blobs, 10, None
    yield "one blob at k = 8", rng.normal(size=(100_000, 10)), 8, None
    yield "a filled square at k = 20", rng.random((100_000, 2)), 20, None


def beside_kmeans(tables):
    runs = []
    for seed in SEEDS:
        for name, X, k, weights in tables(seed):
            peer = KMeans(k, n_init=10, random_state=seed)
            model = dc.EvolutionaryKMeans(k, random_state=seed)
            theirs, ours = (timed(one.fit, X, sample_weight=weights)[1] for one in (peer, model))
            runs.append((name, theirs, ours, ours / theirs, model.inertia_ / peer.inertia_))
    runs = pd.DataFrame(runs, columns=["table", "KMeans s", "our s", "time ratio", "SSE ratio"])
    summary = {"KMeans s": "median", "our s": "median", "time ratio": "max", "SSE ratio": "max"}
    show(runs.groupby("table", sort=False).agg(summary), 6)
    return runs


def easy():
    runs = beside_kmeans(easy_tables)
    verdict("largest ratio of our time to KMeans'", runs["time ratio"].max(), high=2)
    verdict("largest ratio of our SSE to KMeans'", runs["SSE ratio"].max(), high=1 + 1e-6)


def fit_within(X, k, seconds, seed):
    """Stop early enough that the whole fit, set-up included, takes no longer than `seconds`."""
    share = 0.8
    while True:
        model = dc.EvolutionaryKMeans(k, stop=dc.Stop(seconds=share * seconds), random_state=seed)
        took = timed(model.fit, X)[1]
        if took <= seconds or share < 0.1:
            return model.inertia_ if took <= seconds else np.inf
        share *= 0.7


def equal_time():
    from bkmeans import BKMeans

    peers = {
        "KMeans": lambda k, seed: KMeans(k, n_init=10, random_state=seed),
        "bkmeans": lambda k, seed: BKMeans(n_clusters=k, random_state=seed),
    }
    runs = []
    for name in LARGE:
        X = load(name)
        for k, peer, seed in product((10, 20, 30, 50, 100), peers, SEEDS):
            theirs, seconds = timed(peers[peer](k, seed).fit, X)
            sses = theirs.inertia_, fit_within(X, k, seconds, seed)
            runs.append((peer, name, k, seed, seconds, *(excess(sse, name, k) for sse in sses)))
    runs = pd.DataFrame(
        runs, columns=["peer", "instance", "k", "seed", "s", "their excess %", "our excess %"]
    )
    runs["no higher"] = runs["our excess %"] <= runs["their excess %"] + 1e-7
    show(runs.drop(columns="seed").groupby(["peer", "instance", "k"]).mean())
    show(runs.pivot_table("no higher", "peer", "seed", "sum"))
    for peer, cases in runs.groupby("peer"):
        verdict(f"cases of 20 with SSE no higher than {peer}", 20 * cases["no higher"].mean(), 19)


def hgmeans_time_to_reach(X, k, goal):
    """It has no callback, so its iterations grow until one run gets there; that run is timed."""
    from hgmeans import PyHGMeans

    rows, seconds, iterations = X.tolist(), 0, 1
    while seconds < 5:
        (labels,), seconds = timed(PyHGMeans().run, rows, [0] * len(rows), 10, iterations, 1, [k])
        groups = pd.DataFrame(X).groupby(np.array(labels))
        if ((X - groups.transform("mean").to_numpy()) ** 2).sum() <= goal:
            return seconds
        iterations *= 2
    return np.inf


def hgmeans():
    runs = []
    for name, k in [
        ("glass", 30),
        ("gr666", 20),
        ("u1060", 10),
        ("u1060", 30),
        ("pcb3038", 10),
        ("pcb3038", 20),
        ("page-blocks", 20),
        ("pendigits", 10),
    ]:
        X, goal = load(name), known.loc[(name, k), "sse"] * 1.0001
        reached = [lambda run, goal=goal: run.best.fitness.values[0] <= goal]
        model, ours = timed(
            dc.EvolutionaryKMeans(k, stop=dc.Stop(seconds=10)).fit, X, callbacks=reached
        )
        runs.append(
            (name, k, ours if model.inertia_ <= goal else np.inf, hgmeans_time_to_reach(X, k, goal))
        )
    runs = pd.DataFrame(runs, columns=["instance", "k", "ours", "hgmeans"])
    show(runs)
    verdict("largest ratio of our time to hgmeans'", (runs["ours"] / runs["hgmeans"]).max(), high=1)


def mptaco():
    runs = {}
    for (name, k), (their_excess, their_seconds) in PROTOTYPE.items():
        fits = [
            timed(dc.EvolutionaryKMeans(k, algorithm="mptaco", random_state=seed).fit, load(name))
            for seed in range(10)
        ]
        runs[name] = {
            "excess %": np.mean([excess(model.inertia_, name, k) for model, _ in fits]),
            "prototype's": their_excess,
            "speed-up": their_seconds / np.median([seconds for _, seconds in fits]),
        }
    runs = pd.DataFrame(runs).T
    show(runs)
    verdict("mean excess, %", runs["excess %"].mean(), high=1.4)
    verdict("least speed-up on the prototype's recorded times", runs["speed-up"].min(), low=2)
    X = scaled(pd.read_csv(options.data / "uci" / "abalone.csv").drop(columns="class"))
    verdict(
        "abalone, seconds", timed(dc.EvolutionaryKMeans(28, algorithm="mptaco").fit, X)[1], high=10
    )


for algorithm in ("memetic", "mptaco"):
    dc.EvolutionaryKMeans(3, algorithm=algorithm).fit(load("iris"))  # compiles
run_parts(
    {
        "optima": optima,
        "easy": easy,
        "hard": lambda: beside_kmeans(hard_tables),
        "equal-time": equal_time,
        "hgmeans": hgmeans,
        "mptaco": mptaco,
    },
    options.parts,
)
