"""deapclust against the installable peers and the classic methods, on the public pools."""

from functools import partial
from importlib.util import find_spec

import pandas as pd
from common import (
    OTHER_POOLS,
    OTHER_UCI_FILES,
    STANDARD_POOLS,
    UCI_FILES,
    noisy_copies,
    parse,
    pool_draws,
    run_parts,
    show,
    timed,
    verdict,
)
from joblib import Parallel, delayed
from peers import clue, r_has, salso, with_cchbgf, with_deapclust, with_deapclust_starts, with_ivc
from sklearn.metrics import adjusted_rand_score, roc_auc_score

import deapclust as dc
from deapclust.experiments import BASELINES, baseline
from deapclust.reports.figures import ACCENT, MUTED, axes, new_figure

IN_PYTHON = {
    "deapclust": with_deapclust,
    "deapclust, starts": with_deapclust_starts,
    "cchbgf": with_cchbgf,
    "ivc": with_ivc,
    **{name: partial(baseline, method=name) for name in BASELINES},
}
IN_R = {"salso": salso, "clue": clue}


def run_pool(data, pool, names, n_draws, n_members):
    runs = []
    for name in set(names) & set(IN_PYTHON):
        IN_PYTHON[name](noisy_copies(200)[0], 10)  # compiles
    for labels, truth, k in pool_draws(data, pool, n_draws, n_members):
        for name in names:
            found, seconds = (
                IN_R[name](labels, k) if name in IN_R else timed(IN_PYTHON[name], labels, k)
            )
            runs.append((str(pool), name, adjusted_rand_score(truth, found), seconds))
    return pd.DataFrame(runs, columns=["pool", "method", "ari", "seconds"])


def compare(pools, names, n_draws, n_members=10):
    """Means by pool and method. Each core takes one pool at a time."""
    jobs = (delayed(run_pool)(options.data, pool, names, n_draws, n_members) for pool in pools)
    return pd.concat(Parallel(-1)(jobs)).groupby(["pool", "method"]).mean().unstack()


def peers():
    names = [name for name in IN_PYTHON if name != "ivc" or find_spec("ivc")]
    names += filter(r_has, IN_R)
    means = compare(STANDARD_POOLS, names, options.peer_draws)
    table = means.mean().unstack(0)
    published = pd.read_csv(options.data / "pools" / "published.csv").query("metric == 'ARI'")
    show(means["ari"])
    show(
        table.join(
            published.groupby(published["method"].str.lower())["mean"].mean().rename("published")
        )
    )
    if options.plot:
        plot(table, options.plot)


def plot(table, path):
    figure, (ax,) = new_figure(width=6, height=3.8)
    for name, (score, seconds) in table[["ari", "seconds"]].iterrows():
        axes(ax).scatter(seconds, score, color=ACCENT if name.startswith("deapclust") else MUTED)
        ax.annotate(name, (seconds, score), xytext=(5, -3), textcoords="offset points", size=8)
    ax.set(xscale="log", xlabel="seconds a run", ylabel="mean ARI on the standard 15 pools")
    ax.margins(0.1)
    figure.savefig(path, dpi=110)


def twenty():
    files = UCI_FILES + OTHER_UCI_FILES
    groups = {
        "the 20 public pools": STANDARD_POOLS + OTHER_POOLS,
        "pools generated from 2,500 rows": [(name, 2500) for name in files],
        "pools generated from 300 rows": [(name, 300) for name in files],
    }
    for group, pools in groups.items():
        means = compare(pools, ["deapclust", "lwea"], options.peer_draws, 20)["ari"]
        show(means.assign(lead=means["deapclust"] - means["lwea"]).sort_values("lead"))
        ours, theirs = means.mean()[["deapclust", "lwea"]]
        verdict(f"{group}: {ours:.3f}, lead on LWEA's {theirs:.3f}", ours - theirs, low=0.01)


def confidence_auc(data, pool, n_draws):
    scores = []
    for labels, truth, k in pool_draws(data, pool, n_draws, 20):
        result = dc.consensus(labels, k)
        majority = (
            pd.Series(truth).groupby(result.labels).transform(lambda classes: classes.mode()[0])
        )
        scores.append(roc_auc_score(majority == truth, result.confidence))
    return pd.Series(scores).mean()


def confidence():
    jobs = (
        delayed(confidence_auc)(options.data, pool, options.peer_draws) for pool in STANDARD_POOLS
    )
    verdict("mean AUC of confidence", pd.Series(Parallel(-1)(jobs)).mean(), low=0.68)


if __name__ == "__main__":
    options = parse(__doc__, parts="", peer_draws=10, plot="")
    run_parts(
        {"peers": peers, "twenty": twenty, "confidence": confidence},
        options.parts,
    )
