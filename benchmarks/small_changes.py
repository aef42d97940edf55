"""How many of the sets that the default gets right are lost to one small change."""

import numpy as np
import pandas as pd
from common import parse, show
from feature_sets import ALL_FOLDERS, list_sets, load, score
from joblib import Parallel, delayed

import deapclust as dc

RIGHT, LOSS = 0.6, 0.2


def with_cell(value_for):
    def change(X, rng):
        row, column = rng.integers(len(X)), rng.choice(np.flatnonzero(X.std(axis=0) > 0))
        X = X.copy()
        X[row, column] = value_for(X[:, column])
        return X

    return change


def with_faint_column(X, rng):
    spans = np.ptp(X, axis=0)
    noise = rng.random(len(X)) * (rng.random(len(X)) > 0.15) * spans[spans > 0].min() / 20
    return np.column_stack([X, noise])


CHANGES = {
    "100 times the largest": with_cell(lambda column: 100 * np.abs(column).max()),
    "-999": with_cell(lambda _: -999),
    "-1": with_cell(lambda _: -1),
    "a faint column": with_faint_column,
}


def losses(data, folder, name, half, n_rows):
    """Nothing for a set with words or gaps, or for one that is not right to begin with."""
    X, truth, _ = load(data, folder, name, 0)
    X, truth = pd.DataFrame(X[:n_rows]), truth[:n_rows]
    if X.select_dtypes("number").dropna().shape != X.shape:
        return None
    X, k = X.to_numpy(float), len(np.unique(truth[truth >= 0]))

    def ari(X, seed=0):
        return score(truth, dc.EnsembleClustering(k, random_state=seed).fit(X).labels_)

    if (usual := ari(X)) < RIGHT:
        return None
    found = {what: ari(change(X, np.random.default_rng(0))) for what, change in CHANGES.items()}
    found["another seed"] = ari(X, 1)
    return {"set": name, "half": half} | {what: usual - one for what, one in found.items()}


if __name__ == "__main__":
    options = parse(__doc__, folders=",".join(ALL_FOLDERS), rows=1000, jobs=-1)
    sets = list_sets(options.data, options.folders.split(","))
    found = Parallel(options.jobs)(
        delayed(losses)(options.data, *one, options.rows) for one in sets
    )
    table = pd.DataFrame(filter(None, found)).set_index(["half", "set"])
    is_lost = table > LOSS
    show(table[is_lost.any(axis=1)])
    show(is_lost.assign(sets=1).groupby("half").sum())
