"""The data model: ensembles, individuals, how far to trust their parts."""

from deapclust.partitions.alignment import align
from deapclust.partitions.ensemble import Ensemble
from deapclust.partitions.individual import FitnessMax, FitnessMin, Individual

__all__ = ["Ensemble", "FitnessMax", "FitnessMin", "Individual", "align"]
