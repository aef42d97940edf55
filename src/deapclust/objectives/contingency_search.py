"""The local search on a contingency table: moves are screened to first order, then scored."""

from typing import NamedTuple

import numpy as np

from deapclust._base.arrays import Floats, Ints, Labels
from deapclust._base.compiling import inner_kernel, kernel, kernel_part
from deapclust.objectives import contingency_table as exact
from deapclust.objectives.contingency_table import (
    FULL_SUPPORT,
    Model,
    Table,
    growth,
    places_of,
    vote_at,
)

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


class Estimate(NamedTuple):
    """What a first-order guess at a move's gain needs. It is taken anew as rows move."""

    slopes: Floats
    peaks: Ints
    best_margins: Ints
    touched: Labels  # for each base cluster, the clusters that hold some of its rows
    n_touched: Ints


@inner_kernel
def _take_slopes(model: Model, address: int, table: Table, sign: float, slopes: Floats) -> None:
    """How the signed score changes with each member's `joint` and `consensus` sums, and how
    far a linear estimate may err for each row moved.
    """
    for member in range(len(table.terms)):
        joint, consensus, term = table.joint[member], table.consensus[member], table.terms[member]
        step = 1e-7 * model.f[model.rows[member]] + 1e-7
        scale = sign / step
        slopes[0, member] = scale * (
            exact.member_term(model, address, member, joint + step, consensus) - term
        )
        slopes[1, member] = scale * (
            term - exact.member_term(model, address, member, joint, consensus - step)
        )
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


@kernel_part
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
    for place in places_of(model, row):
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
    from_cell = slope * growth(f, cell, -count)
    from_margin = slopes[1, member] * growth(f, table.margins[member, np.uint64(source)], -count)
    slack = slopes[2, member] * count * (abs(from_cell) + abs(from_margin))
    rival = guess.peaks[place, np.uint64(cell > guess.peaks[place, 1])]
    to_margin = slopes[1, member] * growth(f, guess.best_margins[member], count)
    return from_cell + from_margin + slack, slope * growth(f, rival, count) + to_margin


@inner_kernel
def _bound(
    model: Model, table: Table, guess: Estimate, row: int, source: int
) -> tuple[float, float]:
    """To first order: the gain from leaving `source`, a little overstated, and the most that
    joining any other cluster could add. That settles most rows without a loop over clusters.
    """
    leaving, joining = exact.penalty_fall(model, table, source, row, -1), 0.0
    for place in places_of(model, row):
        vote, member = vote_at(model, place)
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
    shared_slope, shared, to_empty, anywhere = 0.0, 0, growth(f, 0, count), leaving
    for cluster in range(len(gains)):
        gains[cluster] = exact.penalty_fall(model, table, cluster, row, 1)
    for place in places_of(model, row):
        vote, member = vote_at(model, place)
        slope = slopes[0, member] * model.cluster_weights[vote]
        anywhere += slope * to_empty
        for at in range(guess.n_touched[vote]):
            touched = np.uint64(guess.touched[vote, at])
            gains[touched] += slope * (growth(f, table.cells[vote, touched], count) - to_empty)
        if model.rows[member] == model.n_rows:  # members that label every row share their margins
            shared_slope += slopes[1, member]
            shared = int(np.int64(member))
        else:
            _add_margin(f, table, member, slopes[1, member], count, gains)
    for cluster in range(len(gains)):
        gains[cluster] += anywhere + shared_slope * growth(f, table.margins[shared, cluster], count)


@inner_kernel
def _add_margin(
    f: Floats, table: Table, member: int, slope: float, count: int, gains: Floats
) -> None:
    for cluster in range(len(gains)):
        gains[cluster] += slope * growth(f, table.margins[member, cluster], count)


@kernel_part
def _unsettled(model: Model, table: Table, guess: Estimate, genes: Labels, rows: Ints) -> Ints:
    """Those of `rows` that `_bound` may leave in doubt, by a look-up for each vote."""
    if exact.less_penalties(model, table, 0.0) < 0:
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
        for place in places_of(model, row):
            bound += parts[model.votes.clusters[place], gene]
        if bound > 0 or model.counts[row] > 1:
            unsettled[n_unsettled] = row
            n_unsettled += 1
    return unsettled[:n_unsettled]


@kernel_part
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
            is_penalised = exact.less_penalties(model, table, 0.0) < 0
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
                gain = sign * exact.shift(model, address, table, row, source, target, False)
                if gain > best_gain:
                    best, best_gain = target, gain
        if best != source:
            exact.shift(model, address, table, row, source, best, True)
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
    table = exact.tabulate(model, address, genes, cells)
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
    table, n_clusters = exact.tabulate(model, address, genes, cells), cells.shape[1]
    guess, gains = _estimate(model, address, table, sign), np.zeros((len(genes), n_clusters))
    for row, source in enumerate(genes):
        leaving, _ = _bound(model, table, guess, row, source)
        _screen(model, table, guess, row, leaving, gains[row])
        gains[row, source] = 0
        for target in range(n_clusters):
            if gains[row, target] > 0:
                gains[row, target] = sign * exact.shift(
                    model, address, table, row, source, target, False
                )
    return gains
