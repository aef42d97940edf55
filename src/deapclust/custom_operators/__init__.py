"""Operators on label vectors. Each can be registered alone in a DEAP toolbox."""

from deapclust.custom_operators.crossover import align_names, aligned_crossover, two_point_crossover
from deapclust.custom_operators.initialisation import memetic_population, published_population
from deapclust.custom_operators.local_search import full_local_search, one_pass_local_search
from deapclust.custom_operators.mutation import (
    merge_split_mutation,
    redraw_mutation,
    relabel_mutation,
    shake_mutation,
)
from deapclust.custom_operators.pheromone import deposit, draw_choices, evaporate
from deapclust.custom_operators.relinking import block_relinking, path_relinking, relinking_path
from deapclust.custom_operators.repair import repair
from deapclust.custom_operators.selection import (
    pareto_front,
    select_best,
    select_distinct_best,
    select_tournament,
)

__all__ = [
    "align_names",
    "aligned_crossover",
    "block_relinking",
    "deposit",
    "draw_choices",
    "evaporate",
    "full_local_search",
    "memetic_population",
    "merge_split_mutation",
    "one_pass_local_search",
    "pareto_front",
    "path_relinking",
    "published_population",
    "redraw_mutation",
    "relabel_mutation",
    "relinking_path",
    "repair",
    "select_best",
    "select_distinct_best",
    "select_tournament",
    "shake_mutation",
    "two_point_crossover",
]
