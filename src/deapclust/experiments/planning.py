"""A study with every name looked up and all its data read, before any work starts."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import product
from math import ceil
from pathlib import Path
from typing import Any, TypeAlias

from deapclust._base.errors import naming
from deapclust.experiments.datasets import Dataset, plan_datasets
from deapclust.experiments.description import Description, describe, find_study, read_study_file
from deapclust.experiments.entrants import Entrant, plan_entrants
from deapclust.experiments.measures import OwnMeasure, plan_measures
from deapclust.experiments.statistics import least_needed
from deapclust.plugins.loading import Plugins, plugins_loaded
from deapclust.search.tasks import TASKS

Study: TypeAlias = str | Path | Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class StudyPlan:
    description: Description
    datasets: list[Dataset]
    entrants: list[Entrant]
    measures: dict[str, OwnMeasure]
    plugins: Plugins
    # The files that no output may replace.
    inputs: list[Path | None]

    @property
    def notes(self) -> list[str]:
        """That the runs are too few, unless the datasets suffice for a test over them."""
        study, n_tests = self.description, len({each.label for each in self.entrants}) - 1
        if len({each.name for each in self.datasets}) >= least_needed(n_tests, study.alpha) > 1:
            return []
        needed = max(
            ceil(least_needed(n_tests, study.alpha, each.is_paired) / (len(each.ks) or 1))
            for each in self.datasets
        )
        if study.runs >= needed:
            return []
        return [
            f"Too few runs: with {study.runs}, no test can show a difference, however large. "
            f"It takes {needed} runs, or {least_needed(n_tests, study.alpha)} datasets."
        ]


@contextmanager
def planned(
    study: Study,
    data: str | Path | None,
    changes: Mapping[str, Any] | None,
    plugins: Iterable[str | Path],
) -> Iterator[StudyPlan]:
    """The arguments are `run_study`'s. The plugins stay loaded for the length of the block."""
    source = "the study" if isinstance(study, Mapping) else study
    with naming(source):
        path = None if isinstance(study, Mapping) else find_study(study)
        content = read_study_file(path) if path else study
        assert isinstance(content, Mapping)
        keys = describe({**content, **(changes or {})})
    folder = path.parent if path else Path()
    files = [*(folder / name for name in keys.plugins), *map(Path, plugins)]
    # Any of these may name a module that lies beside the study's file.
    sections = keys.estimators, keys.measures, keys.variants, keys.params, keys.sweep, keys.tuning
    with plugins_loaded(files, [folder] if any(sections) else []) as loaded:
        with naming(source):
            entrants = plan_entrants(keys, loaded, folder)
            measures = plan_measures(keys.measures, TASKS[keys.task], loaded)
            needs_truth = any(entrant.supervised for entrant in entrants)
            needs_truth |= any(measure.needs("classes") for measure in measures.values())
            datasets = plan_datasets(keys, folder, Path(data) if data else None, needs_truth)
            inputs = [path, *(file for dataset in datasets for file in dataset.paths)]
            inputs += _read_label_files(entrants, datasets, keys.runs)
        yield StudyPlan(keys, datasets, entrants, measures, loaded, inputs)


def _read_label_files(entrants: list[Entrant], datasets: list[Dataset], n_runs: int) -> list[Path]:
    """So that a missing one is reported now. Returns their paths."""
    for entrant, dataset, run in product(entrants, datasets, range(n_runs)):
        for k in dataset.ks or [0]:
            entrant.in_cell(dataset, k, run)
    return [path for entrant in entrants if entrant.files for path in entrant.files.paths]
