"""Each row's nearest neighbours, among some points or among all the other rows.

The lists depend on the points alone: not on a seed, nor on the number of threads.
`found` and `distances` have a row for each point, the nearest first.
"""

from collections.abc import Iterator
from functools import partial
from itertools import count

import numpy as np
from scipy.spatial import KDTree

from deapclust._base.arrays import Floats, Ints, Labels, row_blocks
from deapclust._base.compiling import inner_kernel, kernel
from deapclust._base.threads import count_threads, in_slices
from deapclust.geometry.centroids import squared_distance

# A k-d tree is fast up to this many columns. With more, all pairs are compared up to EXACT_ROWS.
TREE_COLUMNS = 5
EXACT_ROWS = 20_000
# Beyond both, the rows are cut into cells in CUTTINGS ways, and compared inside each cell.
CELL_ROWS = 512
CUTTINGS = 8
REFINEMENTS = 2
GOLDEN_RATIO = (5**0.5 - 1) / 2


def nearest_neighbours(points: Floats, n_neighbours: int) -> Labels:
    """For each row, the nearest other rows, the nearest first. Fewer if the rows are too few.

    Copies of a point come in the order of their rows.
    """
    # Only distinct points are searched, since no tree or cell can split a heap of copies.
    points = np.ascontiguousarray(points + 0.0)  # adding 0.0 turns -0.0 into 0.0
    keys = points.view(np.dtype((np.void, points[0].nbytes))).ravel()
    _, first_rows, point_of = np.unique(keys, return_index=True, return_inverse=True)
    distinct = points[first_rows]
    # Scaled by a power of two, which is exact, so that squares neither overflow nor vanish.
    distinct = np.ldexp(distinct, -np.frexp(np.abs(distinct).max())[1])
    nearest = _nearest_points(distinct, min(n_neighbours + 1, len(distinct)))
    rows = np.argsort(point_of, kind="stable")
    starts = np.append(0, np.bincount(point_of).cumsum())
    return _rows_of_points(nearest, rows, starts, min(n_neighbours, len(points) - 1))


def nearest_among(points: Floats, X: Floats, width: int) -> tuple[Labels, Floats]:
    """Exactly the `width` points that are nearest to each row of X, and their squared distances."""
    if points.shape[1] <= TREE_COLUMNS:
        n_threads = count_threads() if len(X) > EXACT_ROWS else 1
        lengths, nearest = KDTree(points).query(X, range(1, width + 1), workers=n_threads)
        return np.ascontiguousarray(nearest, np.int32), lengths**2
    found, distances = _empty_lists(len(X), width)
    rows, others = np.arange(len(X)), np.arange(len(points))
    X, points = (np.require(one, requirements=["C", "W"]) for one in (X, points))
    in_slices(
        lambda part: _offer(X, rows[part], points, others, found, distances),
        len(X),
        len(X) * len(points),
    )
    return found, distances


def _empty_lists(n_rows: int, width: int) -> tuple[Labels, Floats]:
    return np.full((n_rows, width), -1, np.int32), np.full((n_rows, width), np.inf)


def _nearest_points(points: Floats, width: int) -> Labels:
    """The `width` points nearest to each, itself among them."""
    n_points, n_columns = points.shape
    if n_columns <= TREE_COLUMNS or n_points <= EXACT_ROWS:
        return nearest_among(points, points, width)[0]
    found, distances = _empty_lists(n_points, width)
    fractions = (step * GOLDEN_RATIO % 1 for step in count(1))
    for _ in range(CUTTINGS):
        cells = list(_cells(points, np.arange(n_points), fractions))
        compare = partial(_compare_in_cells, points, cells, found, distances)
        in_slices(compare, len(cells), points.size * CELL_ROWS)
    for _ in range(REFINEMENTS):
        _refine(points, found, distances)
    return found


def _offer(
    X: Floats, rows: Ints, points: Floats, others: Ints, found: Labels, distances: Floats
) -> None:
    """Offer the points at `others` to the list of each of X's `rows`.

    A product in single precision rules most of them out. The rest are measured exactly.
    """
    width, centre = found.shape[1], points[others].mean(axis=0)
    left, right = X[rows] - centre, points[others] - centre
    unit = max(np.abs(left).max(initial=0), np.abs(right).max()) or 1.0
    left, right = (left / unit).astype(np.float32), (right / unit).astype(np.float32)
    own_squares = (left * left).sum(axis=1)
    left = np.column_stack([left, own_squares, np.ones_like(own_squares)])
    right = np.vstack([-2 * right.T, np.ones_like(right[:, 0]), (right * right).sum(axis=1)])
    rounding = 8 * np.finfo(np.float32).eps * (len(right) + 2)
    n_lanes = min(len(others), max(128, 4 * width))
    for block in row_blocks(left, most_rows=256):  # so that the product stays in the cache
        rough = left[block] @ right
        # Each lane's least is another point's, so `width` points lie within the limit.
        lanes = rough[:, : len(others) - len(others) % n_lanes].reshape(len(rough), -1, n_lanes)
        limits = np.sort(lanes.min(axis=1))[:, :width][:, -1]
        limits = limits + rounding * (np.abs(limits) + own_squares[block] + 1e-30)
        at_row, at_other = np.divmod(np.flatnonzero(rough <= limits[:, None]), len(others))
        _offer_pairs(X, rows[block][at_row], points, others[at_other], found, distances)


def _cells(points: Floats, rows: Ints, fractions: Iterator[float]) -> Iterator[Ints]:
    """Halve the rows along the line through two of them, until the parts are small."""
    if len(rows) <= CELL_ROWS:
        yield rows
        return
    half = len(rows) // 2
    one, other = rows[int(next(fractions) * half)], rows[half + int(next(fractions) * half)]
    heights = _project(points, rows, points[one] - points[other])
    is_low = np.zeros(len(rows), bool)
    is_low[np.argpartition(heights, half)[:half]] = True
    yield from _cells(points, rows[is_low], fractions)
    yield from _cells(points, rows[~is_low], fractions)


def _compare_in_cells(
    points: Floats, cells: list[Ints], found: Labels, distances: Floats, part: slice
) -> None:
    for cell in cells[part]:
        _offer(points, cell, points, cell, found, distances)


def _refine(points: Floats, found: Labels, distances: Floats) -> None:
    """Try the neighbours' neighbours, which mends most of what the cells' walls hid."""
    rows = np.arange(len(points))
    known = found.copy()  # so that no thread reads what another writes
    in_slices(
        lambda part: _offer_second_neighbours(points, rows[part], known, found, distances),
        len(rows),
        points.size * found.shape[1] ** 2,
    )


@inner_kernel
def _insert(found: Labels, distances: Floats, row: int, other: int, distance: float) -> None:
    """Put `other` in the row's list in place of the farthest, unless it is there already."""
    place = found.shape[1] - 1
    for known in range(place + 1):
        if found[row, known] == other:
            return
    while place > 0 and distances[row, place - 1] > distance:
        found[row, place] = found[row, place - 1]
        distances[row, place] = distances[row, place - 1]
        place -= 1
    found[row, place] = other
    distances[row, place] = distance


@kernel
def _offer_pairs(
    X: Floats, rows: Ints, points: Floats, others: Ints, found: Labels, distances: Floats
) -> None:
    for pair in range(len(rows)):
        row, other = rows[pair], others[pair]
        square = squared_distance(X, row, points, other)
        if square < distances[row, -1]:
            _insert(found, distances, row, other, square)


@kernel
def _offer_second_neighbours(
    points: Floats, rows: Ints, known: Labels, found: Labels, distances: Floats
) -> None:
    """Offer to each of `rows` the points that are two steps away in the `known` lists."""
    for row in rows:
        for neighbour in known[row]:
            for other in known[neighbour]:
                square = squared_distance(points, row, points, other)
                if square < distances[row, -1]:
                    _insert(found, distances, row, other, square)


@kernel
def _project(points: Floats, rows: Ints, direction: Floats) -> Floats:
    """`points[rows] @ direction`, without BLAS, whose rounding depends on its threads."""
    heights = np.zeros(len(rows))
    for place, row in enumerate(rows):
        for feature in range(len(direction)):
            heights[place] += points[row, feature] * direction[feature]
    return heights


@kernel
def _rows_of_points(nearest: Labels, rows: Ints, starts: Ints, width: int) -> Labels:
    """From lists of distinct points to lists of rows. A point's rows begin at its start."""
    neighbours = np.empty((len(rows), width), np.int32)
    for point in range(len(nearest)):
        for row in rows[starts[point] : starts[point + 1]]:
            rank = 0
            for near in nearest[point]:
                for other in rows[starts[near] : starts[near + 1]]:
                    if rank == width:
                        break
                    if other != row:
                        neighbours[row, rank] = other
                        rank += 1
    return neighbours
