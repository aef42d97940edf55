"""A toolbox's slots for individuals that differ in their number of clusters."""

from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any, NoReturn, TypeAlias

from deap.base import Toolbox

from deapclust._base.errors import InputError
from deapclust.adapters.seeded_toolbox import Link, delegate
from deapclust.custom_operators.resizing import close_up_labels, merge_mutation, split_mutation
from deapclust.partitions import Individual
from deapclust.partitions.sequences import clone

Mutation: TypeAlias = Callable[..., tuple[Individual]]


class AcrossK:
    """Hands each individual to the toolbox of its own k: the number of labels that it uses."""

    def __init__(self, toolboxes: Mapping[int, Toolbox]) -> None:
        self._toolboxes, self._ks = toolboxes, sorted(toolboxes)
        self._finest = toolboxes[self._ks[-1]]
        self._ensemble, self._rng = self._finest.ensemble, self._finest.rng

    def register(self, toolbox: Toolbox) -> None:
        """Replace the slots that know k, in a toolbox that was made for the largest."""
        for slot in ("individual", "population", "construct", "evaluate", "repair"):
            toolbox.register(slot, getattr(self, slot))
        toolbox.register("improve", self._at_own_k, "improve")
        toolbox.register("relink", self._at_own_k, "relink")
        toolbox.register("split", self._resize, split_mutation, 1)
        toolbox.register("merge", self._resize, merge_mutation, -1)
        split, merge = Link(toolbox.split), Link(toolbox.merge)
        toolbox.register("mutate", self.mutate, split=split, merge=merge)
        toolbox.register("scout", delegate, 0.5, construct=Link(toolbox.construct))
        toolbox.register("votes", _refuse_ants)

    def individual(self, genes: Any) -> Individual:
        return close_up_labels(self._finest.individual(genes), self._ensemble)[0]

    def population(self, n: int) -> list[Individual]:
        """The values of k take turns, in random order."""
        order = self._rng.permutation(self._ks).tolist()
        counts = Counter(order[place % len(order)] for place in range(n))
        return [one for k, count in counts.items() for one in self._toolboxes[k].population(count)]

    def construct(self, greediness: float) -> Any:
        return self._toolboxes[self._rng.choice(self._ks)].construct(greediness)

    def evaluate(self, individual: Individual) -> Any:
        """As it stands. With too few clusters it has empty ones, as under one k."""
        closed, n_used = close_up_labels(clone(individual), self._ensemble)
        k = next((k for k in self._ks if k >= n_used), self._ks[-1])
        return self._toolboxes[k].evaluate(closed)

    def repair(self, individual: Individual) -> tuple[Individual]:
        self._settle(individual)
        return (individual,)

    def mutate(self, individual: Individual, split: Mutation, merge: Mutation) -> Any:
        """Split, merge or mutate at the same k, with equal chances where the range allows."""
        k = self._settle(individual)
        mutations = [self._toolboxes[k].mutate]
        if k < self._ks[-1]:
            mutations.append(split)
        if k > self._ks[0]:
            mutations.append(merge)
        return mutations[self._rng.integers(len(mutations))](individual)

    def _resize(self, mutation: Mutation, step: int, individual: Individual) -> tuple[Individual]:
        """To the next k of the range in that direction, if there is one."""
        k = self._settle(individual)
        place = min(max(self._ks.index(k) + step, 0), len(self._ks) - 1)
        for now in range(k, self._ks[place], step):
            mutation(individual, self._ensemble, self._rng, n_clusters=now)
        return self.repair(individual)

    def _at_own_k(self, slot: str, individual: Individual, *arguments: Any) -> Any:
        return getattr(self._toolboxes[self._settle(individual)], slot)(individual, *arguments)

    def _settle(self, individual: Individual) -> int:
        """Repair it to the nearest k of the range, and return that."""
        _, n_used = close_up_labels(individual, self._ensemble)
        k = min(self._ks, key=lambda k: abs(k - n_used))
        if isinstance(individual, Individual):
            individual.n_clusters = k
        self._toolboxes[k].repair(individual)
        return k


def _refuse_ants(leader: Individual | None = None) -> NoReturn:
    raise InputError("ants lay pheromone on k clusters; give their toolbox one k, not a range")
