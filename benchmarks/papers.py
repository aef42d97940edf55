"""The tables of docs/papers.md. Each part is a shipped study, which resumes from --out."""

from functools import partial
from pathlib import Path

import pandas as pd
from common import parse, run_parts, show

from deapclust.experiments import compare, compare_runs, run_study

STUDIES = [
    *("ensembles-iterations", "ensembles-work", "ensembles-operators"),
    *("mptaco", "mptaco-acs", "mptaco-work", "mptaco-beta-yeast"),
]
CONTROLS = ["ga", "ga (memetic)", "mptaco", "mptaco (beta=11)"]
# No first population is smaller.
FIRST_EVALUATIONS = 50


def report(study):
    folder = Path(options.out) / study
    result = run_study(study, folder, n_jobs=options.jobs, data=options.data / "uci")
    for table in result.tables:
        if table.measure in ("performance", "novelty", "stability") and len(table.means) > 1:
            show_ranks(table)
    runs = result.runs
    if study.startswith("mptaco"):
        show_each_dataset(runs)
    else:
        show_robustness(runs, pd.read_csv(folder / "traces.csv"))
    runs["one-row cluster"] = runs["smallest_cluster"] == 1
    costs = runs.groupby(["objective", "algorithm"])[["work", "iterations", "one-row cluster"]]
    show(costs.mean(), 2)


def show_ranks(table):
    means = table.means
    comparison = compare(means, table.maximise, control=control_among(means))
    print(
        f"{table.measure}, optimising {table.group}: p = {comparison.p_value:.2g}, "
        f"critical difference {comparison.critical_difference:.2f}"
    )
    ranks = pd.DataFrame({"rank": comparison.mean_ranks, "mean": means.mean()})
    show(ranks.join(comparison.against_control[["p_holm", "verdict"]]))


def show_robustness(runs, traces):
    """Also that of the best among the first individuals."""
    run = ["objective", "algorithm", "dataset", "run"]
    first = traces[traces["evaluations"] <= FIRST_EVALUATIONS].groupby(run)["best"].last()
    runs = runs.set_index(run)
    at_first = runs["robustness"] - (runs["performance"] - first).abs()
    robustness = pd.DataFrame({"at first": at_first, "at the end": runs["robustness"]})
    by_dataset = robustness.groupby(run[:3]).mean()
    print("Datasets with a negative robustness, and the mean robustness")
    negative, means = (by_dataset < 0).groupby(run[:2]).sum(), by_dataset.groupby(run[:2]).mean()
    show(negative.join(means, rsuffix=", mean"))


def show_each_dataset(runs):
    print("SSE, in percent above the least mean")
    sse = runs.pivot_table("performance", ["scale", "dataset"], "algorithm")
    show(100 * sse.div(sse.min(axis=1), axis=0) - 100, 2)
    control, verdicts = control_among(sse), {}
    print(f"Against {control}, of those that have all its runs")
    for dataset, own in runs.groupby(["scale", "dataset"]):
        scores = own.pivot_table("performance", "run", "algorithm")
        verdicts[dataset] = compare_runs(scores, False, control=control, paired=False).verdict
    show(pd.DataFrame(verdicts).T)


def control_among(names):
    return next(name for name in CONTROLS if name in names)


if __name__ == "__main__":
    options = parse(__doc__, parts="", out="studies", jobs=-1)
    run_parts({study: partial(report, study) for study in STUDIES}, options.parts)
