"""How far each of several tables bears the clusters out."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from deapclust._base.arrays import Labels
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
