"""Comparative studies."""

from deapclust.assessment.measures import novelty, performance, robustness
from deapclust.experiments.forecast import Forecast, forecast_study
from deapclust.experiments.measures import resample_classes, stability
from deapclust.experiments.reading import read_study
from deapclust.experiments.runner import run_study
from deapclust.experiments.statistics import Comparison, compare, compare_runs
from deapclust.experiments.tables import StudyResult
from deapclust.search.baselines import BASELINES, baseline

__all__ = [
    "BASELINES",
    "Comparison",
    "Forecast",
    "StudyResult",
    "baseline",
    "compare",
    "compare_runs",
    "forecast_study",
    "novelty",
    "performance",
    "read_study",
    "resample_classes",
    "robustness",
    "run_study",
    "stability",
]
