"""Pheromone tables: one row a gene, one column a cluster. Updates work in place."""

import numpy as np

from deapclust.arrays import Floats, Labels
from deapclust.compiling import kernel


def draw_choices(worth: Floats, n_ants: int, rng: np.random.Generator) -> Labels:
    """For each ant and gene, a label drawn in proportion to its worth: (ants, genes)."""
    return _draw(np.cumsum(worth, axis=1), rng.random((n_ants, len(worth))))


def evaporate(pheromone: Floats, rate: float) -> None:
    """Every trail loses the share `rate`."""
    pheromone *= 1 - rate
    np.maximum(pheromone, 1e-30, out=pheromone)  # a row of zeros could not be drawn from


def deposit(pheromone: Floats, choices: Labels, amount: float) -> None:
    """Add `amount` to the trail of one ant's choices."""
    update_trail(pheromone, choices, 1.0, amount)


@kernel
def update_trail(table: Floats, choices: Labels, kept: float, added: float) -> None:
    """table = kept x table + added, on one ant's choices only."""
    if len(choices) != len(table):
        raise ValueError("the table needs one row a gene")
    for row in range(len(choices)):
        if not 0 <= choices[row] < table.shape[1]:
            raise ValueError("a gene is not a label in 0..n_clusters-1")
        table[row, choices[row]] = kept * table[row, choices[row]] + added


@kernel
def _draw(cumulative: Floats, uniform: Floats) -> Labels:
    choices = np.empty(uniform.shape, np.int32)
    last = cumulative.shape[1] - 1
    for ant in range(len(uniform)):
        for row in range(len(cumulative)):
            threshold = uniform[ant, row] * cumulative[row, last]
            choice = 0
            for cluster in range(last):  # counting has no branch to mispredict
                choice += cumulative[row, cluster] <= threshold
            choices[ant, row] = choice
    return choices
