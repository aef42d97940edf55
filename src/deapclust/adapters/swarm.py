"""The one place that touches pyswarms, which tracks the personal and neighbourhood bests."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from deapclust._base.arrays import Labels
from deapclust._base.errors import choose
from deapclust.partitions import Individual

_environment_lock = threading.Lock()


@contextmanager
def _leaving_logging_alone() -> Iterator[None]:
    """pyswarms replaces the root logger's handlers and opens report.log, unless LOG_CFG is set.

    It does so on import and again in each topology's constructor.
    """
    with _environment_lock:
        previous = os.environ.get("LOG_CFG")
        os.environ["LOG_CFG"] = str(Path(__file__).with_name("pyswarms_logging.yaml"))
        try:
            yield
        finally:
            del os.environ["LOG_CFG"]
            if previous is not None:
                os.environ["LOG_CFG"] = previous


class Swarm:
    """Each particle's best position so far, and the best in its neighbourhood.

    Parameters
    ----------
    particles : sequence of Individual
        Evaluated individuals.
    neighbourhood : {"star", "ring"}
        The whole swarm, or a particle and the two beside it.
    individual : callable
        Makes an individual from genes.
    """

    def __init__(
        self,
        particles: Sequence[Individual],
        neighbourhood: str,
        individual: Callable[[Labels], Individual],
    ) -> None:
        with _leaving_logging_alone():
            from pyswarms import backend  # takes a second

            kinds = {"star": backend.topology.Star, "ring": backend.topology.Ring}
            self._topology = choose("neighbourhood", neighbourhood, kinds)(static=True)
        if neighbourhood == "ring":  # or it would measure distances between label numbers
            places = np.arange(len(particles))
            self._topology.neighbor_idx = (places[:, None] + [0, -1, 1]) % len(particles)
        self._compute_pbest = backend.compute_pbest
        self._individual = individual
        self._swarm = backend.Swarm(
            position=np.array([particle.genes for particle in particles]),
            velocity=np.empty(0),  # path relinking takes its place
            pbest_cost=np.full(len(particles), np.inf),
        )
        self.update(particles)

    def update(self, particles: Sequence[Individual]) -> None:
        """Take note of where the particles are now. One that is not evaluated is passed over."""
        swarm = self._swarm
        swarm.position = np.array([particle.genes for particle in particles])
        swarm.current_cost = np.array(
            [-p.fitness.wvalues[0] if p.fitness.valid else np.inf for p in particles]
        )
        swarm.pbest_pos, swarm.pbest_cost = self._compute_pbest(swarm)
        swarm.best_pos, swarm.best_cost = self._topology.compute_gbest(swarm, p=2, k=3)

    def personal_best(self, particle: int) -> Individual:
        return self._individual(self._swarm.pbest_pos[particle])

    def neighbourhood_best(self, particle: int) -> Individual:
        best = self._swarm.best_pos
        return self._individual(best if best.ndim == 1 else best[particle])
