"""The k-means searches on minimum-sum-of-squares instances, beside their peers."""

import numpy as np
import pandas as pd
from common import parse, run_parts, scaled, show, timed, verdict
from sklearn.cluster import KMeans

import deapclust as dc

LARGE = ["u1060", "pcb3038", "page-blocks", "pendigits"]
# instance, k: the prototype's excess in percent and its seconds
PROTOTYPE = {
    ("iris", 10): (0.31, 0.26),
    ("ruspini", 10): (1.25, 0.13),
    ("gr202", 20): (3.95, 0.58),
    ("gr666", 10): (0.19, 1.53),
}

options = parse(__doc__, parts="")
known = pd.read_csv(options.data / "mssc" / "best_known.csv").set_index(["instance", "k"])


def load(name):
    return np.loadtxt(options.data / "mssc" / f"{name}.csv", delimiter=",")


def excess(sse, name, k):
    return 100 * (sse / known.loc[(name, k), "sse"] - 1)


def optima():
    runs = []
    for name, k in known.index[known["proven_optimal"]]:
        model, seconds = timed(dc.EvolutionaryKMeans(k).fit, load(name))
        runs.append(
            {"instance": name, "k": k, "excess %": excess(model.inertia_, name, k), "s": seconds}
        )
    runs = pd.DataFrame(runs)
    show(runs[runs["excess %"] > 2e-3], 4)
    verdict(f"optima reached of {len(runs)}", (runs["excess %"] <= 2e-3).sum(), low=45)
    verdict("seconds for all", runs["s"].sum(), high=40)


def fit_within(X, k, seconds):
    """Stop early enough that the whole fit, set-up included, takes no longer than `seconds`."""
    share = 0.8
    while True:
        model, took = timed(dc.EvolutionaryKMeans(k, stop=dc.Stop(seconds=share * seconds)).fit, X)
        if took <= seconds or share < 0.1:
            return model.inertia_ if took <= seconds else np.inf
        share *= 0.7


def equal_time():
    from bkmeans import BKMeans

    peers = {
        "KMeans": lambda k: KMeans(k, n_init=10, random_state=0),
        "bkmeans": lambda k: BKMeans(n_clusters=k, random_state=0),
    }
    runs = []
    for name in LARGE:
        X = load(name)
        for k in (10, 20, 30, 50, 100):
            for peer, make in peers.items():
                theirs, seconds = timed(make(k).fit, X)
                ours = fit_within(X, k, seconds)
                runs.append(
                    (
                        peer,
                        name,
                        k,
                        seconds,
                        excess(theirs.inertia_, name, k),
                        excess(ours, name, k),
                    )
                )
    runs = pd.DataFrame(
        runs, columns=["peer", "instance", "k", "s", "their excess %", "our excess %"]
    )
    show(runs.sort_values("peer", kind="stable"))
    for peer, cases in runs.groupby("peer"):
        no_higher = cases["our excess %"] <= cases["their excess %"] + 1e-7
        verdict(f"share of cases with SSE no higher than {peer}", no_higher.mean(), low=0.9)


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
    {"optima": optima, "equal-time": equal_time, "hgmeans": hgmeans, "mptaco": mptaco},
    options.parts,
)
