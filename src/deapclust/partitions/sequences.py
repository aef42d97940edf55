"""Individuals of any class: ours, or a list, array or ndarray from DEAP's `creator`."""

from array import array
from collections.abc import Callable, Iterable
from copy import deepcopy
from functools import wraps
from inspect import Parameter, Signature, signature
from typing import Any, TypeVar, cast

import numpy as np

from deapclust._base.arrays import Floats, Labels
from deapclust._base.errors import InputError
from deapclust.partitions.alignment import number_by_appearance
from deapclust.partitions.individual import Individual

Operator = TypeVar("Operator", bound=Callable[..., Any])

# The arguments through which an operator knows the data.
_DATA = ("ensemble", "objective", "problem")


def genes_of(individual: Any) -> Labels:
    """The genes as kernels take them. Only for reading: it may be a copy."""
    if isinstance(individual, Individual):
        return individual.genes
    return np.array(individual, np.int32)


def set_genes(individual: Any, genes: Labels) -> None:
    if isinstance(individual, Individual):
        individual.genes[:] = genes
    elif isinstance(individual, array):
        individual[:] = array(individual.typecode, genes.tolist())
    else:
        individual[:] = genes.tolist() if isinstance(individual, list) else genes


def partition_key(individual: Any) -> bytes:
    """Equal for two individuals exactly when they are the same partition."""
    return number_by_appearance(genes_of(individual)).tobytes()


def same_partition(first: Any, second: Any) -> bool:
    """Whether two individuals of any class are the same partition, however named.

    Parameters
    ----------
    first, second : sequence of int
        The individuals.

    Returns
    -------
    bool
        The answer, for the `similar` of a `HallOfFame` or a `ParetoFront`.

    Examples
    --------
    >>> from deapclust.custom_operators import same_partition
    >>> same_partition([0, 0, 1], [1, 1, 0])
    True
    """
    return partition_key(first) == partition_key(second)


def count_clusters(individuals: Iterable[Any]) -> int:
    """Their `n_clusters`, or else as many as their largest label needs."""
    return max(getattr(one, "n_clusters", 0) or int(genes_of(one).max()) + 1 for one in individuals)


def clone(individual: Any) -> Any:
    """`copy.deepcopy`, without its overhead for our own class."""
    return individual.clone() if type(individual) is Individual else deepcopy(individual)


def with_genes(individual: Any, genes: Labels) -> Any:
    """The same individual with other genes, and no fitness."""
    set_genes(individual, genes)
    del individual.fitness.values
    return individual


def fit_to(individual: Any, data: Any) -> tuple[Any, Any]:
    """The form of an ensemble or objective whose genes the individual holds, and their places.

    An individual with one label an input row may split rows that `data` has collapsed.
    """
    rows = getattr(data, "ensemble", data)
    if len(individual) == len(rows):
        return data, slice(None)
    if len(individual) != len(rows.row_of):
        raise InputError(
            f"{len(individual):,} genes do not fit data of {len(rows.row_of):,} rows; give an "
            "individual one label a row, and operators its own data (toolbox.ensemble)"
        )
    return data.uncollapsed(), rows.row_of >= 0


def fitted_genes(individual: Any, data: Any) -> tuple[Any, Labels]:
    """As `fit_to`, with the genes themselves."""
    if getattr(individual, "row_of", None) is not None:
        return data, individual.genes
    data, places = fit_to(individual, data)
    return data, genes_of(individual)[places]


def as_individual(individual: Any, objective: Any) -> Individual:
    """A copy in our class, with the same labels, even where they split a collapsed row."""
    if len(individual) == len(getattr(objective, "ensemble", objective)):
        ours: Individual = objective.individual(individual)
    else:
        ours = Individual(individual, objective.n_clusters, objective.new_fitness())
    if hasattr(individual, "fitness") and individual.fitness.valid:
        ours.fitness.values = individual.fitness.values
    return ours


def check_direction(individual: Any, weights: tuple[float, ...]) -> None:
    """Refuse a fitness that would seek the objective's worst score."""
    own = individual.fitness.weights if hasattr(individual, "fitness") else weights
    if own != weights and not np.array_equal(np.sign(own), np.sign(weights)):
        aim = " and ".join("maximised" if weight > 0 else "minimised" for weight in weights)
        raise InputError(
            f"the individual's fitness has the weights {own}, but the objective is {aim}; "
            f"create its class with weights={weights}"
        )


def spread_table(table: Floats, individual: Any, row_of: Labels) -> Floats:
    """A table of genes, with a row for each label of the individual. A row with no gene has 0."""
    if len(table) == len(individual):
        return table
    return np.vstack([table, np.zeros(table.shape[1])])[row_of]


def for_any_class(*names: str) -> Callable[[Operator], Operator]:
    """Let an operator on Individuals take any class in the leading arguments with these names.

    It gains the keyword `n_clusters`, for an individual that does not know its own.
    """

    def decorate(operator: Operator) -> Operator:
        # Without annotations, since a toolbox copies the signature, and a pool pickles that.
        own = signature(operator).parameters.values()
        plain = Signature([each.replace(annotation=Parameter.empty) for each in own])
        n_individuals = len(names)

        @wraps(operator)
        def adapted(*arguments: Any, n_clusters: int | None = None, **keywords: Any) -> Any:
            is_ours = len(arguments) >= n_individuals
            for individual in arguments[:n_individuals]:
                is_ours = is_ours and getattr(individual, "row_of", None) is not None
            if is_ours:
                return operator(*arguments, **keywords)
            given = plain.bind(*arguments, **keywords).arguments
            return _on_stand_ins(operator, names, given, n_clusters)

        # A pool could not pickle `__wrapped__`, whose name now belongs to `adapted`.
        del adapted.__wrapped__
        extra = Parameter("n_clusters", Parameter.KEYWORD_ONLY, default=None)
        vars(adapted)["__signature__"] = Signature([*plain.parameters.values(), extra])
        return cast(Operator, adapted)

    return decorate


def _on_stand_ins(
    operator: Callable[..., Any], names: Iterable[str], given: dict[str, Any], k: int | None
) -> Any:
    """Run the operator on Individuals that stand in for the given ones, and copy back."""
    originals = [given[name] for name in names]
    places: Any = slice(None)
    for name in given.keys() & _DATA:
        k = getattr(given[name], "n_clusters", k)
        given[name], places = fit_to(originals[0], given[name])
    if len({len(one) for one in originals}) > 1:
        raise InputError("these individuals differ in length; give them all one label a row")

    k = k or count_clusters(originals)
    labels = [np.array(one, np.int32) for one in originals]
    stand_ins = [
        Individual(own[places], k, getattr(one, "fitness", None))
        for one, own in zip(originals, labels, strict=True)
    ]
    result = operator(**given | dict(zip(names, stand_ins, strict=True)))

    original_of = {}
    for one, own, stand_in in zip(originals, labels, stand_ins, strict=True):
        original_of[id(stand_in)] = one
        if stand_in.n_clusters != k and isinstance(one, Individual):
            one.n_clusters = stand_in.n_clusters
        if (own[places] != stand_in.genes).any():
            own[places] = stand_in.genes
            set_genes(one, own)
    return tuple(original_of.get(id(item), item) for item in result)
