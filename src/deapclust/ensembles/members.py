"""Which columns of a label table take part, and with what weight."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from deapclust._base.arrays import Floats, Ints, Mask
from deapclust._base.errors import InputError, listing

BY_CHANCE = "agreement with the rest is only by chance, so no weight"
MEASUREMENT = "measurements, not labels"


@dataclass(frozen=True)
class LeftOut:
    """An input column that takes no part, and why."""

    column: int
    reason: str


def find_measurements(
    names: Sequence[Hashable], labels: list[set[Any]], n_rows: int, weights: Any
) -> Mask:
    """The columns of fractions, and those of whole numbers that are plainly amounts.

    Amounts have far more values than the clusterings beside them, and gaps between those values,
    whereas clusters are numbered one by one.
    """
    n_values = np.array([len(own) for own in labels])
    is_numeric = np.array([all(isinstance(v, int | Decimal) for v in own) for own in labels])
    is_whole = np.array([all(isinstance(v, int) for v in own) for own in labels])
    has_fractions = is_numeric & ~is_whole
    for column in np.flatnonzero(has_fractions & (2 * n_values <= n_rows)):
        has_fractions[column] = not _are_tenths(labels[column])
    others = n_values[~has_fractions & (n_values > 1)]
    usual = np.quantile(others, 0.5, method="lower") if len(others) else np.inf
    is_many = is_numeric & (n_values >= max(5 * usual, 2 * np.sqrt(n_rows), 10))
    found: Mask = has_fractions | (is_many & ~is_whole)
    for column in np.flatnonzero(is_many & ~found):
        found[column] = max(labels[column]) - min(labels[column]) >= n_values[column]
    # A weight says that a column is a clustering.
    weighted = weights if isinstance(weights, Mapping | pd.Series) else ()
    found &= np.array([name not in weighted for name in names]) | (has_fractions & is_many)
    n_clusterings = np.count_nonzero(~found & (n_values > 0))
    if (found & has_fractions).any() and (n_clusterings < 2 or found.sum() > max(3, n_clusterings)):
        raise InputError(
            f"continuous values, not labels, are in {listing(compress(names, found))}. "
            "Name the clusterings with --columns; to cluster features, use `deapclust cluster` or "
            "EnsembleClustering"
        )
    return found


def _are_tenths(labels: set[Any]) -> bool:
    """Like the subclusters 2.1 and 2.2, or half points. Rounded amounts run on through 2.9."""
    return all(round(10 * abs(float(label)), 6) % 10 in range(9) for label in labels)


def find_defects(
    weights: Floats, n_clusters: Ints, n_votes: Ints, is_measurement: Mask, keep_trivial: Mask
) -> list[LeftOut]:
    """The columns that cannot tell anything about the rows."""
    facts = zip(weights, n_clusters, n_votes, keep_trivial, strict=True)
    return [
        LeftOut(column, defect)
        for column, own in enumerate(facts)
        if (defect := MEASUREMENT if is_measurement[column] else _defect(*own))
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
