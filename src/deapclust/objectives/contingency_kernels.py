"""Scoring and local search on the table of base clusters by consensus clusters."""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import float64
from numba.extending import intrinsic
from numpy.typing import NDArray

from deapclust._base.arrays import Floats, Ints, Labels
from deapclust._base.compiling import inner_kernel, kernel
from deapclust.partitions.sparse_votes import SparseVotes

# Scores are near 1 and rounded near 1e-15; one row in a billion still moves them by more.
MIN_GAIN = 1e-12
# Linearising a term errs by about (rows moved / all its rows) of its size. This is a safe multiple.
SCREEN_SLACK = 4.0
# The slopes are taken anew once this share of the rows has moved.
STALE_SHARE = 0.02
# A row is doubtful if its best move is short of a gain by less than this share of its terms.
DOUBT = 0.01
# So small a share of rows moving cannot unsettle a row that was not doubtful.
NEGLIGIBLE_SHARE = 1e-4
# With more rows, most are settled by a look-up. They are read in order, to spare the cache.
LONG_TABLE = 50_000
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


class Estimate(NamedTuple):
    """What a first-order guess at a move's gain needs. It is taken anew as rows move."""

    slopes: Floats
    peaks: Ints
    best_margins: Ints
    touched: Labels  # for each base cluster, the clusters that hold some of its rows
    n_touched: Ints


@intrinsic  # type: ignore[untyped-decorator]
def _call(_: Any, address: Any, arguments: Any) -> Any:
    """Call the C function at `address`. One compiled search then serves every objective."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        doubles = [builder.extract_value(values[1], place) for place in range(len(arguments))]
        function = ir.FunctionType(ir.DoubleType(), [ir.DoubleType()] * len(doubles))
        return builder.call(builder.inttoptr(values[0], function.as_pointer()), doubles)

    return float64(address, arguments), generate


@inner_kernel
def _places(model: Model, row: int) -> range:
    return range(model.votes.starts[row], model.votes.starts[row + 1])


@inner_kernel
def _vote_at(model: Model, place: int) -> tuple[int, int]:
    """A vote's base cluster and member."""
    vote = model.votes.clusters[place]
    return vote, model.member_of[vote]


@inner_kernel
def _term(model: Model, address: int, member: int, joint: float, consensus: float) -> float:
    weight, rows = model.member_weights[member], model.rows[member]
    if weight == 0:
        return 0.0
    arguments = (joint, consensus, model.base[member], model.f[rows], float(rows))
    if len(model.settings):
        settings = (model.settings[0], model.settings[1], model.settings[2])
        return weight * _call(address, arguments + settings)  # type: ignore[no-any-return]
    return weight * _call(address, arguments)  # type: ignore[no-any-return]


@inner_kernel
def _penalty(model: Model, support: int) -> float:
    if not 0 < support < FULL_SUPPORT:
        return 0.0
    return model.penalty * (1 - support / FULL_SUPPORT) ** 2


@inner_kernel
def _penalty_fall(model: Model, table: Table, cluster: int, row: int, direction: int) -> float:
    """The fall in a cluster's penalty when `row` joins it (+1) or leaves it (-1)."""
    if model.penalty == 0:
        return 0.0
    support = table.support[cluster]
    return _penalty(model, support) - _penalty(model, support + direction * model.support[row])


@inner_kernel
def _growth(f: Floats, size: int, added: int) -> float:
    # Unsigned indices spare numba's test for negative ones.
    return f[np.uint64(size + added)] - f[np.uint64(size)]  # type: ignore[no-any-return]


@kernel
def _tabulate(model: Model, address: int, genes: Labels, cells: Ints) -> Table:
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
                joint += model.cluster_weights[vote] * _growth(model.f, 0, cell)
        for cluster in range(n_clusters):
            consensus += _growth(model.f, 0, table.margins[member, cluster])
        table.joint[member], table.consensus[member] = joint, consensus
        table.terms[member] = _term(model, address, member, joint, consensus)
    return table


@inner_kernel
def _shift(
    model: Model, address: int, table: Table, row: int, source: int, target: int, commit: bool
) -> float:
    """The exact change in score from moving `row`. With `commit`, the table follows."""
    f, cells, margins, count = model.f, table.cells, table.margins, model.counts[row]
    delta = _penalty_fall(model, table, source, row, -1) + _penalty_fall(
        model, table, target, row, 1
    )
    if commit and model.penalty:
        table.support[source] -= model.support[row]
        table.support[target] += model.support[row]
    for place in _places(model, row):
        vote, member = _vote_at(model, place)
        joint = table.joint[member] + model.cluster_weights[vote] * (
            _growth(f, cells[vote, source], -count) + _growth(f, cells[vote, target], count)
        )
        consensus = table.consensus[member] + (
            _growth(f, margins[member, source], -count) + _growth(f, margins[member, target], count)
        )
        term = _term(model, address, member, joint, consensus)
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
def _take_slopes(model: Model, address: int, table: Table, sign: float, slopes: Floats) -> None:
    """How the signed score changes with each member's `joint` and `consensus` sums, and how
    far a linear estimate may err for each row moved.
    """
    for member in range(len(table.terms)):
        joint, consensus, term = table.joint[member], table.consensus[member], table.terms[member]
        step = 1e-7 * model.f[model.rows[member]] + 1e-7
        scale = sign / step
        slopes[0, member] = scale * (_term(model, address, member, joint + step, consensus) - term)
        slopes[1, member] = scale * (term - _term(model, address, member, joint, consensus - step))
        slopes[2, member] = SCREEN_SLACK / max(model.rows[member], 1)


@inner_kernel
def _take_best_cases(table: Table, guess: Estimate) -> None:
    """Each base cluster's two largest cells, and each member's cheapest margin to join."""
    for vote in range(len(guess.peaks)):
        first = second = 0
        for place in range(guess.n_touched[vote]):
            cell = table.cells[vote, np.uint64(guess.touched[vote, place])]
            second = max(second, min(first, cell))
            first = max(first, cell)
        guess.peaks[vote, 0], guess.peaks[vote, 1] = first, second
    for member in range(len(guess.best_margins)):
        least = most = table.margins[member, 0]
        for cluster in range(table.margins.shape[1]):
            least = min(least, table.margins[member, cluster])
            most = max(most, table.margins[member, cluster])
        guess.best_margins[member] = least if guess.slopes[1, member] <= 0 else most


@kernel
def _estimate(model: Model, address: int, table: Table, sign: float) -> Estimate:
    n_base_clusters, n_clusters = table.cells.shape
    guess = Estimate(
        np.zeros((3, len(table.terms))),
        np.zeros((n_base_clusters, 2), np.int64),
        np.zeros(len(table.terms), np.int64),
        np.empty((n_base_clusters, n_clusters), np.int32),
        np.zeros(n_base_clusters, np.int64),
    )
    for vote in range(n_base_clusters):
        n_touched = 0
        for cluster in range(n_clusters):
            guess.touched[vote, np.uint64(n_touched)] = cluster
            n_touched += table.cells[vote, cluster] > 0
        guess.n_touched[vote] = n_touched
    _take_slopes(model, address, table, sign, guess.slopes)
    _take_best_cases(table, guess)
    return guess


@inner_kernel
def _note_arrival(model: Model, guess: Estimate, row: int, cluster: int) -> None:
    for place in _places(model, row):
        vote, at = model.votes.clusters[place], 0
        while at < guess.n_touched[vote] and guess.touched[vote, at] != cluster:
            at += 1
        guess.touched[vote, at] = cluster
        guess.n_touched[vote] = max(guess.n_touched[vote], at + 1)


@inner_kernel
def _vote_bound(
    model: Model, table: Table, guess: Estimate, member: int, vote: int, source: int, count: int
) -> tuple[float, float]:
    """One vote's part of `_bound`."""
    f, slopes, place = model.f, guess.slopes, np.uint64(vote)
    slope = slopes[0, member] * model.cluster_weights[place]
    cell = table.cells[place, np.uint64(source)]
    from_cell = slope * _growth(f, cell, -count)
    from_margin = slopes[1, member] * _growth(f, table.margins[member, np.uint64(source)], -count)
    slack = slopes[2, member] * count * (abs(from_cell) + abs(from_margin))
    rival = guess.peaks[place, np.uint64(cell > guess.peaks[place, 1])]
    to_margin = slopes[1, member] * _growth(f, guess.best_margins[member], count)
    return from_cell + from_margin + slack, slope * _growth(f, rival, count) + to_margin


@inner_kernel
def _bound(
    model: Model, table: Table, guess: Estimate, row: int, source: int
) -> tuple[float, float]:
    """To first order: the gain from leaving `source`, a little overstated, and the most that
    joining any other cluster could add. That settles most rows without a loop over clusters.
    """
    leaving, joining = _penalty_fall(model, table, source, row, -1), 0.0
    for place in _places(model, row):
        vote, member = _vote_at(model, place)
        parts = _vote_bound(model, table, guess, member, vote, source, model.counts[row])
        leaving += parts[0]
        joining += parts[1]
    return leaving, joining


@inner_kernel
def _screen(
    model: Model, table: Table, guess: Estimate, row: int, leaving: float, gains: Floats
) -> None:
    """The first-order gain from moving to each cluster. Empty cells all give the same."""
    f, count, slopes = model.f, model.counts[row], guess.slopes
    shared_slope, shared, to_empty, anywhere = 0.0, 0, _growth(f, 0, count), leaving
    for cluster in range(len(gains)):
        gains[cluster] = _penalty_fall(model, table, cluster, row, 1)
    for place in _places(model, row):
        vote, member = _vote_at(model, place)
        slope = slopes[0, member] * model.cluster_weights[vote]
        anywhere += slope * to_empty
        for at in range(guess.n_touched[vote]):
            touched = np.uint64(guess.touched[vote, at])
            gains[touched] += slope * (_growth(f, table.cells[vote, touched], count) - to_empty)
        if model.rows[member] == model.n_rows:  # members that label every row share their margins
            shared_slope += slopes[1, member]
            shared = int(np.int64(member))
        else:
            _add_margin(f, table, member, slopes[1, member], count, gains)
    for cluster in range(len(gains)):
        gains[cluster] += anywhere + shared_slope * _growth(
            f, table.margins[shared, cluster], count
        )


@inner_kernel
def _add_margin(
    f: Floats, table: Table, member: int, slope: float, count: int, gains: Floats
) -> None:
    for cluster in range(len(gains)):
        gains[cluster] += slope * _growth(f, table.margins[member, cluster], count)


@inner_kernel
def _less_penalties(model: Model, table: Table, total: float) -> float:
    for cluster in range(len(table.support)):
        total -= _penalty(model, table.support[cluster])
    return total


@kernel
def score(model: Model, address: int, genes: Labels, cells: Ints) -> float:
    table = _tabulate(model, address, genes, cells)
    return _less_penalties(model, table, float(table.terms.sum()))


@kernel
def terms(model: Model, address: int, genes: Labels, cells: Ints) -> Floats:
    return _tabulate(model, address, genes, cells).terms


@kernel
def walk(
    model: Model, address: int, genes: Labels, cells: Ints, rows: Ints, targets: Labels
) -> Floats:
    """The change in score so far after moving each of `rows`, all different, to its target."""
    table = _tabulate(model, address, genes, cells)
    changes, change = np.empty(len(rows)), 0.0
    for step, row in enumerate(rows):
        change += _shift(model, address, table, row, genes[row], targets[step], True)
        changes[step] = change
    return changes


@kernel
def _unsettled(model: Model, table: Table, guess: Estimate, genes: Labels, rows: Ints) -> Ints:
    """Those of `rows` that `_bound` may leave in doubt, by a look-up for each vote."""
    if _less_penalties(model, table, 0.0) < 0:
        return rows
    parts = np.zeros(table.cells.shape)
    for member in range(len(table.terms)):
        for vote in range(model.offsets[member], model.offsets[member + 1]):
            for cluster in guess.touched[vote, : guess.n_touched[vote]]:
                if table.cells[vote, cluster]:
                    leaving, joining = _vote_bound(model, table, guess, member, vote, cluster, 1)
                    parts[vote, cluster] = leaving + joining + DOUBT * abs(leaving)
    unsettled, n_unsettled = np.empty(len(rows), np.int64), 0
    for row in rows:
        bound, gene = 0.0, np.uint64(genes[row])
        for place in _places(model, row):
            bound += parts[model.votes.clusters[place], gene]
        if bound > 0 or model.counts[row] > 1:
            unsettled[n_unsettled] = row
            n_unsettled += 1
    return unsettled[:n_unsettled]


@kernel
def _sweep(
    model: Model,
    address: int,
    table: Table,
    guess: Estimate,
    genes: Labels,
    sizes: Ints,
    sign: float,
    rows: Ints,
    min_size: int,
) -> tuple[int, int, Ints]:
    """Move each of `rows` to its best cluster.

    Returns the moves, the input rows that they stand for, and the rows that came near to moving.
    """
    gains, doubtful = np.zeros(len(sizes)), np.empty(len(rows), np.int64)
    n_moved = n_doubtful = weight_moved = fresh_until = 0
    is_penalised = False
    for row in rows:
        if weight_moved >= fresh_until:
            _take_slopes(model, address, table, sign, guess.slopes)
            _take_best_cases(table, guess)
            is_penalised = _less_penalties(model, table, 0.0) < 0
            fresh_until = weight_moved + 1 + int(STALE_SHARE * model.n_rows)
        source = genes[row]
        leaving, joining = _bound(model, table, guess, row, source)
        if is_penalised:  # no row can lower a penalty by more than its steepest slope
            joining += 2 * model.penalty * model.support[row] / FULL_SUPPORT
        if leaving + joining <= -DOUBT * abs(leaving):
            continue
        doubtful[n_doubtful] = row
        n_doubtful += 1
        if leaving + joining <= 0 or sizes[source] - model.counts[row] < min_size:
            continue
        _screen(model, table, guess, row, leaving, gains)
        best, best_gain = source, MIN_GAIN
        for target in range(len(sizes)):
            if target != source and gains[target] > best_gain:
                gain = sign * _shift(model, address, table, row, source, target, False)
                if gain > best_gain:
                    best, best_gain = target, gain
        if best != source:
            _shift(model, address, table, row, source, best, True)
            _note_arrival(model, guess, row, best)
            genes[row] = best
            sizes[source] -= model.counts[row]
            sizes[best] += model.counts[row]
            weight_moved += model.counts[row]
            n_moved += 1
    return n_moved, weight_moved, doubtful[:n_doubtful]


@kernel
def descend(
    model: Model,
    address: int,
    genes: Labels,
    cells: Ints,
    sign: float,
    order: Ints,
    passes: int,
    min_size: int,
) -> tuple[int, int]:
    """Sweep the rows in `order` until none moves or `passes` end. Returns moves and rows visited.

    After a whole pass, only the doubtful rows are visited until they settle.
    """
    table = _tabulate(model, address, genes, cells)
    sizes = np.zeros(cells.shape[1], np.int64)
    for row in range(len(genes)):
        sizes[genes[row]] += model.counts[row]
    guess, rows = _estimate(model, address, table, sign), order
    n_moved = n_visited = unchecked = 0
    for _ in range(passes):
        n_visited += len(rows)
        visited = rows
        if passes > 1 and len(rows) > LONG_TABLE:
            _take_slopes(model, address, table, sign, guess.slopes)
            _take_best_cases(table, guess)
            visited = _unsettled(model, table, guess, genes, rows)
        moved, weight, doubtful = _sweep(
            model, address, table, guess, genes, sizes, sign, visited, min_size
        )
        n_moved += moved
        unchecked = weight if len(rows) == len(order) else unchecked + weight
        if moved:
            rows = doubtful if len(rows) == len(order) else rows
        elif unchecked > NEGLIGIBLE_SHARE * model.n_rows:
            rows = order
        else:
            break
    return n_moved, n_visited


@kernel
def move_gains(model: Model, address: int, genes: Labels, cells: Ints, sign: float) -> Floats:
    """The gain from moving each row alone to each cluster: exact if any, else to first order."""
    table, n_clusters = _tabulate(model, address, genes, cells), cells.shape[1]
    guess, gains = _estimate(model, address, table, sign), np.zeros((len(genes), n_clusters))
    for row, source in enumerate(genes):
        leaving, _ = _bound(model, table, guess, row, source)
        _screen(model, table, guess, row, leaving, gains[row])
        gains[row, source] = 0
        for target in range(n_clusters):
            if gains[row, target] > 0:
                gains[row, target] = sign * _shift(
                    model, address, table, row, source, target, False
                )
    return gains


@kernel
def merge_deltas(model: Model, address: int, genes: Labels, cells: Ints) -> Floats:
    table, f, n_clusters = _tabulate(model, address, genes, cells), model.f, cells.shape[1]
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
                    gain = _growth(f, cells[vote, touched[place]], cell) - _growth(f, 0, cell)
                    joint[touched[place], other] += model.cluster_weights[vote] * gain
                touched[n_touched] = other
                n_touched += 1
        sizes = table.margins[member]
        for one in range(n_clusters):
            for other in range(one + 1, n_clusters):
                gain = _growth(f, sizes[one], sizes[other]) - _growth(f, 0, sizes[other])
                consensus = table.consensus[member] + gain
                term = _term(model, address, member, joint[one, other], consensus)
                deltas[one, other] += term - table.terms[member]
    support = table.support
    for one in range(n_clusters):
        for other in range(one + 1, n_clusters):
            apart = _penalty(model, support[one]) + _penalty(model, support[other])
            deltas[one, other] += apart - _penalty(model, support[one] + support[other])
    return deltas
