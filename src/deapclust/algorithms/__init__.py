"""Searches, written as deap.algorithms is: (population, toolbox, ...) -> (population, logbook)."""

from deapclust.algorithms.aco import aco
from deapclust.algorithms.annealing import annealing
from deapclust.algorithms.bco import bco
from deapclust.algorithms.budget import Stop
from deapclust.algorithms.checkpoint import Checkpoint
from deapclust.algorithms.cro import cro, cro1, cro2, cro3, cro_pso
from deapclust.algorithms.ga import ga
from deapclust.algorithms.grasp import grasp
from deapclust.algorithms.kmeans import gka, kmeans
from deapclust.algorithms.memetic import memetic
from deapclust.algorithms.mptaco import acodpt, acs, mptaco
from deapclust.algorithms.nsga import nsga2, nsga3
from deapclust.algorithms.parameters import Algorithm, Parameter
from deapclust.algorithms.pso import pso
from deapclust.algorithms.run import Run
from deapclust.algorithms.variation import cross, vary

__all__ = [
    "Algorithm",
    "Checkpoint",
    "Parameter",
    "Run",
    "Stop",
    "aco",
    "acodpt",
    "acs",
    "annealing",
    "bco",
    "cro",
    "cro1",
    "cro2",
    "cro3",
    "cro_pso",
    "cross",
    "ga",
    "gka",
    "grasp",
    "kmeans",
    "memetic",
    "mptaco",
    "nsga2",
    "nsga3",
    "pso",
    "vary",
]
