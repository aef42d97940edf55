"""How far each of several tables bears the clusters out."""

from collections.abc import Sequence
from itertools import compress

import numpy as np
import pandas as pd

from deapclust._base.arrays import Floats, Labels
from deapclust._base.threads import reproducibly
from deapclust.geometry.neighbours import nearest_others
from deapclust.tables.profile import spread_of_rows
from deapclust.views.view import Block


def support_of_tables(blocks: Sequence[Block], labels: Labels) -> pd.DataFrame | None:
    """See `ConsensusResult.tables`."""
    if not blocks:
        return None
    with reproducibly():
        found = {one.name: _figures(one, labels) for one in blocks}
    return pd.DataFrame.from_dict(found, "index").rename_axis("table")


def backing_of_rows(blocks: Sequence[Block], labels: Labels) -> Floats | None:
    """For a row that some tables lack, how far those that have it settle its cluster; or else 1.

    Every repeat fills it in alike, so it would seem sure even where its cluster is a guess.
    """
    if not (used := [one for one in blocks if one.weight]):
        return None
    has, backing = (
        np.column_stack([~np.isnan(one.points[:, 0]) for one in used]),
        np.ones(len(labels)),
    )
    for pattern in np.unique(has[has.any(axis=1)], axis=0):
        fuller = np.flatnonzero(has[:, pattern].all(axis=1) & has[:, ~pattern].any(axis=1))
        if len(fuller):
            rows, fuller = (has == pattern).all(axis=1), spread_of_rows(fuller)
            points = np.hstack([one.points * one.factor for one in compress(used, pattern)])
            with reproducibly():
                nearest = nearest_others(points[fuller], points[rows])
            backing[rows] = (labels[fuller][nearest] == labels[rows, None]).mean(axis=1)
    return backing


def _figures(block: Block, labels: Labels) -> dict[str, float]:
    rows = spread_of_rows(block.rows)
    own, agreement, chance = labels[rows], np.nan, np.nan
    if len(rows) > 1:
        agreement = (own[nearest_others(block.points[rows])] == own[:, None]).mean()
        sizes = np.unique(own, return_counts=True)[1]
        chance = (sizes * (sizes - 1)).sum() / len(own) / (len(own) - 1)
    return {
        "rows": len(block.rows),
        "columns": block.columns.stop - block.columns.start,
        "weight": float(block.weight),
        "agreement": agreement,
        "chance": chance,
    }
