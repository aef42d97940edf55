"""What each rule is worth: the mean ARI that a folder loses when the rule is switched off.

A rule that is worth under 0.005 on every folder, and breaks no test, should go.
`--stages` and `--rules` take names with commas. The stage "k" scores `auto`; the others the true k.
"""

from contextlib import nullcontext
from importlib import import_module
from unittest.mock import patch

import numpy as np
import pandas as pd
from common import OTHER_POOLS, STANDARD_POOLS, parse, pool_draws, show
from ensembles import mixed_draws
from feature_sets import ALL_FOLDERS, list_sets, load, score
from joblib import Parallel, delayed

import deapclust as dc
from deapclust.selection.settings import LADDER
from deapclust.tables.table import feature_table
from deapclust.views.view import Coding, make_view

LEAST_WORTH = 0.005


def settings(folder, **values):
    """With these values among a stage's tuned numbers."""
    return lambda: patch.dict(vars(import_module(f"deapclust.{folder}.settings").SETTINGS), values)


def ladder(**values):
    return lambda: patch.dict(vars(LADDER), values)


def function(path, replacement):
    """For a rule that has no number."""
    return lambda: patch(f"deapclust.{path}", replacement)


def ones(values, *_):
    return np.ones(len(values))


RULES = {
    "views": {
        "logs": settings("views", skewed=np.inf),
        "mixture_vetoes_logs": function("views.scales._gain", lambda *_: np.inf),
        "wild_cells": settings("tables", wild_gap=np.inf),
        "faint_noise": function("views.scales._are_faint_noise", lambda X: np.zeros(1, bool)),
        "counts": function("views.view._settled", lambda scale, _: scale),
        "same_unit": settings("views", same_unit=0),
        "densest_quarter": function("views.scales._densest_quarter", lambda _: 0.0),
        "unrelated_columns": function("views.discrete._are_few", lambda *_: False),
        "words_variance": settings("views", most_variance=np.inf),
    },
    "members": {
        "connected_family": settings("generation", cleaner=0),
        "wide_steps": settings("generation", wide_step=np.inf),
        "stray_rows": settings("generation", most_in_one=1),
        "diagonal_mixtures": settings("generation", diagonal_share=0),
        "evening": settings("generation", most_evening=1),
        "even_components": settings("generation", evening=0),
        "tie_ridge": settings("generation", tie_ridge=0),
        "small_communities": settings("generation", wide_community_share=0),
    },
    "weights": {
        "gate": function("ensembles.reliability.gate_members", lambda *given: given[-1]),
        "outvoted": function("ensembles.gate._outvoted", lambda ari, *_: ~ones(ari).astype(bool)),
        "minority_copies": function(
            "ensembles.gate._minority_copies", lambda _, pairs, *__: ones(pairs)
        ),
        "independence": function("ensembles.reliability._independence", ones),
        "cluster_reliability": settings("ensembles", cluster_power=0),
        "member_reliability": settings("ensembles", member_powers=(0, 0)),
        "power_by_k": settings("ensembles", member_powers=(2.0, 2.0)),
        "few_rows": settings("ensembles", half_trust_rows=0),
        "independent_slips": settings("ensembles", slip_correlations=(-2, -1)),
        "equal_sizes": settings("ensembles", size_variances=(-2, -1)),
    },
    "k": {
        "gap": ladder(gap_worth=0),
        "stability": ladder(stability_worth=0),
        "early_end": ladder(most_cut=1),
    },
}


def fitted(X, k):
    return dc.EnsembleClustering(k).fit(X)


def of_features(data, folder, name, n_rows, wanted):
    """A rule's ARI, where only what comes after its stage is made anew."""
    X, truth, _ = load(data, folder, name, 0)
    X, truth = X[:n_rows], truth[:n_rows]
    k = len(np.unique(truth[truth >= 0]))
    usual, table = fitted(X, k), feature_table(X)
    features = make_view(table, Coding()).features
    members = dc.Ensemble(usual.base_partitions_, noise=-1, use_names=False, long=False)

    def after_views():
        is_same = np.array_equal(make_view(table, Coding()).features, features)
        return (usual if is_same else fitted(X, k)).labels_

    def after_weights():
        vars(members).pop("reliability", None)
        vars(members).pop("_without_junk", None)
        return dc.consensus(members, k).labels

    labels_by = {
        "views": after_views,
        "members": lambda: fitted(X, k).labels_,
        "weights": after_weights,
        "k": lambda: fitted(X, "auto").labels_,
    }
    return {"folder": folder} | losses(labels_by, truth, wanted)


def of_labels(folder, labels, truth, k, wanted):
    labels_by = {"weights": lambda: dc.consensus(labels, k).labels}
    return {"folder": folder} | losses(labels_by, np.asarray(truth), wanted)


def losses(labels_by, truth, wanted):
    def ari(stage, switch):
        with switch():
            return score(truth, labels_by[stage]())

    found = {}
    for stage in labels_by.keys() & wanted.keys():
        usual = ari(stage, nullcontext)
        found |= {rule: usual - ari(stage, RULES[stage][rule]) for rule in wanted[stage]}
    return found


def label_sets(data):
    for name in [*STANDARD_POOLS, *OTHER_POOLS]:
        for labels, truth, k in pool_draws(data, name, 4):
            yield "pools", labels[:2000], truth[:2000], k
    for path in sorted((data / "mixed_pools").glob("*.npz")):
        yield from (("mixed_pools", *draw) for draw in mixed_draws(path, 4))
    for path in sorted((data / "crowds").glob("*.npz")):
        with np.load(path) as crowd:
            yield "crowds", crowd["members"], crowd["truth"], len(np.unique(crowd["truth"]))


if __name__ == "__main__":
    every = [rule for rules in RULES.values() for rule in rules]
    options = parse(__doc__, stages=",".join(RULES), rules=",".join(every), rows=1000, jobs=-1)
    named = options.rules.split(",")
    wanted = {stage: [r for r in RULES[stage] if r in named] for stage in options.stages.split(",")}
    wanted = {stage: rules for stage, rules in wanted.items() if rules}
    jobs = [
        delayed(of_features)(options.data, folder, name, options.rows, wanted)
        for folder, name, _ in list_sets(options.data, ALL_FOLDERS)
    ]
    jobs += [delayed(of_labels)(*one, wanted) for one in label_sets(options.data)]
    worth = pd.DataFrame(Parallel(options.jobs)(jobs)).groupby("folder", sort=False).mean().T
    worth = worth.loc[[rule for rule in every if rule in worth.index]]
    show(worth.assign(mean=worth.mean(axis=1), fails=worth.max(axis=1) < LEAST_WORTH))
