"""What may be asked of k, and the record of how it was chosen."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TypeAlias

import pandas as pd

from deapclust._base.errors import InputError, whole_number

KChoice: TypeAlias = int | str | Iterable[int]
MOST_KS = 200


@dataclass(frozen=True, eq=False)
class KScan:
    """How k was chosen.

    Attributes
    ----------
    k : int
    best_k : int
        The best above 1. It differs from `k` only if the data have no clear clusters.
    other_ks : tuple of int
        Coarser or finer levels that hold too, from the best down.
    reason : str
    table : DataFrame
        The figures for every k on the ladder; docs/choosing-k.md defines them.
    """

    k: int
    best_k: int
    other_ks: tuple[int, ...]
    reason: str
    table: pd.DataFrame = field(repr=False)
    # The ladder's values of k; or, of a range, all that are allowed.
    tried: tuple[int, ...] = field(default=(), repr=False)

    def stable_counts(self) -> dict[int, int]:
        """For the levels and the rungs around the best, how many clusters came back in repeats."""
        stable = self.table.get("stable", pd.Series())  # an objective makes no repeats
        counts = stable.reindex(list({*around(self.best_k, self.table), *self.other_ks})).dropna()
        return {int(k): int(count) for k, count in counts.items()}


def around(k: int, table: pd.DataFrame) -> list[int]:
    """The five values in the table that are nearest to k."""
    return sorted(table.index, key=lambda other: abs(other - k))[:5]


def candidate_ks(n_clusters: KChoice) -> list[int] | None:
    """The values of k to choose from, or None for "auto"."""
    if isinstance(n_clusters, str):
        if n_clusters != "auto":
            raise InputError(f'n_clusters must be a number, a range or "auto", not {n_clusters!r}')
        return None
    wanted = n_clusters if isinstance(n_clusters, Iterable) else [n_clusters]
    ks = [
        whole_number("n_clusters", k, 1) for k, _ in zip(wanted, range(MOST_KS + 1), strict=False)
    ]
    if not 0 < len(ks) <= MOST_KS:
        raise InputError(f"n_clusters must list between 1 and {MOST_KS} values")
    return sorted(set(ks))
