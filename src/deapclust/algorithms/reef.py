"""The grid on which corals live."""

import math
from collections.abc import Sequence

import numpy as np

from deapclust.algorithms.run import Population
from deapclust.custom_operators.selection import select_best
from deapclust.partitions.individual import Individual
from deapclust.partitions.sequences import same_partition


class Reef:
    """An N x M grid, row by row, of cells that each hold one coral or None.

    The healthiest coral is never lost. The evaluated `founders` take the cells `occupied`, and any
    further ones take empty cells at random. `attempts` and `distinct` are as for `cro`.
    """

    def __init__(
        self,
        n_cells: int,
        founders: Population,
        rng: np.random.Generator,
        attempts: int = 5,
        distinct: bool = False,
        occupied: Sequence[int] = (),
    ) -> None:
        self.cells: list[Individual | None] = [None] * n_cells
        places = list(occupied)
        if len(founders) > len(places):  # a resumed search must draw nothing
            places += rng.permutation(np.setdiff1d(np.arange(n_cells), places)).tolist()
        for cell, coral in zip(places, founders, strict=False):
            self.cells[cell] = coral
        self._neighbours = _neighbours(*grid_shape(n_cells))
        self._rng, self._attempts, self._distinct = rng, attempts, distinct

    @property
    def corals(self) -> Population:
        return [coral for coral in self.cells if coral is not None]

    @property
    def occupied(self) -> list[int]:
        return [cell for cell, coral in enumerate(self.cells) if coral is not None]

    def healthiest(self, share: float) -> Population:
        """That share of the corals, and at least one."""
        corals = self.corals
        return select_best(corals, max(1, round(share * len(corals))))

    def rank(self) -> None:
        """Lay the corals out from the weakest to the healthiest, so that neighbours are alike."""
        self.cells.sort(key=_health)

    def pair_up(self, share: float) -> tuple[list[Population], Population]:
        """Put up to that share of the corals in couples of neighbours. Also returns the others."""
        single = {cell: coral for cell, coral in enumerate(self.cells) if coral is not None}
        n_couples = int(share * len(single) / 2)
        turns, draws = self._rng.permutation(list(single)), self._rng.random(len(single))
        couples: list[Population] = []
        for cell, draw in zip(turns.tolist(), draws.tolist(), strict=True):
            if len(couples) == n_couples:
                break
            if cell in single and (mates := [c for c in self._neighbours[cell] if c in single]):
                couples.append([single.pop(cell), single.pop(mates[int(draw * len(mates))])])
        return couples, list(single.values())

    def settle(self, larvae: Population) -> None:
        """Each larva takes the first cell that it tries that is empty or holds a weaker coral."""
        health = [_health(coral) for coral in self.cells]
        tries = self._rng.integers(len(health), size=(len(larvae), self._attempts)).tolist()
        for larva, cells in zip(larvae, tries, strict=True):
            larva_health = _health(larva)
            if self._distinct and self._holds(larva, health):
                continue
            for cell in cells:
                if health[cell] < larva_health:
                    self.cells[cell], health[cell] = larva, larva_health
                    break

    def depredate(self, share: float) -> None:
        """Remove that share of the corals, the weakest first."""
        occupied = sorted(self.occupied, key=lambda cell: _health(self.cells[cell]))
        n_removed = min(math.ceil(share * len(occupied) - 1e-9), len(occupied) - 1)
        for cell in occupied[:n_removed]:
            self.cells[cell] = None

    def _holds(self, larva: Individual, health: list[float]) -> bool:
        return any(
            math.isclose(value, _health(larva), abs_tol=1e-12)
            and coral is not None
            and same_partition(coral, larva)
            for coral, value in zip(self.cells, health, strict=True)
        )


def grid_shape(n_cells: int) -> tuple[int, int]:
    """N rows and M columns with N x M cells, as near to a square as may be."""
    n_rows = max(n for n in range(1, math.isqrt(n_cells) + 1) if n_cells % n == 0)
    return n_rows, n_cells // n_rows


def _neighbours(n_rows: int, n_columns: int) -> list[list[int]]:
    """For each cell, the up to eight that touch it."""
    return [
        [
            near_row * n_columns + near_column
            for near_row in range(max(row - 1, 0), min(row + 2, n_rows))
            for near_column in range(max(column - 1, 0), min(column + 2, n_columns))
            if (near_row, near_column) != (row, column)
        ]
        for row in range(n_rows)
        for column in range(n_columns)
    ]


def _health(coral: Individual | None) -> float:
    return -math.inf if coral is None else coral.fitness.wvalues[0]
