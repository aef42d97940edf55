"""The shapes of the diagram of how clusters split as k grows."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np
import pandas as pd

from deapclust._base.arrays import Labels

# The gaps between one k's clusters take at most this share of the height.
_ALL_GAPS, _ONE_GAP = 0.2, 0.03
_MOST_FLOWS_A_STEP = 250


def split_shapes(partitions: Mapping[int, Labels]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A bar for each cluster at each k, and a band for the rows that two clusters share.

    Heights run from 0 to 1. `step` is a k's place, and for a band that of the k at its start.
    """
    table = pd.DataFrame(dict(enumerate(partitions.values())))
    table = table[(table >= 0).all(axis=1)]
    unit = (1 - _ALL_GAPS) / len(table)
    columns = [_stack(table[0].value_counts().sort_index(), unit)]
    bands = []
    for step, following in pairwise(table.columns):
        pairs = table[[step, following]].set_axis(["source", "target"], axis=1)
        flows = pairs.value_counts().rename("rows").reset_index()
        flows["start"] = columns[-1]["top"][flows["source"]].to_numpy()
        # A cluster stands level with where its rows come from, so that few bands cross.
        sizes = flows.groupby("target")["rows"].sum()
        origins = (flows["start"] * flows["rows"]).groupby(flows["target"]).sum() / sizes
        columns.append(_stack(sizes[origins.round(9).sort_values(kind="stable").index], unit))
        flows["end"] = columns[-1]["top"][flows["target"]].to_numpy()
        flows = flows.sort_values(["start", "end"]).assign(step=step, height=flows["rows"] * unit)
        for edge, cluster in (("start", "source"), ("end", "target")):
            flows[edge] += flows.groupby(cluster)["height"].cumsum() - flows["height"]
        bands.append(flows.nlargest(_MOST_FLOWS_A_STEP, "rows"))
    bars = pd.concat(columns, keys=table.columns, names=["step", "cluster"])
    return bars.reset_index(), pd.concat(bands, ignore_index=True)


def _stack(sizes: pd.Series, unit: float) -> pd.DataFrame:
    n_gaps = len(sizes) - 1
    gap = min(_ONE_GAP, _ALL_GAPS / max(n_gaps, 1))
    bottoms = (_ALL_GAPS - n_gaps * gap) / 2 + unit * sizes.cumsum() + gap * np.arange(len(sizes))
    return pd.DataFrame({"rows": sizes, "top": bottoms - unit * sizes, "bottom": bottoms})
