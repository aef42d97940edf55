"""Each row's nearest neighbours, in time close to linear in the rows.

The lists depend on the points alone: not on a seed, nor on the number of threads.
`found` and `distances` have a row for each point, the nearest first.
"""

from collections.abc import Iterator
from functools import partial
from itertools import count

import numpy as np
from scipy.spatial import KDTree

from deapclust._base.arrays import Floats, Ints, Labels
from deapclust._base.compiling import inner_kernel, kernel
from deapclust._base.threads import count_threads, in_slices
from deapclust.geometry.centroids import squared_distance, squares_to_each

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


def _nearest_points(points: Floats, width: int) -> Labels:
    """The `width` points nearest to each, itself among them."""
    n_points, n_columns = points.shape
    if n_columns <= TREE_COLUMNS:
        _, nearest = KDTree(points).query(points, range(1, width + 1), workers=count_threads())
        return np.ascontiguousarray(nearest, np.int32)
    found = np.full((n_points, width), -1, np.int32)
    distances = np.full((n_points, width), np.inf)
    if n_points <= EXACT_ROWS:
        _compare_all(points, found, distances)
        return found
    fractions = (step * GOLDEN_RATIO % 1 for step in count(1))
    for _ in range(CUTTINGS):
        cells = list(_cells(points, np.arange(n_points), fractions))
        compare = partial(_compare_in_cells, points, cells, found, distances)
        in_slices(compare, len(cells), points.size * CELL_ROWS)
    for _ in range(REFINEMENTS):
        _refine(points, found, distances)
    return found


def _compare_all(points: Floats, found: Labels, distances: Floats) -> None:
    rows = np.arange(len(points))

    def compare(part: slice) -> None:
        for start in range(0, len(rows), CELL_ROWS):  # in blocks that stay in the cache
            _offer(points, rows[part], rows[start : start + CELL_ROWS], found, distances)

    in_slices(compare, len(rows), points.size * len(rows))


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
        _offer(points, cell, cell, found, distances)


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
def _offer(points: Floats, rows: Ints, others: Ints, found: Labels, distances: Floats) -> None:
    """Offer each of `others` to the list of each of `rows`."""
    columns = np.empty((points.shape[1], len(others)))
    for place, other in enumerate(others):
        for feature in range(len(columns)):
            columns[feature, place] = points[other, feature]
    squares = np.empty(len(others))
    for row in rows:
        squares_to_each(points, row, columns, squares)
        for place in range(len(others)):
            if squares[place] < distances[row, -1]:
                _insert(found, distances, row, others[place], squares[place])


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
