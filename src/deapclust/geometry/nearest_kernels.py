"""Lists of nearest points. `found` and `distances` have a row for each point, the nearest first."""

import numpy as np

from deapclust._base.arrays import Floats, Ints, Labels
from deapclust._base.compiling import inner_kernel, kernel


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
def compare(points: Floats, rows: Ints, others: Ints, found: Labels, distances: Floats) -> None:
    """Offer each of `others` to the list of each of `rows`."""
    columns = np.empty((points.shape[1], len(others)))
    for place, other in enumerate(others):
        for feature in range(len(columns)):
            columns[feature, place] = points[other, feature]
    squares = np.empty(len(others))
    for row in rows:
        squares[:] = 0.0
        for feature in range(len(columns)):
            value, column = points[row, feature], columns[feature]
            for place in range(len(others)):  # vectorised
                squares[place] += (column[place] - value) ** 2
        for place in range(len(others)):
            if squares[place] < distances[row, -1]:
                _insert(found, distances, row, others[place], squares[place])


@kernel
def compare_second_neighbours(
    points: Floats, rows: Ints, known: Labels, found: Labels, distances: Floats
) -> None:
    """Offer to each of `rows` the points that are two steps away in the `known` lists."""
    for row in rows:
        for neighbour in known[row]:
            for other in known[neighbour]:
                square = 0.0
                for feature in range(points.shape[1]):
                    square += (points[other, feature] - points[row, feature]) ** 2
                if square < distances[row, -1]:
                    _insert(found, distances, row, other, square)


@kernel
def project(points: Floats, rows: Ints, direction: Floats) -> Floats:
    """`points[rows] @ direction`, without BLAS, whose rounding depends on its threads."""
    heights = np.zeros(len(rows))
    for place, row in enumerate(rows):
        for feature in range(len(direction)):
            heights[place] += points[row, feature] * direction[feature]
    return heights


@kernel
def rows_of_points(nearest: Labels, rows: Ints, starts: Ints, width: int) -> Labels:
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
