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


def links_between(graph: NeighbourGraph, labels: Ints | Labels) -> Floats:
    """The weight of the edges between each two clusters."""
    edges = graph.weights(SETTINGS.judging_neighbours)
    starts, ends = (np.asarray(places, np.int64) for places in (edges.indptr, edges.indices))
    return _sum_links(starts, ends, edges.data, np.unique(labels, return_inverse=True)[1])


@kernel
def _sum_links(starts: Ints, ends: Ints, weights: Floats, labels: Ints) -> Floats:
    links = np.zeros((labels.max() + 1, labels.max() + 1))
    for node in range(len(labels)):
        for edge in range(starts[node], starts[node + 1]):
            links[labels[node], labels[ends[edge]]] += weights[edge]
    return links


def conductances(links: Floats) -> Floats:
    """For each cluster, the share of its edges' weight that leaves it."""
    shares: Floats = np.maximum(1 - links.diagonal() / links.sum(axis=1), 0)
    return shares


def mean_cut(links: Floats) -> float:
    return float(conductances(links).mean())


def cut_to_beat(graph: NeighbourGraph, compact: Iterable[Labels]) -> float:
    """A family is judged by its median member, since its consensus follows the majority."""
    cuts = [mean_cut(links_between(graph, labels)) for labels in compact]
    return SETTINGS.cleaner * float(np.median(cuts))


def cut_of(graph: NeighbourGraph, labels: Ints, is_wide: bool) -> float:
    """A connected member's mean conductance; 1 if it has only found stray rows or near copies.

    Wide data, and the fringe of a huge cluster, hold small islands that are no clusters. There the
    more unequal the sizes, the cleaner the cut must be.
    """
    sizes = np.bincount(labels)
    is_lopsided = sizes.max() > SETTINGS.most_in_one * len(labels)
    if is_lopsided and (is_wide or 2 * sizes.min() <= SETTINGS.judging_neighbours):
        return 1.0
    doubt = float(np.sqrt(sizes.max() / sizes.min())) if is_lopsided or is_wide else 1
    return doubt * mean_cut(links_between(graph, labels))


def winners(cuts: Floats, to_beat: float) -> Mask:
    """The connected members near their best, if their median beats the compact family."""
    is_best: Mask = SETTINGS.cleaner * cuts <= cuts.min()
    return is_best & bool(np.median(cuts[is_best]) < to_beat)
