"""The table of samples, packed small enough to travel inside the page."""

import json
import zlib
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from deapclust.api.result import ConsensusResult
from deapclust.reports.levels import Level


@dataclass(frozen=True, eq=False)
class Samples:
    """The columns' names, the k to which each belongs, and their cells as deflated JSON."""

    columns: list[tuple[str, int | None]]
    packed: str
    n_rows: int


def pack_samples(
    result: ConsensusResult, levels: Sequence[Level], ids: Any, id_name: str, room: int
) -> Samples:
    """All the rows if they fit in `room` bytes; otherwise a random sample, of every cluster."""
    k = result.n_clusters
    columns: dict[tuple[str, int | None], Any] = {(id_name, None): ids}
    for level in levels:
        is_chosen = level.k == k
        columns["cluster" if is_chosen else f"cluster at k = {level.k}", level.k] = level.labels
        if is_chosen and result.cluster_names is not None:
            names = np.array([*map(str, result.cluster_names), ""], object)
            columns["label", k] = names[result.labels]
        if is_chosen and k > 1:
            columns["confidence", k] = result.confidence.round(4)
            columns["runner-up", k] = result.runner_up

    shuffled = np.random.default_rng(0).permutation(len(ids))
    firsts = np.unique(result.labels, return_index=True)[1]
    n_rows = min(len(ids), room // 2)  # hardly any row takes less
    rows = np.union1d(shuffled[:n_rows], firsts)
    while len(packed := _pack([cells[rows] for cells in columns.values()])) > room and n_rows:
        n_rows = int(0.97 * n_rows * room / len(packed))
        rows = np.union1d(shuffled[:n_rows], firsts)
    return Samples(list(columns), packed, len(rows))


def _pack(columns: list[Any]) -> str:
    text = json.dumps([cells.tolist() for cells in columns], separators=(",", ":"))
    packer = zlib.compressobj(strategy=zlib.Z_FILTERED)  # a little better on random ids
    return b64encode(packer.compress(text.encode()) + packer.flush()).decode()
