"""A swarm's personal and neighbourhood bests, which pyswarms keeps, and its topologies."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import copy
from math import isqrt
from pathlib import Path
from typing import Any

import numpy as np

from deapclust._base.arrays import Ints, Labels
from deapclust._base.errors import InputError, choose, whole_number
from deapclust._base.randomness import peek_seed
from deapclust.partitions import Individual, align
from deapclust.partitions.sequences import clone, genes_of, with_genes


@contextmanager
def _leaving_logging_alone() -> Iterator[None]:
    """pyswarms replaces the root logger's handlers and opens report.log, unless LOG_CFG is set.

    It does so on import and again in each topology's constructor.
    """
    previous = os.environ.get("LOG_CFG")
    os.environ["LOG_CFG"] = str(Path(__file__).with_name("pyswarms_logging.yaml"))
    try:
        yield
    finally:
        del os.environ["LOG_CFG"]
        if previous is not None:
            os.environ["LOG_CFG"] = previous


with _leaving_logging_alone():
    from pyswarms import backend
    from pyswarms.backend.topology import Pyramid, Random, Ring, Star, Topology, VonNeumann

    _NAMED = {"star": Star(), "ring": Ring(static=True)}


class Swarm:
    """Each particle's best position so far, and the best in its neighbourhood.

    `particles` are evaluated, and `neighbourhood` is as for `pso`. `rng` seeds a random topology,
    and `options` holds a topology's `k` or `r`. `state` is pyswarms' swarm, of positions and costs.
    """

    def __init__(
        self,
        particles: Sequence[Individual],
        neighbourhood: Any,
        rng: Any = None,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        self._options = {"p": 2, "k": 3, "r": 1, **(options or {})}
        self._template = clone(particles[0])
        self._rng = np.random.default_rng(peek_seed(rng) if type(neighbourhood) is Random else 0)
        self._neighbours: Any = None
        if not isinstance(neighbourhood, Topology):
            neighbourhood = choose("neighbourhood", neighbourhood, _NAMED)
            places = np.arange(len(particles))
            self._neighbours = (places[:, None] + [0, -1, 1]) % len(particles)

        # pyswarms finds neighbours by the distance between label numbers, which means nothing.
        # So they are found here, and its static Ring picks the best of each neighbourhood.
        self._kind, self._is_static = type(neighbourhood), neighbourhood.static
        engine = _NAMED["star"] if self._kind is Pyramid else neighbourhood
        self._topology = copy(_NAMED["ring"] if self._kind in _NEIGHBOURS else engine)
        self._topology.rep = None  # it holds standard output, which cannot be pickled
        self.state = backend.Swarm(
            position=np.array([genes_of(particle) for particle in particles]),
            velocity=np.empty(0),  # path relinking takes its place
            pbest_cost=np.full(len(particles), np.inf),
            options=self._options,
        )
        self.update(particles)

    def update(self, particles: Sequence[Individual]) -> None:
        """`note` the particles, and find the best of each neighbourhood."""
        self.note(particles)
        state, options = self.state, self._options
        if self._kind in _NEIGHBOURS:
            if self._neighbours is None or not self._is_static:
                self._neighbours = _NEIGHBOURS[self._kind](state.position, options, self._rng)
            self._topology.neighbor_idx = self._neighbours
            options = {"p": 2, "k": None}  # a preset Ring reads k only to mend the shape at k = 1
        state.best_pos, state.best_cost = self._topology.compute_gbest(state, **options)

    def note(self, particles: Sequence[Individual]) -> None:
        """Update the positions and the personal bests. One that is not evaluated is passed over."""
        state = self.state
        state.position = np.array([genes_of(particle) for particle in particles])
        state.current_cost = np.array(
            [-p.fitness.wvalues[0] if p.fitness.valid else np.inf for p in particles]
        )
        state.pbest_pos, state.pbest_cost = backend.compute_pbest(state)

    def personal_best(self, particle: int) -> Individual:
        return self._individual(self.state.pbest_pos[particle])

    def neighbourhood_best(self, particle: int) -> Individual:
        best = self.state.best_pos
        if not len(best):  # no particle has had a finite cost
            return self.personal_best(particle)
        return self._individual(best if best.ndim == 1 else best[particle])

    def _individual(self, genes: Labels) -> Individual:
        individual: Individual = with_genes(clone(self._template), genes)
        return individual


def _nearest(positions: Labels, options: Mapping[str, Any], _: np.random.Generator) -> Ints:
    """Each particle and its k - 1 nearest, by the genes that differ once names are aligned."""
    n_clusters = int(positions.max()) + 1
    distances = np.diag(np.full(len(positions), -1))
    for one, other in zip(*np.triu_indices(len(positions), 1), strict=True):
        aligned = align(positions[other], positions[one], n_clusters)
        distances[one, other] = distances[other, one] = (aligned != positions[one]).sum()
    return np.argsort(distances, axis=1, kind="stable")[:, : _size(options, len(positions))]


def _at_random(positions: Labels, options: Mapping[str, Any], rng: np.random.Generator) -> Ints:
    """Each particle and k others."""
    draws = rng.random((len(positions), len(positions)))
    np.fill_diagonal(draws, -1)
    return np.argsort(draws, axis=1)[:, : 1 + _size(options, len(positions))]


def _on_grid(positions: Labels, options: Mapping[str, Any], _: np.random.Generator) -> Ints:
    """Each particle and those within r steps, on a square grid whose edges are joined."""
    reach, width = whole_number("r", options["r"], 0), isqrt(len(positions))
    steps = range(-reach, reach + 1)
    offsets = {down * width + on for down in steps for on in steps if abs(down) + abs(on) <= reach}
    places: Ints = np.add.outer(np.arange(len(positions)), sorted(offsets, key=abs))
    return places % len(positions)


def _size(options: Mapping[str, Any], n_particles: int) -> int:
    if (size := whole_number("k", options["k"], 1)) > max(n_particles, 3):
        raise InputError(f"k must be at most the number of particles, {n_particles}, not {size}")
    return size


_NEIGHBOURS = {Ring: _nearest, Random: _at_random, VonNeumann: _on_grid}
