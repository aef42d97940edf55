"""Whether the clusters are compact, or follow the neighbour graph in other shapes."""

from collections.abc import Iterable

import numpy as np

from deapclust._base.arrays import Floats, Ints, Labels, Mask
from deapclust._base.compiling import kernel
from deapclust.generation.settings import SETTINGS
from deapclust.geometry.neighbours import NeighbourGraph
from deapclust.tables.profile import Profile


def has_wide_steps(graph: NeighbourGraph, profile: Profile) -> bool:
    """A discrete feature breaks the graph between its values, which says nothing about shapes."""
    radius = np.median(graph.distances[:, : SETTINGS.judging_neighbours][:, -1]) * graph.unit
    return bool((profile.steps[profile.is_discrete] > SETTINGS.wide_step * radius).any())


def links_between(graph: NeighbourGraph, labels: Ints | Labels, n_neighbours: int) -> Floats:
    """The weight of the edges between each two clusters."""
    edges = graph.weights(n_neighbours)
    starts, ends = (np.asarray(places, np.int64) for places in (edges.indptr, edges.indices))
    names, codes = np.unique(labels, return_inverse=True)
    return _sum_links(starts, ends, edges.data, codes, np.zeros((len(names), len(names))))


@kernel
def _sum_links(starts: Ints, ends: Ints, weights: Floats, labels: Ints, links: Floats) -> Floats:
    for node in range(len(labels)):
        for edge in range(starts[node], starts[node + 1]):
            links[labels[node], labels[ends[edge]]] += weights[edge]
    return links


def mean_cut(links: Floats) -> float:
    """The mean conductance: the share of a cluster's edges' weight that leaves it."""
    return float(np.maximum(1 - links.diagonal() / links.sum(axis=1), 0).mean())


def cuts_to_beat(graph: NeighbourGraph, compact: Iterable[Labels]) -> Floats:
    """A family is judged by its median member, since its consensus follows the majority.

    Chance gaps are commoner among the nearer neighbours, so that cut must be cleaner still.
    """
    cuts = np.median([_cuts(graph, labels) for labels in compact], axis=0)
    return np.asarray(cuts * [SETTINGS.cleaner, SETTINGS.cleaner**3])


def cuts_of(graph: NeighbourGraph, labels: Ints, is_wide: bool) -> Floats:
    """Those of a connected member; 1 if it has only found stray rows or near copies.

    Wide data, and the fringe of a huge cluster, hold small islands that are no clusters. There the
    more unequal the sizes, the cleaner the cut must be.
    """
    sizes = np.bincount(labels)
    is_lopsided = sizes.max() > SETTINGS.most_in_one * len(labels)
    if is_lopsided and (is_wide or 2 * sizes.min() <= SETTINGS.judging_neighbours):
        return np.ones(2)
    doubt = float(np.sqrt(sizes.max() / sizes.min())) if is_lopsided or is_wide else 1
    if is_wide:  # there half the compact members follow another graph, which tells against them
        doubt /= SETTINGS.cleaner
    return doubt * _cuts(graph, labels)


def _cuts(graph: NeighbourGraph, labels: Ints | Labels) -> Floats:
    """Among all neighbours; and among the nearer half, which stay within a sparse spiral's arm."""
    reaches = SETTINGS.judging_neighbours, SETTINGS.judging_neighbours // 2
    return np.array([mean_cut(links_between(graph, labels, reach)) for reach in reaches])


def winners(cuts: Floats, to_beat: Floats) -> Mask:
    """The connected members near their best, if their median beats the compact family."""
    is_best = SETTINGS.cleaner * cuts <= cuts.min(axis=0)
    medians = np.nanmedian(np.where(is_best, cuts, np.nan), axis=0)
    picked: Mask = is_best[:, 1] & (medians < to_beat).any()
    return picked
