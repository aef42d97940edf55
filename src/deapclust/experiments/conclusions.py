"""What a study's tables say, in words. Each table gets one answer on significance.

With enough datasets, it is the test of the means against the control's. With fewer, that test
could show nothing, and the tests within each dataset answer.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from deapclust.experiments.statistics import TOO_FEW_DATASETS, TOO_FEW_RUNS
from deapclust.experiments.tables import ResultTable, StudyResult


def shown_tables(result: StudyResult, group: str) -> list[ResultTable]:
    """Those of one objective that say something of their own. The score's comes first."""
    shown: list[ResultTable] = []
    for table in result.tables:
        is_fixed = table.measure == "work" and "work" in result.description.stop
        if table.group == group and not (table.declared.repeats or is_fixed):
            earlier = (np.allclose(table.means, each.means, equal_nan=True) for each in shown)
            shown += [] if any(earlier) else [table]
    return shown


def leading_tables(result: StudyResult, group: str) -> list[ResultTable]:
    """The table of what was sought, and that of the agreement with the true classes."""
    shown = shown_tables(result, group)
    return shown[:1] + [table for table in shown[1:] if table.measure == "truth_ari"]


def title(table: ResultTable) -> str:
    mark = " (supervised)" * table.supervised
    titles = {
        "performance": f"the objective {table.group.split('+')[0]!r}{mark}",
        "hypervolume": f"the hypervolume of {table.group!r}{mark}",
        "truth_ari": "agreement with the true classes",
    }
    return titles.get(table.measure, table.measure)


def verdicts(table: ResultTable) -> pd.Series:
    """By algorithm, how it stands against the control."""
    if (tests := table.over_datasets) is not None:
        return tests["verdict"]
    if table.tests is None:
        return pd.Series(TOO_FEW_DATASETS, table.ranks.index.drop(table.control, errors="ignore"))

    def summed_up(each: pd.Series) -> str:
        counts = each[each.isin(["better", "worse"])].value_counts().sort_index()
        if len(table.means) == 1 or counts.empty:
            return str(each.min())  # "no difference" comes before "too few runs"
        return " and ".join(f"{word} on {n}" for word, n in counts.items()) + f" of {len(each)}"

    return table.tests.groupby("algorithm", sort=False)["verdict"].agg(summed_up)


def conclusion(table: ResultTable) -> str:
    """One sentence: who ranks first, and who differs from the control."""
    ranks = table.ranks
    if len(ranks) < 2 or table.means[table.control].isna().all():
        return f"By {title(table)}, there is nothing to compare with {table.control}."
    best = ranks.index[ranks <= ranks.min() + 1e-9]
    first = f"{_listed(best)} {'ranks' if len(best) == 1 else 'rank'} first"
    start = f"By {title(table)}, {'all rank alike' if len(best) == len(ranks) else first}"
    answers = verdicts(table).reindex(ranks.index).dropna()
    if len(set(answers)) == 1 and answers.iloc[0] in (TOO_FEW_RUNS, TOO_FEW_DATASETS):
        return f"{start}, but there are {answers.iloc[0]} to test any against {table.control}."
    differing, clauses = answers[answers.str.match("better|worse")], []
    for verdict, own in differing.groupby(differing, sort=False):
        word, _, rest = str(verdict).partition(" ")
        subject = f"{_listed(own.index)} {'is' if len(own) == 1 else 'are'}"
        clauses.append(f"{subject} {word} than {table.control}" + f" {rest} datasets" * bool(rest))
    if len(differing) < len(answers):
        clauses.append(
            f"{'no other' if clauses else 'none'} is shown to differ from {table.control}"
        )
    scope = f"over {len(table.complete)} datasets, " * (table.over_datasets is not None)
    return f"{start}; {scope}{'; '.join(clauses)}."


def _listed(names: Iterable[Any], most: int = 4) -> str:
    words = list(map(str, names))
    if len(words) > most:
        words[most - 1 :] = [f"{len(words) - most + 1} others"]
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
