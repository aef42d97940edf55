"""Which columns of a label table take part, and with what weight."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from deapclust._base.arrays import Floats, Ints, Labels
from deapclust._base.errors import InputError, listing
from deapclust.partitions.shared_names import SharedNames

BY_CHANCE = "agreement with the rest is only by chance, so no weight"


@dataclass(frozen=True)
class LeftOut:
    """An input column that takes no part, and why."""

    column: int
    reason: str
    labels: Labels


def leave_out(
    codes: Labels,
    weights: Floats,
    n_clusters: Ints,
    n_votes: Ints,
    shared: SharedNames | None,
    keep_trivial: bool,
) -> list[LeftOut]:
    """The columns that cannot tell anything about the rows."""
    keeps = np.full(len(weights), keep_trivial)
    if shared is not None:  # a rater who labelled three rows alike has still voted
        column_of = np.repeat(np.arange(len(weights)), n_clusters)
        is_partial = n_votes < len(codes)
        keeps[column_of[(shared.of_cluster >= 0) & is_partial[column_of]]] = True
    return [
        LeftOut(column, defect, codes[:, column].copy())
        for column, facts in enumerate(zip(weights, n_clusters, n_votes, keeps, strict=True))
        if (defect := _defect(*facts))
    ]


def describe_left_out(left_out: Sequence[LeftOut], names: Sequence[Hashable]) -> list[str]:
    """One phrase for each reason."""
    by_reason: dict[str, list[Hashable]] = {}
    for left in left_out:
        by_reason.setdefault(left.reason, []).append(names[left.column])
    return [
        f"base partition{'s' * (len(columns) > 1)} {listing(columns)}: {reason}"
        for reason, columns in by_reason.items()
    ]


def _defect(weight: float, n_clusters: int, n_votes: int, keep_trivial: bool) -> str | None:
    if weight == 0:
        return "weight 0"
    if n_clusters == 0:
        return "no labels"
    if keep_trivial:
        return None
    if n_clusters == 1:
        return "only one cluster"
    return "a different label for every row" if n_clusters == n_votes else None


def checked_weights(given: Any, names: tuple[Hashable, ...]) -> Floats:
    if given is None:
        return np.ones(len(names))
    if isinstance(given, pd.Series) and isinstance(given.index, pd.RangeIndex):
        given = given.to_numpy()
    if isinstance(given, Mapping | pd.Series):
        if unknown := [name for name in dict(given) if name not in names]:
            raise InputError(
                f"a weight is given for {listing(unknown)}, but the columns are {listing(names)}"
            )
        given = [given.get(name, 1.0) for name in names]
    try:
        weights = np.array(given, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"weights must be numbers: {error}") from error
    if weights.shape != (len(names),):
        raise InputError(
            f"member_weights needs one weight for each of the {len(names)} base partitions; "
            f"it has {weights.size}"
        )
    if (bad := weights[~(np.isfinite(weights) & (weights >= 0))]).size:
        raise InputError(f"weights must be finite and at least 0, not {bad[0]}")
    return weights
