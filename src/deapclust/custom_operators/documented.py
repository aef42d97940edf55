"""Decorators that fill in the docstring entries which operators share."""

from deapclust._base.docstrings import shared_entries

_PARAMETERS = """
Parameters
----------
individual : Individual
    Changed in place.
first : Individual
    A parent, changed in place.
second : Individual
    The other parent, changed in place.
guide : Individual
    The end of the path. It does not change.
individuals : sequence of Individual
    Evaluated individuals. They are not copied.
k : int
    How many to select.
n : int
    The number of individuals.
ants : sequence of Individual
    The colony, changed in place.
tables : PheromoneTables
    The pheromone, which is only read.
rule : Rule
    How an ant chooses.
pheromone : ndarray of shape (n_genes, n_clusters)
    The trails, changed in place.
ensemble : Ensemble
    The one that the genes belong to: `toolbox.ensemble`.
objective : Objective
    The one being searched: `toolbox.objective`.
problem : KMeansObjective
    The `objective` of a toolbox from `make_kmeans_toolbox`.
rng : numpy.random.Generator
    The source of randomness, such as `toolbox.rng`.
min_size : int, default=1
    The fewest genes that a cluster may hold.
n_clusters : int, optional
    For an individual that does not know its own.
"""
_RETURNS = _PARAMETERS + "\nReturns\n-------\n"

operator = shared_entries(_PARAMETERS)
in_place = shared_entries(
    _RETURNS + "tuple of Individual\n    The same individual, without a fitness if it changed."
)
crossover = shared_entries(
    _RETURNS + "tuple of Individual\n    The parents, now children, without a fitness if changed."
)
start = shared_entries(
    _RETURNS + "list of Individual\n    New, unevaluated individuals with exactly k clusters."
)
selection = shared_entries(_RETURNS + "list of Individual\n    The selected individuals.")
