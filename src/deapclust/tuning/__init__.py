"""Tuning an algorithm's parameters with Optuna."""

from deapclust.tuning.result import TuningResult
from deapclust.tuning.tuner import tune

__all__ = ["TuningResult", "tune"]
