"""What the user knows: rows that belong together or apart, and the least size of a cluster."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order, connected_components

from deapclust._base.arrays import Data, Ints, Labels, Mask
from deapclust._base.errors import InputError, counted, listing, whole_number
from deapclust.tables.encoding import as_native
from deapclust.tables.matching import BY_ID, BY_PLACE, Match, find_each, only_reading

_WAYS = {
    BY_ID: "by the index (write the numbers as text, as in ('5', '9'))",
    BY_PLACE: "by position (give the data .reset_index(drop=True))",
}


@dataclass(frozen=True, eq=False)
class Constraints:
    """Rows that must-links join form a group. Two groups with a cannot-link are rivals."""

    names: pd.Index  # what each row is called in a message
    must_link: Ints  # (pairs, 2): positions of rows
    cannot_link: Ints
    min_size: int  # the fewest rows that a cluster may hold

    @property
    def has_pairs(self) -> bool:
        return bool(len(self.must_link) or len(self.cannot_link))

    @cached_property
    def is_linked(self) -> Mask:
        """Whether each row is in a pair."""
        is_linked = np.zeros(len(self.names), np.bool_)
        is_linked[self.must_link] = is_linked[self.cannot_link] = True
        return is_linked

    @cached_property
    def group_of(self) -> Labels:
        group_of: Labels = connected_components(graph_of(self.must_link, len(self.names)))[1]
        return group_of

    @cached_property
    def rivals(self) -> csr_array:
        """The graph of the groups."""
        return graph_of(self.group_of[self.cannot_link], int(self.group_of.max()) + 1)

    def are_broken(self, labels: Labels) -> Mask:
        """For the must-links, and then the cannot-links."""
        first, second = labels[self.must_link.T]
        one, other = labels[self.cannot_link.T]
        return np.concatenate([first != second, one == other])

    def of_rows(self, rows: Ints) -> "Constraints":
        """The pairs among some rows, numbered by their places in `rows`."""
        place_of = np.full(len(self.names), -1)
        place_of[rows] = np.arange(len(rows))
        must_link, cannot_link = (
            pairs[(pairs >= 0).all(axis=1)]
            for pairs in (place_of[self.must_link], place_of[self.cannot_link])
        )
        return replace(self, names=self.names[rows], must_link=must_link, cannot_link=cannot_link)

    def of_sample(self, rows: Ints) -> "Constraints":
        """As `of_rows`, with the least size in proportion."""
        min_size = max(1, self.min_size * len(rows) // len(self.names))
        return replace(self.of_rows(rows), min_size=min_size)

    def named(self, rows: Ints | Mask | list[int]) -> str:
        return listing(self.names[rows].tolist(), most=12)

    def check_counts(self, n_clusters: int) -> None:
        """Refuse a k for which there are plainly too few rows."""
        n_rows, n_groups = len(self.names), self.rivals.shape[0]
        if n_clusters * self.min_size > n_rows:
            raise InputError(
                f"{counted(n_clusters, 'cluster')} of min_size {self.min_size:,} would take "
                f"{n_clusters * self.min_size:,} rows, and there are {n_rows:,}"
            )
        if n_clusters > n_groups:
            raise InputError(
                f"the must-link pairs join the rows into {counted(n_groups, 'group')}, "
                f"too few for {n_clusters:,} clusters"
            )


def read_constraints(
    must_link: Data, cannot_link: Data, min_size: Any, n_rows: int, index: pd.Index | None = None
) -> Constraints | None:
    """Check a user's arguments. None if they ask for nothing."""
    names = pd.RangeIndex(n_rows) if index is None else index
    together, apart = _pairs_of("must_link", must_link), _pairs_of("cannot_link", cannot_link)
    places = _places_of(np.concatenate([together, apart]), names)
    together, apart = (
        np.unique(np.sort(pairs, axis=1), axis=0) for pairs in np.split(places, [len(together)])
    )  # each pair once, in order, so that the way they were listed changes nothing
    constraints = Constraints(
        names,
        together[together[:, 0] != together[:, 1]],
        apart,
        1 if min_size is None else whole_number("min_size", min_size, 1),
    )
    if not constraints.has_pairs and constraints.min_size == 1:
        return None
    _refuse_contradictions(constraints)
    return constraints


def graph_of(pairs: Ints | Labels, n_nodes: int) -> csr_array:
    """The undirected graph with these edges."""
    graph = csr_array((np.ones(len(pairs)), tuple(pairs.T)), shape=(n_nodes, n_nodes))
    return csr_array(graph + graph.T)


def _pairs_of(what: str, pairs: Data) -> Any:
    if pairs is None:
        return np.empty((0, 2), object)
    pairs = as_native(pairs)
    try:
        is_table = getattr(pairs, "ndim", 1) == 2
        cells = np.array(pairs if is_table else list(map(list, pairs)), object)
        is_pairs = not len(cells) or cells.shape[1:] == (2,)
    except (TypeError, ValueError):
        is_pairs = False
    if not is_pairs:
        raise InputError(f"{what} must list pairs of rows, as in [(0, 5), (2, 9)]")
    return cells.reshape(-1, 2)


def _places_of(pairs: Data, names: pd.Index) -> Ints:
    """Text names a row. A number is its position, or its id in an index of numbers."""
    cells = pairs.ravel()
    is_text = np.array([isinstance(cell, str) for cell in cells], np.bool_)
    places = np.empty(len(cells), np.int64)
    if is_text.any():
        places[is_text] = find_each(cells[is_text], names, "a pair")
        for cell in cells[is_text][places[is_text] < 0][:1]:
            raise InputError(f"a pair holds {cell!r}, which is not the name of exactly one row")
    if not is_text.all():
        places[~is_text] = _places_of_numbers(cells[~is_text], names)
    return places.reshape(-1, 2)


def _places_of_numbers(cells: Any, names: pd.Index) -> Ints:
    is_whole = [
        isinstance(one, Real) and not isinstance(one, bool) and one % 1 == 0 for one in cells
    ]
    strays = [
        one for one, ok in zip(cells, is_whole, strict=True) if not ok or not 0 <= one < len(names)
    ]
    readings = [] if strays else [Match(cells.astype(np.int64), BY_PLACE)]
    if all(is_whole) and names.dtype.kind in "iuf" and names.is_unique:
        places = names.get_indexer(cells.astype(np.int64))
        readings += [Match(places)] * bool((places >= 0).all())
    if not readings:
        raise InputError(
            f"a pair holds {strays[0]!r}; a row's position is from 0 to {len(names) - 1}"
        )
    return only_reading(readings, "the numbers in the pairs", _WAYS).places


def _refuse_contradictions(constraints: Constraints) -> None:
    groups = constraints.group_of[constraints.cannot_link]
    for first, last in constraints.cannot_link[groups[:, 0] == groups[:, 1]][:1].tolist():
        if first == last:
            raise InputError(f"row {constraints.named([first])} is cannot-linked to itself")
        joined = graph_of(constraints.must_link, len(constraints.names))
        before, chain = breadth_first_order(joined, last)[1], [first]
        while chain[-1] != last:
            chain.append(before[chain[-1]])
        links = listing(pairwise(constraints.names[chain].tolist()))
        one, other = constraints.names[[first, last]].tolist()
        raise InputError(
            f"rows {one!r} and {other!r} are cannot-linked, but must-links join them: {links}"
        )
