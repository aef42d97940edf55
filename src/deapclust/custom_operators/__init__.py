"""Operators on label vectors. Each can be registered alone in a DEAP toolbox."""

from deapclust.custom_operators.crossover import aligned_crossover, two_point_crossover
from deapclust.custom_operators.initialisation import memetic_population, published_population
from deapclust.custom_operators.local_search import full_local_search, one_pass_local_search
from deapclust.custom_operators.mutation import merge_split_mutation, relabel_mutation
from deapclust.custom_operators.repair import repair
from deapclust.custom_operators.selection import (
    select_best,
    select_distinct_best,
    select_tournament,
)

__all__ = [
    "aligned_crossover",
    "full_local_search",
    "memetic_population",
    "merge_split_mutation",
    "one_pass_local_search",
    "published_population",
    "relabel_mutation",
    "repair",
    "select_best",
    "select_distinct_best",
    "select_tournament",
    "two_point_crossover",
]
