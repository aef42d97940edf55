"""Placing new rows with a saved model: fit on 70% of a set, and assign the rest.

It takes every `--every`th set of each folder, cut to `--rows` rows.
"""

import tempfile
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from common import parse, show, verdict
from feature_sets import FOLDERS, list_sets, load, score

import deapclust as dc
from deapclust.api.saved import SavedModel
from deapclust.models.file import read_model


def flagged(model, X):
    return (model.assign(X)["confidence"] == 0).mean()


def without_hashes(path):
    """The model less its hashes, which give the training rows their labels by construction."""
    model = read_model(path)
    none = replace(model.fingerprints, hashes=np.arange(0), clusters=np.arange(0))
    return SavedModel(replace(model, fingerprints=none))


def spoilt(X, used, rng):
    """The rows with one column in cents; with one value far out; and with only unknown words."""
    numbers = [name for name in used if X[name].dtype.kind in "if" and X[name].nunique() > 6]
    numbers = [name for name in numbers if (X[name].abs() > 0).mean() > 0.9]
    if numbers:
        name = numbers[rng.integers(len(numbers))]
        yield "cents", X.assign(**{name: X[name] * 100})[X[name].abs() > 0]
        yield "outlier", X.assign(**{name: X[name].max() + 10 * (X[name].max() - X[name].min())})
    if words := [name for name in used if X[name].dtype.kind == "O"]:
        yield "words", X.assign(**dict.fromkeys(words, "unheard of"))


def measure(folder, name, path):
    X, truth, k = load(options.data, folder, name, options.seed)
    X, truth = pd.DataFrame(X[: options.rows]).rename(columns=str), truth[: options.rows]
    cut = len(X) * 7 // 10
    fitted = dc.EnsembleClustering(k, random_state=options.seed).fit(X[:cut])
    fitted.save(path)
    model = dc.load(path)
    new = model.assign(X[cut:])
    row = {
        "folder": folder.split()[0],
        "name": name,
        "own label": np.mean(model.predict(X[:cut][::-1]) == fitted.labels_[::-1]),
        "own label, no hashes": np.mean(without_hashes(path).predict(X[:cut]) == fitted.labels_),
        "ARI, fitted": score(truth[:cut], fitted.labels_),
        "ARI, new": score(truth[cut:], new["cluster"]),
        "confidence, fitted": fitted.confidence_.mean(),
        "confidence, new": new["confidence"].mean(),
        "false alarms": (new["confidence"] == 0).mean(),
        "kB": path.stat().st_size / 1000,
    }
    rng = np.random.default_rng(options.seed)
    return row | {how: flagged(model, rows) for how, rows in spoilt(X[cut:], model.columns_, rng)}


if __name__ == "__main__":
    options = parse(__doc__, every=3, rows=2500, seed=0, folders=",".join(FOLDERS))
    warnings.simplefilter("ignore", dc.StrangeRowsWarning)
    with tempfile.TemporaryDirectory() as scratch:
        sets = pd.DataFrame(
            measure(folder, name, Path(scratch) / "model")
            for one in options.folders.split(",")
            for folder, name, _ in list(list_sets(options.data, [one]))[:: options.every]
        ).set_index(["folder", "name"])
    means = sets.groupby("folder", sort=False).mean()
    show(sets)
    show(means)
    verdict("training rows with their own label", sets["own label"].min(), low=1)
    verdict("false alarms", means["false alarms"].mean(), high=0.01)
