"""A study's [measures.NAME]: the user's functions of a run's labels."""

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from inspect import signature
from typing import Any

import numpy as np

from deapclust._base.arrays import Labels
from deapclust._base.errors import InputError, listing, naming
from deapclust._base.randomness import seeded_in_turn
from deapclust._base.threads import reproducibly
from deapclust.plugins.fingerprint import fingerprint
from deapclust.plugins.loading import Plugins
from deapclust.search.tasks import Task

# What a function's argument receives, by its name. The longer names are scikit-learn's.
_ARGUMENTS = {
    "labels": "labels",
    "labels_pred": "labels",
    "X": "features",
    "truth": "classes",
    "labels_true": "classes",
}


@dataclass(frozen=True, eq=False)
class OwnMeasure:
    function: Callable[..., Any]
    arguments: dict[str, str]
    options: dict[str, Any]
    maximise: bool
    code: str

    def needs(self, what: str) -> bool:
        return what in self.arguments.values()

    def of(self, labels: Labels, task: Task, seed: int) -> float:
        """On the rows that have a cluster, and a class if it takes the classes."""
        data: dict[str, Any] = {"labels": labels, "features": task.features}
        kept = labels >= 0
        if self.needs("classes"):
            data["classes"] = task.classes
            kept &= data["classes"] >= 0
        given = {name: data[what][np.flatnonzero(kept)] for name, what in self.arguments.items()}
        with seeded_in_turn(seed), reproducibly():
            value = float(self.function(**given, **self.options))
        if not math.isfinite(value):
            raise InputError(f"it must return a finite number, not {value}")
        return value


def plan_measures(
    declared: Mapping[str, Mapping[str, Any]], taken: Collection[str], task: Any, plugins: Plugins
) -> dict[str, OwnMeasure]:
    measures = {}
    for name, settings in declared.items():
        with naming(f"[measures.{name}]"):
            if name.lower() in taken or not name.isidentifier():
                raise InputError(
                    "needs a name of letters, digits and _ that runs.csv does not have"
                )
            measures[name] = _plan(dict(settings), plugins)
            if task.holds_labels and measures[name].needs("features"):
                raise InputError("needs features, and this task has labels")
    return measures


def _plan(options: dict[str, Any], plugins: Plugins) -> OwnMeasure:
    function, maximise = plugins.find("function", options), options.pop("maximise", True)
    if not isinstance(maximise, bool):
        raise InputError(f"maximise must be true or false, not {maximise!r}")
    takes = signature(function)
    arguments = {name: what for name, what in _ARGUMENTS.items() if name in takes.parameters}
    try:
        takes.bind(**arguments, **options)
    except TypeError as error:
        raise InputError(f"{error}; a measure is given any of {listing(_ARGUMENTS)}") from error
    if "labels" not in arguments.values():
        raise InputError("the function needs an argument named `labels` or `labels_pred`")
    code = fingerprint(plugins, function, options)
    return OwnMeasure(function, arguments, options, maximise, code)
