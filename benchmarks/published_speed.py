"""Speed of the published algorithms on vowel: population 50, 200 iterations, 3 base partitions."""

import timeit

import pandas as pd
from common import parse, show, timed, verdict
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import minmax_scale

import deapclust as dc

NAMES = ["ga", "pso", "aco", "bco", "cro", "cro1", "cro2", "cro3"]

options = parse(__doc__, repeats=3)
X = minmax_scale(pd.read_csv(options.data / "uci" / "vowel.csv").drop(columns="class"))
labels = dc.EnsembleClustering(11, base="published").fit(X).base_partitions_


def seconds(algorithm, objective, iterations):
    settings = {"params": {"population": 50}, "stop": dc.Stop(iterations=iterations), "X": X}
    return timed(dc.consensus, labels, 11, algorithm, objective, "published", **settings)[1]


times = pd.DataFrame(index=NAMES, columns=["ari", "davies_bouldin"], dtype=float)
for name in NAMES:
    for objective in times:
        seconds(name, objective, 30)  # compiles
        runs = [seconds(name, objective, 200) for _ in range(options.repeats)]
        times.loc[name, objective] = pd.Series(runs).median()
show(times, 2)
allowed = pd.Series(1, NAMES).mask(times.index == "bco", 3)
verdict("worst share of the time allowed, ari", (times["ari"] / allowed).max(), high=1)
verdict("the same, davies_bouldin", (times["davies_bouldin"] / allowed / 3).max(), high=1)

toolbox = dc.make_toolbox(dc.Ensemble(labels), 11, "ari", "published")
(individual,) = toolbox.population(1)
found, columns = individual.labels, list(labels.to_numpy().T)
ours = min(timeit.repeat(lambda: toolbox.evaluate(individual), number=1000, repeat=5)) / 1000
theirs = (
    min(timeit.repeat(lambda: [adjusted_rand_score(c, found) for c in columns], number=20)) / 20
)
print(f"one evaluation: {ours * 1e6:.1f} microseconds; scikit-learn: {theirs * 1e6:.0f}")
verdict("times as fast as scikit-learn", theirs / ours, low=100)
