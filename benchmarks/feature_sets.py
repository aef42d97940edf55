"""The public sets of features, and the single algorithms that are measured beside deapclust."""

import random
import warnings

import numpy as np
import pandas as pd
from common import OTHER_UCI_FILES, UCI_FILES, halves
from sklearn.cluster import HDBSCAN, AgglomerativeClustering, KMeans, SpectralClustering
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture
from sklearn.neighbors import kneighbors_graph

from deapclust.tables.table import feature_table
from deapclust.views.view import Coding, make_view

UCI = {"uci 30": UCI_FILES, "uci 8": OTHER_UCI_FILES}
FOLDERS = ["shapes", "expression", "images_and_text", "embeddings", *UCI]
ALL_FOLDERS = [
    *FOLDERS,
    "single_cells",
    "cytometry",
    "microbiome",
    "series",
    "views",
    "measurements",
]
# Ward's method holds all distances, and spectral clustering is slow, on more rows than this.
PEER_ROWS = 10_000


def list_sets(data, folders=FOLDERS):
    """(folder, name, half) for each set."""
    for folder in folders:
        names = UCI.get(folder) or sorted(
            path.stem for path in (data / folder).iterdir() if path.suffix in (".npz", ".csv")
        )
        half = halves(UCI_FILES + OTHER_UCI_FILES if folder in UCI else names)
        yield from ((folder, name, half[name]) for name in names)


def load(data, folder, name, seed):
    """The raw features in a random order of rows, the classes with -1 for none, and k."""
    path = data / ("uci" if folder in UCI else folder) / f"{name}.csv"
    if path.exists():
        table = pd.read_csv(path, keep_default_na=False, na_values=[""])
        X = table.sample(frac=1, random_state=seed).reset_index(drop=True)
        truth = pd.factorize(X.pop("class"))[0]
    else:
        with np.load(data / folder / f"{name}.npz") as arrays:
            rows = np.random.default_rng(seed).permutation(len(arrays["truth"]))
            tables = [arrays[key] for key in sorted(arrays) if key.startswith("X")]  # side by side
            X, truth = np.hstack(tables)[rows].astype(float), arrays["truth"][rows].astype(int)
    return X, truth, len(np.unique(truth[truth >= 0]))


def load_tables(data, name, seed):
    """As `load`, with the tables of a set in `views` kept apart."""
    with np.load(data / "views" / f"{name}.npz") as arrays:
        rows = np.random.default_rng(seed).permutation(len(arrays["truth"]))
        tables = {key: arrays[key][rows].astype(float) for key in arrays if key.startswith("X")}
        truth = arrays["truth"][rows].astype(int)
    return tables, truth, len(np.unique(truth))


def score(truth, labels):
    return adjusted_rand_score(truth[truth >= 0], np.asarray(labels)[truth >= 0])


def as_usual(folder, X):
    """As the field prepares them: taxa as centred log ratios, cells as logs of 2,000 genes."""
    if folder == "microbiome":
        return np.log1p(X) - np.log1p(X).mean(axis=1, keepdims=True)
    if folder != "single_cells":
        return X
    if X.max() > 50:  # they are not logs already
        X = np.log1p(1e4 * X / X.sum(axis=1, keepdims=True))
    return X[:, np.argsort(-X.var(axis=0))[:2000]]


def for_peers(X):
    """What a careful user would give a peer: tables scaled and coded, the rest as it is."""
    if isinstance(X, pd.DataFrame):
        return make_view(feature_table(X), Coding("minmax", plain=True)).features
    return X


def leading(X, seed):
    """At most 50 principal components, for the peers that cannot take thousands of columns."""
    return PCA(min(50, len(X) - 1), random_state=seed).fit_transform(X) if X.shape[1] > 50 else X


def leiden(X, k, seed):
    """On 15 neighbours, at the resolution that comes nearest to k; with no k, at 1."""
    import igraph

    edges = np.column_stack(kneighbors_graph(X, min(15, len(X) - 1)).nonzero())
    graph, low, high, found = igraph.Graph(len(X), edges.tolist()).simplify(), -8.0, 8.0, []
    random.seed(seed)
    for _ in range(12 if k else 1):
        middle = (low + high) / 2
        found.append(graph.community_leiden("modularity", resolution=np.exp(middle)))
        if not k or len(found[-1]) == k:
            break
        low, high = (middle, high) if len(found[-1]) < k else (low, middle)
    return min(found, key=lambda one: abs(len(one) - (k or 0))).membership


def hdbscan(X):
    """Its noise rows count as one cluster."""
    return HDBSCAN(max(5, min(15, len(X) // 20)), copy=True).fit_predict(X)


def peers_at(X, k, seed):
    """Each peer's labels for the first PEER_ROWS rows."""
    from genieclust import Genie

    X = for_peers(X)[:PEER_ROWS]
    few = leading(X, seed)
    spectral = SpectralClustering(k, affinity="nearest_neighbors", random_state=seed)
    with warnings.catch_warnings(action="ignore"):
        return {
            "k-means": KMeans(k, n_init=10, random_state=seed).fit_predict(X),
            "mixture": GaussianMixture(k, random_state=seed).fit_predict(few / few.std()),
            "Ward": AgglomerativeClustering(k).fit_predict(X),
            "spectral": spectral.fit_predict(few),
            "HDBSCAN": hdbscan(few),
            "Genie": Genie(k).fit_predict(few),
            "Leiden": leiden(few, k, seed),
        }
