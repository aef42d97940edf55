"""Searches, written as deap.algorithms is: (population, toolbox, ...) -> (population, logbook)."""

from deapclust.algorithms.ga import ga
from deapclust.algorithms.parameters import Algorithm, Parameter
from deapclust.algorithms.run import Run
from deapclust.algorithms.stopping import Stop

__all__ = ["Algorithm", "Parameter", "Run", "Stop", "ga"]
