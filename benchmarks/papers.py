"""The studies behind docs/papers.md. Each resumes from its folder under --out.

Each is a shipped study, with the changes that are listed here.
"""

from pathlib import Path

import pandas as pd
from common import parse, run_parts, show

from deapclust.experiments import compare, compare_runs, run_study


def datasets(*names):
    return {"datasets": [f"openml:{name}" for name in names]}  # read from the UCI folder


WITHOUT_ABALONE = datasets("iris", "wine", "glass", "ecoli", "yeast")
AT_TRUE_K = {"k": "true", "stability": 0, "base": "published"}
TUNING = {"space": "paper", "tolerance": 0.0, "trials": 10, "seeds": 2}
EQUAL_WORK = AT_TRUE_K | {"tuning": None, "stop": {"work": 2000}}
BOTH_SETS = {"objectives": "ari", "operators": ["published", "memetic"]}
CONTROLS = ["ga", "ga (memetic)", "mptaco", "mptaco (beta=11)"]

PARTS = {
    "tuned": ("ensembles", AT_TRUE_K | {"tuning": TUNING}),
    "work": ("ensembles", EQUAL_WORK | {"runs": 3, "stability": 5}),
    "operators": ("ensembles", EQUAL_WORK | BOTH_SETS | {"runs": 1}),
    "mptaco": ("mptaco", {}),
    "mptaco-work": ("mptaco", WITHOUT_ABALONE | {"scale": "minmax", "stop": {"work": 30_000}}),
    "beta": ("mptaco-beta", datasets("yeast") | {"runs": 5}),
}


def report(part):
    study, changes = PARTS[part]
    folder, data = Path(options.out) / part, options.data / "uci"
    result = run_study(study, folder, n_jobs=options.jobs, data=data, changes=changes)
    for table in result.tables:
        if table.measure in ("performance", "novelty", "stability") and len(table.means) > 1:
            show_ranks(table)
    runs = result.runs
    if study != "ensembles":
        show_each_dataset(runs)
    runs["one-row cluster"] = runs["smallest_cluster"] == 1
    show(runs.groupby(["objective", "algorithm"])[["work", "one-row cluster"]].mean(), 2)


def show_ranks(table):
    means = table.means
    comparison = compare(means, table.maximise, control=control_among(means))
    print(
        f"{table.measure}, optimising {table.group}: p = {comparison.p_value:.2g}, "
        f"critical difference {comparison.critical_difference:.2f}"
    )
    ranks = pd.DataFrame({"rank": comparison.mean_ranks, "mean": means.mean()})
    show(ranks.join(comparison.against_control[["p_holm", "verdict"]]))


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
    run_parts({part: lambda part=part: report(part) for part in PARTS}, options.parts)
