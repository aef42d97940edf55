"""Operators on label vectors. Each can be registered alone in a DEAP toolbox."""

from deapclust.custom_operators.ants.marching import march_by_distance, march_by_votes
from deapclust.custom_operators.ants.pheromone import (
    PheromoneTables,
    deposit,
    draw_choices,
    evaporate,
    update_trails,
)
from deapclust.custom_operators.ants.transition import Rule
from deapclust.custom_operators.crossover import align_names, aligned_crossover, two_point_crossover
from deapclust.custom_operators.initialisation import memetic_population, published_population
from deapclust.custom_operators.kmeans.centroids import (
    assigned_population,
    breathing_mutation,
    forgy_population,
    lloyd_hartigan_search,
    lloyd_steps,
    matching_crossover,
    relocation_mutation,
    spread_population,
)
from deapclust.custom_operators.kmeans.swaps import swap_search
from deapclust.custom_operators.local_search import full_local_search, one_pass_local_search
from deapclust.custom_operators.mutation import (
    merge_split_mutation,
    redraw_mutation,
    relabel_mutation,
    shake_mutation,
)
from deapclust.custom_operators.regrouping import regroup_mutation
from deapclust.custom_operators.relinking import block_relinking, path_relinking, relinking_path
from deapclust.custom_operators.repair import fill_small_clusters, repair
from deapclust.custom_operators.resizing import merge_mutation, split_mutation
from deapclust.custom_operators.selection import (
    pareto_front,
    select_best,
    select_distinct_best,
    select_tournament,
)
from deapclust.partitions.sequences import same_partition

__all__ = [
    "PheromoneTables",
    "Rule",
    "align_names",
    "aligned_crossover",
    "assigned_population",
    "block_relinking",
    "breathing_mutation",
    "deposit",
    "draw_choices",
    "evaporate",
    "fill_small_clusters",
    "forgy_population",
    "full_local_search",
    "lloyd_hartigan_search",
    "lloyd_steps",
    "march_by_distance",
    "march_by_votes",
    "matching_crossover",
    "memetic_population",
    "merge_mutation",
    "merge_split_mutation",
    "one_pass_local_search",
    "pareto_front",
    "path_relinking",
    "published_population",
    "redraw_mutation",
    "regroup_mutation",
    "relabel_mutation",
    "relinking_path",
    "relocation_mutation",
    "repair",
    "same_partition",
    "select_best",
    "select_distinct_best",
    "select_tournament",
    "shake_mutation",
    "split_mutation",
    "spread_population",
    "swap_search",
    "two_point_crossover",
    "update_trails",
]
