"""Running one setting on the instances, pairs of k and seed, that every setting meets."""

from collections.abc import Callable
from typing import Any
from zlib import crc32

import numpy as np

from deapclust._base.errors import InputError
from deapclust.search.problem import Problem, solve
from deapclust.tuning.goal import Record
from deapclust.tuning.space import Space


class Race:
    def __init__(
        self, problems: dict[int, Problem], space: Space, n_seeds: int, seed: int, stream: str
    ) -> None:
        self._problems, self.space, self.seed, self._n_seeds = problems, space, seed, n_seeds
        rng = np.random.default_rng([seed, crc32(stream.encode())])
        self.instances = [
            (int(k), int(rng.integers(2**31)))
            for _ in range(n_seeds)
            for k in rng.permutation([*problems])
        ]
        self._runs: dict[tuple[str, int], tuple[float, int]] = {}

        # This also meets any fault of the data before a store is made.
        defaults = np.array(self.run(space.landmarks()[0], strict=True)["scores"])
        of_k = np.array([k for k, _ in self.instances])
        self._usual = np.array([defaults[of_k == k].mean() for k in of_k])

    def on_fresh_seeds(self) -> "Race":
        return Race(self._problems, self.space, self._n_seeds, self.seed, "check")

    def run(
        self,
        point: dict[str, Any],
        has_lost: Callable[[Record], bool] | None = None,
        strict: bool = False,
    ) -> dict[str, Any]:
        """Scores, signed so that higher is better, and costs, up to where the setting has lost."""
        result: dict[str, Any] = {"point": point, "scores": [], "costs": []}
        for instance in range(len(self.instances)):
            try:
                score, cost = self._solve(point, instance)
            except InputError:  # parameters that are valid alone may not be so together
                if strict:
                    raise
                break
            result["scores"].append(score)
            result["costs"].append(cost)
            if has_lost and has_lost(self.record(**result)):
                break
        return result

    def record(self, point: dict[str, Any], scores: list[float], costs: list[int]) -> Record:
        usual = self._usual[: len(scores)]
        quality = (np.array(scores) - usual) / np.where(usual == 0, 1, np.abs(usual))
        return Record(point, quality, np.array(costs, float), len(scores) == len(self.instances))

    def _solve(self, point: dict[str, Any], instance: int) -> tuple[float, int]:
        key = repr(sorted(point.items())), instance
        if key not in self._runs:
            k, seed = self.instances[instance]
            found = solve(self._problems[k], self.space.method(point), k, seed)
            self._runs[key] = found.best.fitness.weights[0] * found.score, max(found.work, 1)
        return self._runs[key]
