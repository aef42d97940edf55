"""Testing the clusters against columns that they were not made from."""

from collections.abc import Collection, Hashable
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import false_discovery_control

from deapclust._base.arrays import Data, Labels
from deapclust._base.randomness import Seed, draw_seed, make_rng
from deapclust.assessment.association import Association, of_groups, of_ranks
from deapclust.assessment.markers import clustered_rows
from deapclust.assessment.settings import SETTINGS
from deapclust.tables.annotations import as_annotations
from deapclust.tables.dates import as_seconds
from deapclust.tables.ids import find_ids
from deapclust.tables.matching import index_of

COLUMNS = ["annotation", "kind", "test", "effect", "p", "p_adjusted", "explains", "rows"]
SIGNIFICANT, LARGE_EFFECT = 0.05, 0.6


def check_annotations(
    labels: Data, annotations: Data, clustered_on: Collection[Hashable] = (), random_state: Seed = 0
) -> pd.DataFrame:
    """Test whether each annotation differs between the clusters.

    Parameters
    ----------
    labels : array-like of int
        Each row's cluster. Rows with -1 are ignored, as are an annotation's gaps.
    annotations : DataFrame, Series or dict of columns
        Numbers, words and dates. They are matched to a Series of labels by their index.
    clustered_on : collection of names
        These are not tested: clusters differ in the columns that made them, even in noise.
    random_state : int or Generator
        For the tests that shuffle, where counts are small.

    Returns
    -------
    DataFrame
        A row for each `annotation`, in the order given.

        - `kind` is "number", "word" or "date".
        - `test` names the test, or says why there was none. The figures are then NaN.
        - `effect` runs from 0, as by chance, to 1. It is Cramér's V for groups, and otherwise the
          correlation ratio of the ranks.
        - `p_adjusted` is `p` corrected for the number of tests, by Benjamini and Hochberg's rule.
        - `explains` marks a possible batch: `p_adjusted` under 0.05, and `effect` 0.6 or more.
        - `rows` is the number that have both a cluster and a value.

    Examples
    --------
    >>> from deapclust.assessment.annotations import check_annotations
    >>> known = {"lab": ["north"] * 6 + ["south"] * 6, "sex": ["f", "m"] * 6}
    >>> check_annotations([0] * 6 + [1] * 6, known)[["annotation", "effect", "explains"]]
      annotation  effect  explains
    0        lab     1.0      True
    1        sex     0.0     False
    """
    frame = as_annotations(annotations, index_of(labels))
    rows, _, clusters = clustered_rows(labels, len(frame))
    seed = draw_seed(make_rng(random_state))  # one for all, so that no test depends on another
    found = [
        _check(column.iloc[rows], clusters, name in clustered_on, seed)
        for name, column in frame.items()
    ]
    table = pd.DataFrame(found, columns=COLUMNS)
    table = table.astype({"effect": float, "p": float, "p_adjusted": float, "explains": bool})
    if (is_tested := table["p"].notna()).any():
        table.loc[is_tested, "p_adjusted"] = false_discovery_control(table["p"][is_tested])
    table["explains"] &= (table["p_adjusted"] < SIGNIFICANT) & (table["effect"] >= LARGE_EFFECT)
    return table


def _check(column: pd.Series, clusters: Labels, is_feature: bool, seed: int) -> dict[str, Any]:
    """`explains` says, so far, whether it could be a batch at all."""
    clusters = np.unique(clusters[column.notna()], return_inverse=True)[1].astype(np.int32)
    column = column.dropna()
    kind = {"f": "number", "M": "date", "m": "date"}.get(column.dtype.kind, "word")
    groups, levels = pd.factorize(column)
    n, k = len(column), int(clusters.max(initial=-1)) + 1
    has_batches = len(levels) <= max(k, n / SETTINGS.rows_per_batch)
    rng = np.random.default_rng(seed)
    if is_feature:
        found = _untested("clustered on")
    elif len(levels) < 2 or k < 2:
        found = _untested("one value" if len(levels) == 1 else "one cluster" if n else "no values")
    elif _names_rows(column, kind, len(levels)):
        found = _untested("names the rows")
    elif kind == "word" or len(levels) == 2:
        found = of_groups(groups, clusters, rng)
    else:
        values = as_seconds(column) if kind == "date" else column.to_numpy()
        found = of_ranks(values, clusters, rng)
        if (
            has_batches and len(levels) <= SETTINGS.most_codes
        ):  # plates 1 and 3 may differ from plate 2
            found = _better(found, of_groups(groups, clusters, rng))
    facts = {"annotation": column.name, "kind": kind, "rows": n}
    return facts | found._asdict() | {"explains": kind != "word" or has_batches}


def _untested(reason: str) -> Association:
    return Association(f"none: {reason}", np.nan, np.nan)


def _names_rows(column: pd.Series, kind: str, n_levels: int) -> bool:
    return n_levels > 0.9 * len(column) and (kind == "word" or bool(find_ids(column.to_frame())))


def _better(first: Association, second: Association) -> Association:
    """The test with the larger effect. Its p is doubled, since two were tried."""
    best = max(first, second, key=lambda found: found.effect)
    return best._replace(p=min(2 * best.p, 1.0))
