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
        Coarser or finer levels that are real too, from the best down.
    reason : str
    table : DataFrame
        The figures for every k tried; docs/choosing-k.md defines them.
    """

    k: int
    best_k: int
    other_ks: tuple[int, ...]
    reason: str
    table: pd.DataFrame = field(repr=False)
    # The values of k in `table`, and 1 if it was asked for and allowed.
    tried: tuple[int, ...] = field(default=(), repr=False)

    def leading(self, n: int) -> pd.DataFrame:
        """The rows of `table` for the n best fits and for every k that `reason` names."""
        ks = {*self.table["fit"].nlargest(n).index, self.best_k, *self.other_ks}
        return self.table.loc[sorted(ks)]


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
