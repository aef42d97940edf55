"""Label vectors."""

from deapclust.partitions.alignment import align
from deapclust.partitions.individual import FitnessMax, FitnessMin, Individual

__all__ = ["FitnessMax", "FitnessMin", "Individual", "align"]
