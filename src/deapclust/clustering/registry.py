"""The consensus algorithms by name."""

from deapclust.algorithms import Algorithm
from deapclust.algorithms.ga import GA

ALGORITHMS: dict[str, Algorithm] = {"ga": GA}
