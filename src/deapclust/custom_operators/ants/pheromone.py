"""Pheromone tables: one row a gene, one column a cluster. Updates work in place."""

from collections.abc import Sequence

import numpy as np

from deapclust._base.arrays import Floats, Labels
from deapclust._base.compiling import kernel
from deapclust._base.errors import InputError
from deapclust._base.limits import check_row_table
from deapclust.custom_operators import documented


@documented.operator
def draw_choices(worth: Floats, n_ants: int, rng: np.random.Generator) -> Labels:
    """For each ant and gene, draw a label in proportion to its worth.

    Parameters
    ----------
    worth : ndarray of shape (n_genes, n_clusters)
        Odds of 0 or more, with some above 0 in each row.
    n_ants : int
        The number of ants.

    Returns
    -------
    ndarray of shape (n_ants, n_genes)
        The labels drawn.
    """
    return _draw(np.cumsum(worth, axis=1), rng.random((n_ants, len(worth))))


@documented.operator
def evaporate(pheromone: Floats, rate: float) -> None:
    """Every trail loses the share `rate`.

    Parameters
    ----------
    rate : float
        From 0 to 1.
    """
    pheromone *= 1 - rate
    np.maximum(pheromone, 1e-30, out=pheromone)  # a row of zeros could not be drawn from


@documented.operator
def deposit(pheromone: Floats, choices: Labels, amount: float) -> None:
    """Add `amount` to the trail of one ant's choices.

    Parameters
    ----------
    choices : ndarray of int32
        The ant's genes.
    amount : float
        What each of its trails gains.

    Examples
    --------
    >>> import numpy as np
    >>> from deapclust.custom_operators import deposit
    >>> pheromone = np.ones((2, 2))
    >>> deposit(pheromone, np.array([1, 0], np.int32), 0.5)
    >>> pheromone.tolist()
    [[1.0, 1.5], [1.5, 1.0]]
    """
    update_trails(pheromone, choices[None], 1.0, amount, np.inf)


class PheromoneTables:
    """MPTACO's two pheromone tables.

    Parameters
    ----------
    n_genes : int
        An individual's length.
    n_clusters : int
        The number of clusters.
    start : float, default=0.1
        The starting level of the positive table.

    Attributes
    ----------
    positive : ndarray of shape (n_genes, n_clusters)
        In units of 1 / the best starting SSE, so that the data's units do not matter.
    negative : ndarray of shape (n_genes, n_clusters)
        The chance that a choice stays on an ant's list of candidates.
    """

    def __init__(self, n_genes: int, n_clusters: int, start: float = 0.1) -> None:
        check_row_table(n_genes, n_clusters)
        self.start = start
        # Column-major, because the transition runs along the genes.
        self.positive: Floats = np.full((n_genes, n_clusters), start, order="F")
        self.negative: Floats = np.ones((n_genes, n_clusters), order="F")

    def local_update(self, colony: Sequence[Labels], rho: float) -> None:
        """Each ant in turn pulls its choices back toward the starting level."""
        if len(colony):
            choices = np.array(colony, np.int32)
            update_trails(self.positive, choices, 1 - rho, rho * self.start, np.inf)

    def reinforce(self, best: Labels, quality: float, alpha: float, gamma: float) -> None:
        """The global update on the best ant's choices. `quality` is its 1 / SSE."""
        update_trails(self.positive, best[None], 1 - alpha, alpha * quality, np.inf)
        update_trails(self.negative, best[None], 1.0 + gamma, 0.0, 1.0)

    def discourage(self, worst: Labels, gamma: float) -> None:
        """The global update on the worst ant's choices."""
        update_trails(self.negative, worst[None], 1.0 - gamma, 0.0, 1.0)

    def check(self, n_genes: int, n_clusters: int) -> None:
        if not self.positive.shape == self.negative.shape == (n_genes, n_clusters):
            raise InputError(
                f"the pheromone tables must be {n_genes} genes by {n_clusters} clusters"
            )


@kernel
def update_trails(table: Floats, colony: Labels, kept: float, added: float, ceiling: float) -> None:
    """table = min(kept x table + added, ceiling), on each ant's choices in turn.

    Parameters
    ----------
    table : ndarray of shape (n_genes, n_clusters)
        The trails, changed in place.
    colony : ndarray of int32 of shape (n_ants, n_genes)
        Each ant's genes.
    kept : float
        Multiplies a chosen trail.
    added : float
        Is then added to it.
    ceiling : float
        The most that it may reach.
    """
    if colony.shape[1] != len(table):
        raise ValueError("the table needs one row a gene")
    for ant in range(len(colony)):
        for row in range(len(table)):
            if not 0 <= colony[ant, row] < table.shape[1]:
                raise ValueError("a gene is not a label in 0..n_clusters-1")
            choice = np.uint64(colony[ant, row])
            table[row, choice] = min(kept * table[row, choice] + added, ceiling)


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
