"""The validity indices as objectives, at the true k, on the UCI files scaled to [0, 1].

Part `classic` sets them against k-means and three linkages, and part `metacluster` against
MetaCluster's GA. `--peer` is the Python of an environment that has MetaCluster and "plotly<6".
Every partition is scored here, by scikit-learn or by the definition. Times are CPU seconds.
"""

import json
import subprocess
import time

import numpy as np
import pandas as pd
from common import OTHER_UCI_FILES, UCI_FILES, parse, run_parts, scaled, show, verdict
from sklearn import metrics
from sklearn.cluster import AgglomerativeClustering, KMeans

import deapclust as dc

# The shortest of UCI_FILES, since the peer's silhouette is slow.
TEN = [
    *("zoo", "lymphography", "iris", "hepatitis", "wine"),
    *("sonar", "seeds", "glass", "new-thyroid", "heart-statlog"),
]
PEERS_NAMES = {"silhouette": "SI", "calinski_harabasz": "CHI", "dunn": "DI"}
# It takes k from the number of labels in `y`. Its own DI measures from centroids and fails on a
# cluster of one row, so it is given the definition.
PEERS_SCRIPT = """
import json, sys, time
import numpy as np
from metacluster import Data, MhaKCentersClustering
from permetrics import ClusteringMetric
from scipy.spatial.distance import cdist

def dunn(metric):
    labels = np.asarray(metric.y_pred)
    distances, together = cdist(metric.X, metric.X), labels[:, None] == labels
    return 0.0 if together.all() else distances[~together].min() / distances[together].max()

ClusteringMetric.DI = dunn
X, k, index = json.load(sys.stdin)
X = np.array(X)
model = MhaKCentersClustering("BaseGA", {"epoch": 100, "pop_size": 50}, seed=0)
started = time.process_time()
model.fit(Data(X, np.arange(len(X)) % k), obj=index, verbose=False)
print(json.dumps([model.predict(X).tolist(), time.process_time() - started]))
"""
# Scores this close are the same but for rounding.
TOLERANCE = 1e-6


def dunn_score(X, labels):
    separation, diameter = np.inf, 0.0
    for rows in np.array_split(np.arange(len(X)), len(X) // 1000 + 1):
        distances, together = metrics.pairwise_distances(X[rows], X), labels[rows, None] == labels
        separation = min(separation, distances.min(where=~together, initial=np.inf))
        diameter = max(diameter, distances.max(where=together, initial=0))
    return separation / diameter


INDICES = {
    "silhouette": metrics.silhouette_score,
    "calinski_harabasz": metrics.calinski_harabasz_score,
    "dunn": dunn_score,
}


def load(name):
    table = pd.read_csv(options.data / "uci" / f"{name}.csv", dtype=str, keep_default_na=False)
    classes = table.pop("class")
    return scaled(table), classes[~classes.isin(["", "?"])].nunique()


def ours(X, k, index):
    """The default fit, with its base partitions; `--seconds` can only end its search sooner."""
    limits = {"stop": dc.Stop(seconds=options.seconds, iterations=200, stagnation=30)}
    model = dc.EnsembleClustering(k, objective=index, scale="none", **limits)
    started = time.process_time()
    labels = model.fit_predict(X)
    seconds = time.process_time() - started
    return INDICES[index](X, labels), seconds


def classic_partitions(X, k):
    linkages = (AgglomerativeClustering(k, linkage=one) for one in ("ward", "average", "single"))
    return [model.fit_predict(X) for model in (KMeans(k, n_init=10, random_state=0), *linkages)]


def classic():
    results = []
    for name in options.sets.split(",") if options.sets else UCI_FILES + OTHER_UCI_FILES:
        X, k = load(name)
        partitions = classic_partitions(X, k)
        for index, measure in INDICES.items():
            best = max(measure(X, labels) for labels in partitions)
            results.append((index, name, len(X), k, best, *ours(X, k, index)))
            print(*results[-1], flush=True)
    columns = ["index", "set", "rows", "k", "theirs", "ours", "seconds"]
    for index, table in compared(results, columns):
        verdict(f"{index}, sets that are worse", (table["gain"] < -TOLERANCE).sum(), high=0)


def metacluster():
    results = []
    for name in options.sets.split(",") if options.sets else TEN:
        X, k = load(name)
        for index, measure in INDICES.items():
            labels, seconds = peers_ga(X, k, index)
            left = len(set(labels))  # it may leave centres empty, and k sways every index
            theirs = measure(X, np.array(labels)), seconds
            results.append((index, name, k, left, *theirs, *ours(X, left, index)))
            print(*results[-1], flush=True)
    columns = ["index", "set", "k", "clusters", "theirs", "their seconds", "ours", "seconds"]
    for index, table in compared(results, columns):
        verdict(f"{index}, sets that are better", (table["gain"] > TOLERANCE).sum(), low=len(table))
        shares = table["seconds"] / table["their seconds"]
        verdict(f"{index}, the largest share of its time", shares.max(), high=0.1)


def peers_ga(X, k, index):
    given = json.dumps([X.tolist(), k, PEERS_NAMES[index]])
    command = [options.peer, "-c", PEERS_SCRIPT]
    output = subprocess.run(command, input=given, stdout=subprocess.PIPE, text=True, check=True)
    return json.loads(output.stdout.splitlines()[-1])


def compared(results, columns):
    results = pd.DataFrame(results, columns=columns).set_index("set")
    results["gain"] = results["ours"] / results["theirs"] - 1
    for index, table in results.groupby("index", sort=False):
        show(table, 4)
        gains = table["gain"]
        print(
            f"{index}: better on {(gains > TOLERANCE).sum()}, worse on "
            f"{(gains < -TOLERANCE).sum()} of {len(gains)}; median gain {gains.median():.1%}"
        )
        yield index, table


if __name__ == "__main__":
    options = parse(__doc__, parts="", sets="", seconds=600.0, peer="python")
    for index in INDICES:  # compile
        ours(*load("glass"), index)
    run_parts({"classic": classic, "metacluster": metacluster}, options.parts)
