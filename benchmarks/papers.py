"""The studies behind docs/papers.md. Each resumes from its folder under --out."""

from pathlib import Path

import pandas as pd
from common import parse, run_parts, show

from deapclust.experiments import run_study

AT_TRUE_K = {"k": "true", "stability": 0, "base": "published"}
DAVIES_BOULDIN = {"objectives": "davies_bouldin_unguarded"}
STUDIES = {
    "ensembles": ("ensembles", {}),
    "tuned": (
        "ensembles",
        AT_TRUE_K | DAVIES_BOULDIN | {"runs": 2, "tuning": {"trials": 5, "seeds": 2}},
    ),
    "unsupervised": (
        "ensembles",
        AT_TRUE_K | {"objectives": "ari", "runs": 2, "operators": ["published", "memetic"]},
    ),
    "mptaco": ("mptaco", {"runs": 2}),
    "beta": ("mptaco-beta", {"runs": 2}),
}


def report(name):
    study, changes = STUDIES[name]
    result = run_study(study, Path(options.out) / name, data=options.data / "uci", changes=changes)
    for table in result.tables:
        if table.measure in ("performance", "novelty", "stability", "ari", "seconds"):
            print(
                f"{table.measure}, optimising {table.group}: p = {table.comparison.p_value:.2g}, "
                f"critical difference {table.comparison.critical_difference:.2f}"
            )
            show(pd.DataFrame({"rank": table.comparison.mean_ranks, "mean": table.means.mean()}).T)
            if table.measure == "performance" and study != "ensembles":
                show(100 * table.means.div(table.means.min(axis=1), axis=0) - 100, 2)


if __name__ == "__main__":
    options = parse(__doc__, parts="", out="studies")
    run_parts({name: lambda name=name: report(name) for name in STUDIES}, options.parts)
