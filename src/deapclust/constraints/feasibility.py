"""Finding one partition that meets the constraints, or else the rows that make it impossible."""

from typing import Any

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse import csr_array, eye_array, kron, triu
from scipy.sparse.csgraph import connected_components, dijkstra

from deapclust._base.arrays import Floats, Ints, Labels
from deapclust._base.errors import InputError, counted
from deapclust.constraints.colouring import Groups, colour
from deapclust.constraints.constraints import Constraints

# Steps for each cannot-link before the exact solver is asked, and the time that it then gets.
EFFORT = 300
SOLVER_SECONDS = 10
# A conflict is cut down to the groups that it needs, if it has at most this many.
MOST_TRIMMED = 40
# Cliques are grown from this many groups.
CLIQUE_STARTS = 50
# Triangles are counted if the paths of two cannot-links are at most this many.
MOST_PATHS = 20_000_000


def meet_constraints(
    constraints: Constraints, n_clusters: int, wish: Labels | None, rng: np.random.Generator
) -> Labels:
    """A cluster for each group. The search for one begins at `wish`, which has one for each row."""
    constraints.check_counts(n_clusters)
    graph, sizes = constraints.rivals, np.bincount(constraints.group_of)
    if len(clique := _clique(graph)) > n_clusters:
        raise _too_many_rivals(constraints, clique[: n_clusters + 1], n_clusters)
    if len(knot := _knot(graph, n_clusters)) and _is_impossible(graph, knot, n_clusters, rng):
        raise _too_many_rivals(constraints, _conflict(graph, knot, n_clusters, rng), n_clusters)
    worth = rng.random((len(sizes), n_clusters))
    if wish is not None:
        worth[constraints.group_of, wish] += 1
    if _find(graph, sizes, worth, 0, rng) is None:
        groups = _conflict(graph, np.arange(len(sizes)), n_clusters, rng)
        raise _too_many_rivals(constraints, groups, n_clusters)
    if (clusters := _find(graph, sizes, worth, constraints.min_size, rng)) is None:
        raise _too_uneven(constraints, sizes, n_clusters)
    return clusters


def can_be_met(constraints: Constraints, n_clusters: int, rng: np.random.Generator) -> bool:
    """Quickly. A hard case among many groups counts as no."""
    graph, sizes = constraints.rivals, np.bincount(constraints.group_of)
    least, most = len(_clique(graph)), min(len(sizes), sizes.sum() // constraints.min_size)
    if not least <= n_clusters <= most:
        return False
    if not constraints.has_pairs:
        return True
    worth = rng.random((len(sizes), n_clusters))
    if np.count_nonzero(constraints.is_linked) <= MOST_TRIMMED:
        return _find(graph, sizes, worth, constraints.min_size, rng) is not None
    return colour(Groups.of(graph, sizes), worth, constraints.min_size, EFFORT, rng) is not None


def _find(
    graph: csr_array, sizes: Ints, worth: Floats, min_size: int, rng: np.random.Generator
) -> Labels | None:
    """None is a proof that there is no way."""
    groups, n_clusters = Groups.of(graph, sizes), worth.shape[1]
    clusters = colour(groups, worth, min_size, EFFORT if n_clusters > 2 else 0, rng)
    if clusters is not None or (n_clusters <= 2 and min_size == 0):
        return clusters
    return _solve_exactly(graph, sizes, n_clusters, min_size)


def _solve_exactly(graph: csr_array, sizes: Ints, n_clusters: int, min_size: int) -> Labels | None:
    """As an integer program. Single rows with no rival are all alike, so they are one group."""
    is_free = (sizes == 1) & (np.diff(graph.indptr) == 0)
    bound = np.flatnonzero(~is_free)
    graph, n_groups, each = graph[bound][:, bound], len(bound) + 1, eye_array(n_clusters)
    amounts = np.append(np.ones(len(bound)), is_free.sum())
    ends = np.column_stack(triu(graph).nonzero())
    edges = csr_array(
        (np.ones(ends.size), ends.ravel(), range(0, ends.size + 1, 2)), (len(ends), n_groups)
    )
    rules = [
        LinearConstraint(kron(eye_array(n_groups), np.ones((1, n_clusters))), amounts, amounts),
        LinearConstraint(kron(edges, each), ub=1),
        LinearConstraint(kron([np.append(sizes[bound], 1)], each), lb=min_size),
    ]
    least, clique = np.zeros((n_groups, n_clusters)), _clique(graph)[:n_clusters]
    least[clique, np.arange(len(clique))] = 1  # spares the solver the clusters' renamings
    solved = milp(
        np.zeros(least.size),
        integrality=1,
        bounds=Bounds(least.ravel()),
        constraints=rules,
        options={"time_limit": SOLVER_SECONDS},
    )
    if solved.status == 2:
        return None
    if solved.x is None:
        raise InputError(
            f"found no way to meet the constraints with {counted(n_clusters, 'cluster')}, though "
            "none is ruled out; ask for another k, or drop some cannot-links or the least size"
        )
    placed, clusters = solved.x.round().reshape(least.shape), np.empty(len(sizes), np.int32)
    clusters[bound] = placed[:-1].argmax(axis=1)
    clusters[is_free] = np.repeat(np.arange(n_clusters), placed[-1].astype(np.int64))
    return clusters


def _clique(graph: csr_array) -> Ints:
    """Many groups that are all rivals of each other, found greedily."""
    degrees, largest = np.diff(graph.indptr), np.empty(0, np.int64)

    def rivals_of(group: int) -> Any:
        return graph.indices[graph.indptr[group] : graph.indptr[group + 1]]

    for first in np.argsort(-degrees, kind="stable")[:CLIQUE_STARTS]:
        clique, shared = [first], rivals_of(first)
        while len(shared):
            clique.append(shared[degrees[shared].argmax()])
            shared = np.intersect1d(shared, rivals_of(clique[-1]))
        largest = max(largest, np.array(clique), key=len)
    return largest


def _knot(graph: csr_array, n_clusters: int) -> Ints:
    """A few groups with many rivals in triangles, or none. A small conflict is often there."""
    if n_clusters <= 2 or (np.diff(graph.indptr).astype(np.int64) ** 2).sum() > MOST_PATHS:
        return np.empty(0, np.int64)
    in_triangles = csr_array(graph.multiply(graph @ graph))
    groups = _core(in_triangles, np.arange(graph.shape[0]), n_clusters)
    return groups if len(groups) <= MOST_TRIMMED else groups[:0]


def _is_impossible(
    graph: csr_array, groups: Ints, n_clusters: int, rng: np.random.Generator
) -> bool:
    part, sizes = graph[groups][:, groups], np.ones(len(groups), np.int64)
    worth = np.zeros((len(groups), n_clusters))
    return len(groups) > 0 and _find(part, sizes, worth, 0, rng) is None


def _odd_cycle(graph: csr_array) -> Ints:
    """Two rivals equally far from a root close one. Two clusters fail only if there is one."""
    roots = np.unique(connected_components(graph)[1], return_index=True)[1]
    graph = csr_array(
        (graph.data, graph.indices.astype(np.int32), graph.indptr.astype(np.int32)), graph.shape
    )
    depths, before, _ = dijkstra(
        graph, indices=roots, unweighted=True, min_only=True, return_predecessors=True
    )
    ends = np.column_stack(graph.nonzero())
    ends = ends[depths[ends[:, 0]] == depths[ends[:, 1]]]
    steps = [ends[depths[ends[:, 0]].argmin()]]
    while steps[-1][0] != steps[-1][1]:
        steps.append(before[steps[-1]])
    return np.unique(steps)


def _conflict(graph: csr_array, groups: Ints, n_clusters: int, rng: np.random.Generator) -> Ints:
    """Few of `groups` that alone need more clusters. Parts are dropped while that stays so."""
    if n_clusters == 2:
        return groups[_odd_cycle(graph[groups][:, groups])]
    groups = _core(graph, groups, n_clusters)
    if len(groups) > MOST_TRIMMED:  # each test would call the solver
        return groups
    n_parts = 1
    while n_parts < len(groups):
        n_parts *= 2
        for part in np.array_split(groups, min(n_parts, len(groups))):
            rest = _core(graph, np.setdiff1d(groups, part), n_clusters)
            groups = rest if _is_impossible(graph, rest, n_clusters, rng) else groups
    return groups


def _core(graph: csr_array, groups: Ints, n_clusters: int) -> Ints:
    """A group with fewer rivals than there are clusters always finds a place, so it is dropped."""
    while (is_easy := np.diff(graph[groups][:, groups].indptr) < n_clusters).any():
        groups = groups[~is_easy]
    return groups


def _too_many_rivals(constraints: Constraints, groups: Ints, n_clusters: int) -> InputError:
    pairs = constraints.cannot_link
    rows = np.unique(pairs[np.isin(constraints.group_of[pairs], groups).all(axis=1)])
    joined = ", with their must-links," if len(rows) > len(groups) else ""
    return InputError(
        f"the cannot-links among rows {constraints.named(rows)}{joined} need more than "
        f"{counted(n_clusters, 'cluster')}; ask for more, or drop one of those pairs"
    )


def _too_uneven(constraints: Constraints, sizes: Ints, n_clusters: int) -> InputError:
    rows = np.flatnonzero(constraints.group_of == sizes.argmax())
    if len(rows) > 1:
        cause = f"must-links join {len(rows):,} rows ({constraints.named(rows)})"
    else:
        cause = f"rows {constraints.named(constraints.is_linked)} have cannot-links"
    return InputError(
        f"the pairs leave no way to make {counted(n_clusters, 'cluster')} of min_size "
        f"{constraints.min_size:,} from {len(constraints.names):,} rows: {cause}"
    )
