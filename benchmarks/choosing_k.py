"""Accuracy with no k given, beside other ways to choose it; and how often noise has no clusters."""

import time
import warnings

import numpy as np
import pandas as pd
from common import halves, noisy_copies, parse, run_parts, show, verdict
from feature_sets import ALL_FOLDERS, for_peers, hdbscan, leading, list_sets, load, score
from joblib import Parallel, delayed
from rare_groups import count_found, planted
from scipy.spatial.distance import pdist
from scipy.special import logsumexp, softmax
from sklearn.cluster import KMeans
from sklearn.metrics import pairwise_distances, silhouette_score
from sklearn.mixture import GaussianMixture

import deapclust as dc

MOST_ROWS = 1600
PEER_KS = [*range(2, 13), 15, 20, 25, 30, 40]
PEERS = ["always five", "best silhouette", "k-means, silhouette", "BIC", "HDBSCAN"]
MEMBERS_DRAWN = {"pools": 10, "mixed_pools": 8}
NOISE = ["round", "elongated", "uniform", "lognormal", "50 x 2,000"]


def with_cpu_seconds(function, *arguments):
    started = time.process_time()
    return function(*arguments), time.process_time() - started


def peers(X, result):
    """The first two choose among our own partitions, and the others make theirs."""
    five = dc.EnsembleClustering(5).fit_predict(X)
    X = leading(for_peers(X), 0)
    ks, distances = [k for k in PEER_KS if k <= len(X) / 3], pairwise_distances(X)
    X = X / X.std()

    def silhouette(labels):
        return silhouette_score(distances, labels, metric="precomputed")

    with warnings.catch_warnings(action="ignore"):
        kmeans = {k: KMeans(k, n_init=3, random_state=0).fit_predict(X) for k in ks}
        shape = "full" if X.shape[1] <= 10 else "diag"
        mixtures = [GaussianMixture(k, covariance_type=shape, random_state=0).fit(X) for k in ks]
        found = [
            five,
            max((labels for k, labels in result.partitions.items() if k > 1), key=silhouette),
            max(kmeans.values(), key=silhouette),
            min(mixtures, key=lambda mixture: mixture.bic(X)).predict(X),
            hdbscan(X),
        ]
    return dict(zip(PEERS, found, strict=True))


def on_features(data, folder, name, half, options):
    X, truth, _ = load(data, folder, name, 0)
    X, truth = X[: options.rows], truth[: options.rows]
    k, runs = len(np.unique(truth[truth >= 0])), []
    for seed in range(options.seeds):
        at_k, seconds_at_k = with_cpu_seconds(dc.EnsembleClustering(k, random_state=seed).fit, X)
        auto, seconds = with_cpu_seconds(dc.EnsembleClustering("auto", random_state=seed).fit, X)
        scores = {"true k": score(truth, at_k.labels_), "auto": score(truth, auto.labels_)}
        runs.append(scores | {"seconds": seconds, "cost": seconds / seconds_at_k})
    row = {"folder": folder.split()[0], "half": half, "name": name, "k": k}
    row |= {"chosen": auto.n_clusters_, **pd.DataFrame(runs).mean()}
    if options.peers:
        row |= {peer: score(truth, labels) for peer, labels in peers(X, auto.result_).items()}
    return row


def features():
    jobs = (
        delayed(on_features)(options.data, *one, options)
        for one in list_sets(options.data, ALL_FOLDERS)
    )
    sets = pd.DataFrame(Parallel(-1)(jobs)).set_index(["folder", "half", "name"])
    show(sets)
    scores = sets.drop(columns=["k", "chosen"])
    show(folders := scores.groupby("folder").mean())
    means = scores.groupby(["half", "folder"]).mean().groupby("half").mean()
    means.loc["all"] = folders.mean()
    show(means)
    for half, row in means.iterrows():
        verdict(f"share of the ARI at the true k, {half}", row["auto"] / row["true k"], low=0.88)
        if options.peers:
            verdict(f"lead on the best peer, {half}", row["auto"] - row[PEERS].max(), low=0)
    good = sets[sets["true k"] > 0.6]
    verdict("good sets that lose half", (good["auto"] < good["true k"] / 2).mean(), high=0.06)


def on_labels(path, half, seed):
    with np.load(path) as pool:
        members, truth = pool["members"], pool["truth"].astype(int)
    rng = np.random.default_rng([seed, len(truth)])
    rows = rng.permutation(len(truth))[:MOST_ROWS]
    labels = members[rows][:, rng.choice(members.shape[1], MEMBERS_DRAWN[path.parent.name], False)]
    k = min(len(np.unique(truth[truth >= 0])), dc.Ensemble(labels).n_distinct_rows)
    at_true_k = score(truth[rows], dc.consensus(labels, k).labels)
    result, seconds = with_cpu_seconds(dc.consensus, labels)
    cost = seconds / with_cpu_seconds(dc.consensus, labels, result.n_clusters)[1]
    row = {"folder": path.parent.name, "half": half, "true k": at_true_k}
    return row | {"auto": score(truth[rows], result.labels), "cost": cost}


def labels():
    jobs = []
    for folder in MEMBERS_DRAWN:
        paths = sorted((options.data / folder).glob("*.npz"))
        half = halves([path.stem for path in paths])
        jobs += [delayed(on_labels)(path, half[path.stem], s) for path in paths for s in range(3)]
    runs = pd.DataFrame(Parallel(-1)(jobs))
    show(runs.groupby(["half", "folder"]).mean())
    show(means := runs.drop(columns="half").groupby("folder").mean())
    for folder, row in means.iterrows():
        verdict(f"{folder}, share of the ARI at the true k", row["auto"] / row["true k"], low=0.8)


def is_right(kind, seed):
    rng = np.random.default_rng([seed, 1000])
    k, n_rows, n_features = 2 + seed % 9, rng.choice([150, 300, 600]), rng.choice([2, 5, 15])
    if kind == "planted labels":
        labels, _ = noisy_copies(n_rows, rng.choice([10, 20]), k, rng.uniform(0.05, 0.3), seed)
        return dc.consensus(labels).n_clusters == k
    if kind == "many planted clusters":
        k = int(rng.integers(15, 101))
        n_rows = 20 * k
    X = rng.normal(size=(50, 2000) if kind == "50 x 2,000" else (n_rows, n_features))
    if "planted" in kind:  # centres at least 8 standard deviations apart
        centres = max(rng.normal(size=(50, k, n_features)), key=lambda some: pdist(some).min())
        shares = rng.uniform(1, 3, k)
        X += (8 * centres / pdist(centres).min())[rng.choice(k, n_rows, p=shares / shares.sum())]
    elif kind == "elongated":
        X[:, 0] *= 8
        X = X @ np.linalg.qr(rng.normal(size=(n_features, n_features)))[0]
    elif kind == "uniform":
        X = rng.random(X.shape)
    elif kind == "lognormal":
        X = np.exp(X)
    return dc.EnsembleClustering("auto").fit(X).n_clusters_ == (k if "planted" in kind else 1)


def synthetic():
    cases = {"planted labels": (100, 0.95), "planted features": (100, 0.95)}
    cases |= dict.fromkeys(["many planted clusters", *NOISE], (20, 0.9))
    for kind, (n_cases, target) in cases.items():
        right = Parallel(-1)(delayed(is_right)(kind, seed) for seed in range(n_cases))
        verdict(f"{kind}, share right of {n_cases}", np.mean(right), low=target)


def long_tables():
    rng = np.random.default_rng(0)
    truth = rng.integers(100, size=100_000)
    X = 8 * np.column_stack(divmod(truth, 10)) + rng.normal(size=(len(truth), 2))
    model, seconds = with_cpu_seconds(dc.EnsembleClustering("auto").fit, X)
    verdict(f"a grid of 100, ARI ({seconds:.0f} s)", score(truth, model.labels_), low=0.9)
    for n_columns in (20, 60, 200):
        X, truth = planted(50_000, n_columns, 20, 0)
        model, seconds = with_cpu_seconds(dc.EnsembleClustering("auto").fit, X)
        found = count_found(truth, model.labels_)
        verdict(f"of 14 groups in {n_columns} columns, found ({seconds:.0f} s)", found, low=13)


def latent_bic(indicators, n_items, k, rng):
    """Of the best of ten runs of plain EM. It shares no code with deapclust."""
    likelihoods = []
    for _ in range(10):
        shares = rng.dirichlet(np.ones(k), len(indicators))
        for _ in range(150):
            tables = (indicators.T @ shares + 1e-9) / shares.sum(axis=0)
            joint = indicators @ np.log(tables) + np.log(shares.mean(axis=0))
            shares = softmax(joint, axis=1)
        likelihoods.append(logsumexp(joint, axis=1).sum())
    n_parameters = k * (indicators.shape[1] - n_items + 1) - 1
    return n_parameters * np.log(len(indicators)) - 2 * max(likelihoods)


def agrees_with_bic(seed):
    rng = np.random.default_rng([seed, 2000])
    k, n_items, n_answers = 2 + seed % 3, 4 + seed % 7, rng.integers(2, 5)
    truth = rng.integers(k, size=rng.choice([400, 1000]))
    chances = rng.dirichlet(np.full(n_answers, 0.6), (k, n_items)).cumsum(axis=2)
    codes = (rng.random((len(truth), n_items, 1)) > chances[truth]).sum(axis=2)
    table = pd.DataFrame(np.array(list("abcde"))[codes])
    indicators = pd.get_dummies(table).to_numpy(float)
    by_bic = min(range(1, 6), key=lambda k: latent_bic(indicators, n_items, k, rng))
    return dc.EnsembleClustering("auto").fit(table).n_clusters_ == by_bic


def latent_classes():
    agree = Parallel(-1)(delayed(agrees_with_bic)(seed) for seed in range(30))
    verdict("planted latent classes, share of 30 with BIC's k", np.mean(agree), low=0.9)


if __name__ == "__main__":
    options = parse(__doc__, parts="", seeds=1, rows=1000, peers=1)
    parts = features, labels, synthetic, long_tables, latent_classes
    run_parts({part.__name__: part for part in parts}, options.parts)
