"""`pso` in the shape of a pyswarms optimiser."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from functools import partial
from multiprocessing import Pool
from typing import Any

import numpy as np
from tqdm import tqdm

from deapclust._base.arrays import Labels
from deapclust._base.errors import InputError, choose, whole_number
from deapclust._base.randomness import Seed, make_rng
from deapclust.adapters.swarm import Swarm
from deapclust.adapters.toolbox import OPERATOR_SETS, make_toolbox
from deapclust.algorithms import Run, Stop
from deapclust.algorithms.budget import BUDGET_PARAMETERS
from deapclust.algorithms.built_in import as_declared
from deapclust.algorithms.pso import pso
from deapclust.ensembles.ensemble import Ensemble
from deapclust.objectives.base import problem_entries
from deapclust.partitions.individual import spread

# isort: split
# After `swarm`, which imports pyswarms without letting it take over the logging.
from pyswarms.base import DiscreteSwarmOptimizer

_TOPOLOGY_OPTIONS = {"k", "p", "r"}


@problem_entries
class PathRelinkingPSO(DiscreteSwarmOptimizer):
    """The path-relinking swarm, `pso`, as a pyswarms optimiser.

    A position holds one label for each row of the ensemble, and a lower cost is better.

    Parameters
    ----------
    n_particles : int
        The size of the swarm.
    options : dict, optional
        Parameters of `pso`, such as `own_way`, and the topology's `k` (3) or `r` (1).
    topology : pyswarms.backend.topology.Topology or {"star", "ring"}, default="star"
        Whose best a particle sees.
    init_pos : array-like of shape (n_particles, n_samples), optional
        The first positions. By default, the toolbox's `population`.
    ftol : float, default=-inf
        The search ends once the best cost has gained less than this, relatively,
        `ftol_iter` times in a row.
    ftol_iter : int, default=1
        See `ftol`.
    operators : {"memetic", "published"}, default="memetic"
        As for `make_toolbox`. It also decides the defaults of `options`.
    random_state : int, numpy.random.Generator or None, default=0
        The source of all randomness.

    Attributes
    ----------
    cost_history, mean_pbest_history, mean_neighbor_history, pos_history : list
        One entry an iteration, as in pyswarms.
    velocity_history : list of ndarray
        For each iteration and particle, whether each row's label changed.
    swarm : pyswarms.backend.Swarm or None
        The last positions, as genes, and their costs.

    Examples
    --------
    >>> import deapclust as dc
    >>> labels = [[0, 1, 0], [0, 1, 0], [0, 1, 1], [1, 0, 1], [1, 0, 2], [1, 0, 2]]
    >>> optimizer = dc.PathRelinkingPSO(6, dc.Ensemble(labels), 2)
    >>> cost, position = optimizer.optimize("ari", iters=5, verbose=False)
    >>> round(cost, 3), len(optimizer.cost_history)
    (-0.747, 5)
    """

    def __init__(
        self,
        n_particles: int,
        ensemble: Ensemble,
        n_clusters: int,
        options: Mapping[str, Any] | None = None,
        topology: Any = "star",
        init_pos: Any = None,
        ftol: float = -np.inf,
        ftol_iter: int = 1,
        operators: str = "memetic",
        random_state: Seed = 0,
    ) -> None:
        choose("operator set", operators, OPERATOR_SETS)
        if not isinstance(ensemble, Ensemble):
            raise InputError("the swarm takes an Ensemble; wrap the labels in Ensemble(labels)")
        shape = whole_number("n_particles", n_particles, 1), ensemble.n_samples
        if init_pos is not None and np.shape(init_pos) != shape:
            raise InputError(f"init_pos must have the shape {shape}, not {np.shape(init_pos)}")
        self.ensemble, self.n_clusters, self.top = ensemble, n_clusters, topology
        self.operators, self.random_state = operators, random_state
        options = dict(options or {})
        self._settings = _settings(options, operators)
        super().__init__(*shape, False, options, None, init_pos, ftol, ftol_iter)

    def reset(self) -> None:
        """Forget the histories and the positions, and return to the first seed."""
        self.cost_history: list[float] = []
        self.mean_pbest_history: list[float] = []
        self.mean_neighbor_history: list[float] = []
        self.pos_history: list[Labels] = []
        self.velocity_history: list[Any] = []
        self.swarm: Any = None
        self._positions: Any = None
        self._bests = self.init_pos
        self._rng = make_rng(self.random_state)

    def optimize(
        self,
        objective_func: Any,
        iters: int,
        n_processes: int | None = None,
        verbose: bool = True,
        **kwargs: Any,
    ) -> tuple[float, Labels]:
        """Move the swarm. A later call starts from each particle's best position.

        Parameters
        ----------
        objective_func : str, Objective subclass or callable
            An objective, whose score is negated if it is maximised. Or a function as in pyswarms,
            from positions of shape (n, n_samples) to n costs.
        iters : int
            The most iterations.
        n_processes : int, optional
            Workers for the evaluations. The local search stays in this process.
        verbose : bool, default=True
            Whether to show a progress bar.
        **kwargs
            Passed to the function. An objective takes `X` and `truth`.

        Returns
        -------
        cost : float
            The least cost found.
        position : ndarray of shape (n_samples,)
            Its labels.
        """
        if not isinstance(objective_func, str | type):
            objective_func, kwargs = partial(_score, partial(objective_func, **kwargs)), {}
        problem = self.ensemble, self.n_clusters, objective_func, self.operators
        toolbox = make_toolbox(*problem, random_state=self._rng, **kwargs)
        toolbox.register("swarm", Swarm, rng=self._rng, options=self.options)
        particles = [] if self._bests is None else list(map(toolbox.individual, self._bests))

        with ExitStack() as stack:
            if n_processes:
                toolbox.register("map", stack.enter_context(Pool(n_processes)).map)
            bar = stack.enter_context(tqdm(total=iters, disable=not verbose))
            pso(
                particles or toolbox.population(self.n_particles),
                toolbox,
                neighbourhood=self.top,
                stop=Stop(iterations=whole_number("iters", iters, 1)),
                callbacks=[partial(self._follow, bar=bar)],
                **self._settings,
            )
        best = self.swarm.pbest_cost.argmin()
        return float(self.swarm.pbest_cost[best]), self._bests[best].copy()

    def _follow(self, run: Run, bar: Any) -> bool:
        """Add an iteration to the histories. Returns whether `ftol` ends the search."""
        before, self._positions = self._positions, np.array([one.labels for one in run.population])
        if run.iteration == 0:
            return False
        swarm = self.swarm = run.memory.swarm.state
        self._bests = np.array(
            [spread(genes, run.toolbox.ensemble.row_of) for genes in swarm.pbest_pos]
        )
        cost, mean_cost = float(swarm.best_cost), float(swarm.pbest_cost.mean())
        moves = self._positions != before
        self._populate_history(self.ToHistory(cost, mean_cost, cost, self._positions, moves))
        bar.set_postfix(best_cost=cost, refresh=False)
        bar.update()

        costs = np.array([record["best"] for record in run.logbook[-self.ftol_iter - 1 :]])
        is_small = np.abs(np.diff(costs)) < self.ftol * (1 + np.abs(costs[:-1]))
        return run.iteration >= self.ftol_iter and bool(is_small.all())


def _settings(options: Mapping[str, Any], operators: str) -> dict[str, Any]:
    """The keywords for `pso`: the options that are its own, and its defaults for the others."""
    algorithm = as_declared(pso)
    defaults = algorithm.defaults(operators)
    for name in (*BUDGET_PARAMETERS, "neighbourhood"):
        del defaults[name]
    for name in options:
        choose("option", name, defaults | dict.fromkeys(sorted(_TOPOLOGY_OPTIONS)))
    own = {name: value for name, value in options.items() if name in defaults}
    return defaults | algorithm.checked(own, defaults)


def _score(costs_of: Callable[[Labels], Any], labels: Labels) -> float:
    costs = np.ravel(costs_of(labels[None]))
    if len(costs) != 1:
        raise InputError(f"the cost function gave {len(costs)} costs for one position")
    return -float(costs[0])
