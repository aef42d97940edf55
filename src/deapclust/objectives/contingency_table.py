"""Exact scores, and their changes, from the table of base clusters by consensus clusters."""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import float64
from numba.extending import intrinsic
from numpy.typing import NDArray

from deapclust._base.arrays import Floats, Ints, Labels
from deapclust._base.compiling import inner_kernel, kernel
from deapclust.partitions.sparse_votes import SparseVotes

# A cluster with less support than this is penalised. Whole numbers keep an empty one at exactly 0.
FULL_SUPPORT = 1 << 30


class Model(NamedTuple):
    """What does not change during a search."""

    votes: SparseVotes
    member_of: NDArray[np.uint32]
    counts: Ints
    offsets: Ints
    f: Floats  # f[count], for any cell with any one row added
    cluster_weights: Floats
    member_weights: Floats
    base: Floats
    rows: Ints
    n_rows: int
    settings: Floats  # none, or three further arguments of the term
    support: Labels  # what each row adds to its cluster's support; unread if `penalty` is 0
    penalty: float


class Table(NamedTuple):
    """The counts under one partition, and each member's sums and term."""

    cells: Ints  # (base clusters, clusters)
    margins: Ints  # (members, clusters)
    joint: Floats
    consensus: Floats
    terms: Floats
    support: Ints  # of each cluster


@intrinsic  # type: ignore[untyped-decorator]
def _call(_: Any, address: Any, arguments: Any) -> Any:
    """Call the C function at `address`. One compiled search then serves every objective."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        doubles = [builder.extract_value(values[1], place) for place in range(len(arguments))]
        function = ir.FunctionType(ir.DoubleType(), [ir.DoubleType()] * len(doubles))
        return builder.call(builder.inttoptr(values[0], function.as_pointer()), doubles)

    return float64(address, arguments), generate


@inner_kernel
def places_of(model: Model, row: int) -> range:
    return range(model.votes.starts[row], model.votes.starts[row + 1])


@inner_kernel
def vote_at(model: Model, place: int) -> tuple[int, int]:
    """A vote's base cluster and member."""
    vote = model.votes.clusters[place]
    return vote, model.member_of[vote]


@inner_kernel
def member_term(model: Model, address: int, member: int, joint: float, consensus: float) -> float:
    weight, rows = model.member_weights[member], model.rows[member]
    if weight == 0:
        return 0.0
    arguments = (joint, consensus, model.base[member], model.f[rows], float(rows))
    if len(model.settings):
        settings = (model.settings[0], model.settings[1], model.settings[2])
        return weight * _call(address, arguments + settings)  # type: ignore[no-any-return]
    return weight * _call(address, arguments)  # type: ignore[no-any-return]


@inner_kernel
def penalty_of(model: Model, support: int) -> float:
    if not 0 < support < FULL_SUPPORT:
        return 0.0
    return model.penalty * (1 - support / FULL_SUPPORT) ** 2


@inner_kernel
def penalty_fall(model: Model, table: Table, cluster: int, row: int, direction: int) -> float:
    """The fall in a cluster's penalty when `row` joins it (+1) or leaves it (-1)."""
    if model.penalty == 0:
        return 0.0
    support = table.support[cluster]
    return penalty_of(model, support) - penalty_of(model, support + direction * model.support[row])


@inner_kernel
def growth(f: Floats, size: int, added: int) -> float:
    # Unsigned indices spare numba's test for negative ones.
    return f[np.uint64(size + added)] - f[np.uint64(size)]  # type: ignore[no-any-return]


@kernel
def tabulate(model: Model, address: int, genes: Labels, cells: Ints) -> Table:
    """`cells` are the counts under `genes`. They are made outside, where threads can share that."""
    n_members, n_clusters = len(model.rows), cells.shape[1]
    table = Table(
        cells,
        np.zeros((n_members, n_clusters), np.int64),
        np.zeros(n_members),
        np.zeros(n_members),
        np.zeros(n_members),
        np.zeros(n_clusters, np.int64),
    )
    for row, gene in enumerate(genes):
        if gene < 0:
            raise ValueError("a gene is not a label in 0..n_clusters-1")
        if model.penalty:
            table.support[gene] += model.support[row]
    for member in range(n_members):
        joint = consensus = 0.0
        for vote in range(model.offsets[member], model.offsets[member + 1]):
            for cluster in range(n_clusters):
                cell = table.cells[vote, cluster]
                table.margins[member, cluster] += cell
                joint += model.cluster_weights[vote] * growth(model.f, 0, cell)
        for cluster in range(n_clusters):
            consensus += growth(model.f, 0, table.margins[member, cluster])
        table.joint[member], table.consensus[member] = joint, consensus
        table.terms[member] = member_term(model, address, member, joint, consensus)
    return table


@inner_kernel
def shift(
    model: Model, address: int, table: Table, row: int, source: int, target: int, commit: bool
) -> float:
    """The exact change in score from moving `row`. With `commit`, the table follows."""
    f, cells, margins, count = model.f, table.cells, table.margins, model.counts[row]
    delta = penalty_fall(model, table, source, row, -1) + penalty_fall(model, table, target, row, 1)
    if commit and model.penalty:
        table.support[source] -= model.support[row]
        table.support[target] += model.support[row]
    for place in places_of(model, row):
        vote, member = vote_at(model, place)
        joint = table.joint[member] + model.cluster_weights[vote] * (
            growth(f, cells[vote, source], -count) + growth(f, cells[vote, target], count)
        )
        consensus = table.consensus[member] + (
            growth(f, margins[member, source], -count) + growth(f, margins[member, target], count)
        )
        term = member_term(model, address, member, joint, consensus)
        delta += term - table.terms[member]
        if commit:
            table.joint[member], table.consensus[member] = joint, consensus
            table.terms[member] = term
            cells[vote, source] -= count
            cells[vote, target] += count
            margins[member, source] -= count
            margins[member, target] += count
    return delta


@inner_kernel
def less_penalties(model: Model, table: Table, total: float) -> float:
    for cluster in range(len(table.support)):
        total -= penalty_of(model, table.support[cluster])
    return total


@kernel
def score(model: Model, address: int, genes: Labels, cells: Ints) -> float:
    table = tabulate(model, address, genes, cells)
    return less_penalties(model, table, float(sum(table.terms)))


@kernel
def walk(
    model: Model, address: int, genes: Labels, cells: Ints, rows: Ints, targets: Labels
) -> Floats:
    """The change in score so far after moving each of `rows`, all different, to its target."""
    table = tabulate(model, address, genes, cells)
    changes, change = np.empty(len(rows)), 0.0
    for step, row in enumerate(rows):
        change += shift(model, address, table, row, genes[row], targets[step], True)
        changes[step] = change
    return changes


@kernel
def merge_deltas(model: Model, address: int, genes: Labels, cells: Ints) -> Floats:
    table, f, n_clusters = tabulate(model, address, genes, cells), model.f, cells.shape[1]
    deltas, joint = np.zeros((n_clusters, n_clusters)), np.zeros((n_clusters, n_clusters))
    touched = np.empty(n_clusters, np.int64)
    for member in range(len(table.terms)):
        joint[:] = table.joint[member]
        for vote in range(model.offsets[member], model.offsets[member + 1]):
            n_touched = 0
            for other in range(n_clusters):
                cell = cells[vote, other]
                if not cell:
                    continue
                for place in range(n_touched):
                    gain = growth(f, cells[vote, touched[place]], cell) - growth(f, 0, cell)
                    joint[touched[place], other] += model.cluster_weights[vote] * gain
                touched[n_touched] = other
                n_touched += 1
        sizes = table.margins[member]
        for one in range(n_clusters):
            for other in range(one + 1, n_clusters):
                gain = growth(f, sizes[one], sizes[other]) - growth(f, 0, sizes[other])
                consensus = table.consensus[member] + gain
                term = member_term(model, address, member, joint[one, other], consensus)
                deltas[one, other] += term - table.terms[member]
    support = table.support
    for one in range(n_clusters):
        for other in range(one + 1, n_clusters):
            apart = penalty_of(model, support[one]) + penalty_of(model, support[other])
            deltas[one, other] += apart - penalty_of(model, support[one] + support[other])
    return deltas
