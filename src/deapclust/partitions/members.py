"""Which columns of a label table take part, and with what weight."""

import re
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from deapclust._base.arrays import Floats, Ints, Labels, Mask
from deapclust._base.errors import InputError, listing
from deapclust.partitions.shared_names import SharedNames

BY_CHANCE = "agreement with the rest is only by chance, so no weight"
MEASUREMENT = "measurements, not labels"
_MEASUREMENT_NAME = re.compile(
    r"((spatial|array|pixel|pxl|cent[a-z]+|pos|coord)[\W_]?)?([xyz]|row|col)"
    r"([\W_]?(pos|coord|um|px|in).*)?"
    r"|lat|lon|latitude|longitude|age|(umap|tsne|pc)[\W_]?\d"
    r"|(n|total)[\W_]?(genes|count|feature).*",
    re.IGNORECASE,
)
_CLUSTERING_NAME = re.compile(r"clust|label|leiden|louvain|means|partition", re.IGNORECASE)


@dataclass(frozen=True)
class LeftOut:
    """An input column that takes no part, and why."""

    column: int
    reason: str
    labels: Labels


def find_measurements(
    names: Sequence[Hashable], labels: list[list[Any]], n_rows: int, weights: Any
) -> Mask:
    """The columns of fractions, and those of whole numbers that are plainly amounts.

    Amounts have far more values than the clusterings beside them. Their name tells, or else the
    gaps between their values, since clusters are numbered one by one.
    """
    n_values = np.array([len(own) for own in labels])
    is_numeric = np.array([all(isinstance(v, int | Decimal) for v in own) for own in labels])
    has_fractions = is_numeric & [any(isinstance(v, Decimal) for v in own) for own in labels]
    is_named = np.array([bool(_MEASUREMENT_NAME.fullmatch(str(name))) for name in names])
    others = n_values[~has_fractions & ~is_named]
    usual = np.quantile(others, 0.5, method="lower") if len(others) else np.inf
    is_many = is_numeric & (n_values >= max(5 * usual, 2 * np.sqrt(n_rows), 10))
    finest = n_values[~has_fractions & ~is_named & ~is_many].max(initial=0)
    found: Mask = has_fractions | (is_numeric & is_named & (n_values >= max(2 * finest, 10)))
    for column in np.flatnonzero(is_many & ~found):
        found[column] = max(labels[column]) - min(labels[column]) >= n_values[column]
    # Subclusters may be called 1.1 and 1.2. A name or a weight says that a column is a clustering.
    weighted = weights if isinstance(weights, Mapping | pd.Series) else ()
    is_said = np.array(
        [name in weighted or bool(_CLUSTERING_NAME.search(str(name))) for name in names]
    )
    found &= ~is_said | (has_fractions & is_many)
    n_clusterings = np.count_nonzero(~found)
    if (found & has_fractions).any() and (n_clusterings < 2 or found.sum() > max(3, n_clusterings)):
        raise InputError(
            f"continuous values, not labels, are in {listing(compress(names, found))}. "
            "Name the clusterings with --columns; to cluster features, use `deapclust cluster` or "
            "EnsembleClustering"
        )
    return found


def leave_out(
    codes: Labels,
    weights: Floats,
    n_clusters: Ints,
    n_votes: Ints,
    shared: SharedNames | None,
    is_measurement: Mask,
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
        if (defect := MEASUREMENT if is_measurement[column] else _defect(*facts))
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
