"""The default consensus beside its peers, on every kind of ensemble."""

from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from common import (
    OTHER_POOLS,
    OTHER_UCI_FILES,
    STANDARD_POOLS,
    UCI_FILES,
    halves,
    noisy_copies,
    parse,
    pool_draws,
    run_parts,
    show,
    verdict,
)
from crowd import million_answers
from joblib import Parallel, delayed
from peers import dawid_skene, with_deapclust
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import pdist
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.cluster import contingency_matrix

import deapclust as dc
from deapclust.experiments import BASELINES, baseline


def with_ari(labels, k):
    return dc.consensus(labels, k, objective="ari").labels


METHODS = {
    "deapclust": with_deapclust,
    "ari": with_ari,
    **{name: partial(baseline, method=name) for name in BASELINES},
}


def ari(truth, found):
    """Rows whose class is -1 are noise, and are not scored."""
    return adjusted_rand_score(truth[truth >= 0], found[truth >= 0])


def accuracy(truth, found):
    """Under the best matching of clusters to classes."""
    table = contingency_matrix(truth, found)
    return table[linear_sum_assignment(table, maximize=True)].sum() / len(truth)


def scores(labels, truth, k, measure=ari):
    return {name: measure(truth, method(labels, k)) for name, method in METHODS.items()}


def mean_scores(draws):
    return pd.DataFrame(scores(*draw) for draw in draws()).mean()


def compare(title, draws_by_set):
    """Print the means of each half of the sources and of all, and return the last."""
    means = Parallel(-1)(delayed(mean_scores)(draws) for draws in draws_by_set.values())
    table = pd.DataFrame(means, index=list(draws_by_set))
    if options.sets:
        show(table)
    by_half = table.groupby(halves(table.index)).mean()
    show(pd.concat([by_half, table.mean().to_frame("all").T]).rename_axis(title))
    return table.mean()


def mixed_draws(path, n_draws):
    with np.load(path) as pool:
        members, truth = pool["members"], pool["truth"]
    # The files list the algorithms in one order, so one seed would draw the same ones from all.
    rng = np.random.default_rng(list(path.stem.encode()))
    for _ in range(n_draws):
        columns = rng.choice(members.shape[1], 8, replace=False)
        yield members[:, columns], truth, len(np.unique(truth[truth >= 0]))


def public_pools(title, names, target):
    draws = {name: partial(pool_draws, options.data, name, options.draws) for name in names}
    verdict(f"{title}, mean ARI", compare(title, draws)["deapclust"], low=target)


def mixed_pools():
    paths = sorted((options.data / "mixed_pools").glob("*.npz"))
    draws = {path.stem: partial(mixed_draws, path, options.draws) for path in paths}
    means = compare("mixed_pools", draws)
    verdict("mixed_pools, mean ARI", means["deapclust"], low=0.803)
    verdict("mixed_pools, lead on LWEA", means["deapclust"] - means["lwea"], low=0)


def small_pools():
    draws = {
        name: partial(pool_draws, options.data, (name, 100), options.small_draws, 20)
        for name in UCI_FILES + OTHER_UCI_FILES
    }
    means = compare("pools made from 100 UCI rows", draws)
    verdict("100 rows, lead on LWEA", means["deapclust"] - means["lwea"], low=0)


def first_rows(data, name, n_draws):
    for labels, truth, _ in pool_draws(data, name, n_draws, 20):
        yield labels[:100], truth[:100], len(np.unique(truth[:100]))


def cut_public_pools():
    names = STANDARD_POOLS + OTHER_POOLS
    draws = {name: partial(first_rows, options.data, name, options.small_draws) for name in names}
    compare("100 rows of the public pools", draws)


def crowds():
    table = {}
    for path in sorted((options.data / "crowds").glob("*.npz")):
        with np.load(path) as crowd:
            labels, truth = crowd["members"], crowd["truth"]
        table[path.stem] = scores(labels, truth, len(np.unique(truth)), accuracy) | {
            "Dawid-Skene": accuracy(truth, dawid_skene(labels)),
            "our names, no k": np.mean(dc.consensus(labels).named_labels == truth),
        }
    show(pd.DataFrame(table).T.rename_axis("crowds, accuracy"))
    for name, row in table.items():
        verdict(f"{name}, lead on Dawid-Skene", row["deapclust"] - row["Dawid-Skene"], low=-0.01)


def planted():
    cases = list(product((100, 300, 2000), (10, 20, 50), (2, 5, 10), (0.5, 0.6, 0.7)))
    jobs = (
        delayed(scores)(*noisy_copies(*case, seed=seed), case[2]) for seed, case in enumerate(cases)
    )
    index = pd.MultiIndex.from_tuples(cases, names=["rows", "members", "k", "redrawn"])
    table = pd.DataFrame(Parallel(-1)(jobs), index)
    show(table if options.sets else table.groupby("redrawn").mean())
    lead = table["deapclust"] - table["ari"]
    verdict(f"planted, least lead on ari in {len(cases)} cases", lead.min(), low=-0.03)


def one_large_group(n_rows, k, largest, rng):
    shares = np.append(largest, (1 - largest) * rng.dirichlet(np.full(k - 1, 5)))
    return rng.permutation(np.searchsorted(np.cumsum(shares), (np.arange(n_rows) + 0.5) / n_rows))


def unequal_scores(largest, redrawn, n_members, seed):
    """The plain vote is told what each column's names mean. No other method is."""
    rng = np.random.default_rng([seed, 25])
    n_rows, k = rng.choice([500, 2000]), rng.integers(2, 9)
    truth, shape = one_large_group(n_rows, k, largest, rng), (n_rows, n_members)
    named = np.where(rng.random(shape) < redrawn, rng.integers(k, size=shape), truth[:, None])
    votes = (named[:, :, None] == np.arange(k)).sum(axis=1) + rng.random((n_rows, k))
    labels = np.column_stack([rng.permutation(k)[column] for column in named.T])
    return scores(labels, truth, k) | {"plain vote": ari(truth, votes.argmax(axis=1))}


def unequal():
    cases = list(product((0.5, 0.6, 0.7, 0.8, 0.9), (0.05, 0.1, 0.2, 0.3, 0.4), (5, 10, 20)))
    jobs = (delayed(unequal_scores)(*case, seed) for seed, case in enumerate(cases))
    index = pd.MultiIndex.from_tuples(cases, names=["largest", "redrawn", "members"])
    table = pd.DataFrame(Parallel(-1)(jobs), index)
    show(table if options.sets else table.groupby("largest").mean())
    show(table.mean().to_frame("all").T)
    lead = table["deapclust"] - table["plain vote"]
    verdict("unequal groups, mean lead on the plain vote", lead.mean(), low=-0.01)
    verdict(f"unequal groups, least lead in {len(cases)} cases", lead.min(), low=-0.1)


def blob_scores(largest, n_columns, k, gap, seed):
    """Ten k-means runs with up to the square root of the rows for k, as in the public pools."""
    rng = np.random.default_rng([seed, 26])
    truth, centres = one_large_group(1500, k, largest, rng), rng.normal(size=(k, n_columns))
    X = centres[truth] * gap / pdist(centres).min() + rng.normal(size=(1500, n_columns))
    ks = rng.integers(2, 39, 10)
    runs = (KMeans(own, n_init=1, random_state=run) for run, own in enumerate(ks))
    return scores(np.column_stack([run.fit_predict(X) for run in runs]), truth, k)


def unequal_pools():
    cases = list(product((0.5, 0.7, 0.9), (2, 5, 20), (3, 4, 6), (5, 8)))
    jobs = (delayed(blob_scores)(*case, seed) for seed, case in enumerate(cases))
    table = pd.DataFrame(Parallel(-1)(jobs), pd.Index([case[0] for case in cases], name="largest"))
    show(pd.concat([table.groupby("largest").mean(), table.mean().to_frame("all").T]))


def sparse_draws(n_rows, n_members, votes_a_row, n_draws):
    """Each column has its own names, so only the overlaps can match them."""
    for seed in range(n_draws):
        labels, truth = noisy_copies(n_rows, n_members, 4, 0.25, seed)
        ranks = np.random.default_rng([seed, 1]).random(labels.shape).argsort(axis=1)
        yield np.where(ranks < votes_a_row, labels, -1), truth, 4


def sparse():
    shapes = [(500, 100, 5), (2000, 100, 3), (2000, 300, 6), (5000, 200, 4)]
    means = Parallel(-1)(delayed(mean_scores)(partial(sparse_draws, *one, 3)) for one in shapes)
    index = pd.MultiIndex.from_tuples(shapes, names=["rows", "members", "votes a row"])
    show(pd.DataFrame(means, index))


if __name__ == "__main__":
    options = parse(__doc__, parts="", draws=100, small_draws=10, sets=0)
    parts = {
        "standard": partial(public_pools, "standard 15 pools", STANDARD_POOLS, 0.49),
        "other": partial(public_pools, "the other five", OTHER_POOLS, 0.58),
        "mixed": mixed_pools,
        "crowds": crowds,
        "planted": planted,
        "unequal": unequal,
        "blobs": unequal_pools,
        "small": small_pools,
        "cut": cut_public_pools,
        "sparse": sparse,
        "million": million_answers,
    }
    run_parts(parts, options.parts)
