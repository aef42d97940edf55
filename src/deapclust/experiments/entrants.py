"""The methods that a study compares: one for each algorithm, variant and objective."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, fields, replace
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

from deapclust._base.arrays import Labels
from deapclust._base.entry_points import load_installed
from deapclust._base.errors import InputError, choose, naming
from deapclust.adapters.toolbox import OPERATOR_SETS
from deapclust.algorithms import Stop
from deapclust.experiments.datasets import Dataset
from deapclust.experiments.description import Description
from deapclust.experiments.outsiders import Estimator, LabelFiles
from deapclust.experiments.store import digest
from deapclust.experiments.tuning import check_tuning
from deapclust.objectives import OBJECTIVES, Objective
from deapclust.plugins.fingerprint import fingerprint
from deapclust.plugins.loading import Plugins
from deapclust.search.method import Method
from deapclust.search.tasks import TASKS


@dataclass(frozen=True, eq=False)
class Entrant:
    """One column of the study's tables, under one objective.

    It has a method, an estimator, or files and then in each cell their labels. Or it is a baseline.
    """

    label: str
    objective: type[Objective]
    method: Method | None = None
    estimator: Estimator | None = None
    files: LabelFiles | None = None
    labels: Labels | None = None
    code: str = ""
    fault: str | None = None

    @property
    def params(self) -> Any:
        source = self.method or self.estimator
        return source.params if source else {}

    @cached_property
    def identity(self) -> str:
        """All that decides its results. Defaults count, since a later version may change them."""
        return self._digest(self.code)

    @property
    def seed(self) -> str:
        """The same without the user's code, so that an edit does not draw other seeds."""
        return self._digest("")

    def in_cell(self, dataset: Dataset, k: int, run: int) -> "Entrant":
        if self.files is None:
            return self
        labels = self.files.labels(dataset, k, run)
        return replace(self, files=None, labels=labels, code=digest(self.code, labels.tolist()))

    def _digest(self, code: str) -> str:
        method = self.method
        name = method.name if method else self.label
        settings = {"algorithm": name, "objective": self.objective.name, "code": code}
        if method is None:
            return digest(settings)
        params = method.algorithm.defaults(method.operators) | dict(method.params)
        # A limit among the parameters holds beside the stop, even if it equals its default.
        stop = method.stop and asdict(method.budget.stop)
        if stop and stop["work"] is None:  # stored keys from before there was that limit
            del stop["work"]
        return digest(settings, method.operators, params, stop)


def plan_entrants(study: Description, plugins: Plugins, folder: Path) -> list[Entrant]:
    load_installed()
    task = TASKS[study.task]
    for operators in study.operators:
        choose("operator set", operators, OPERATOR_SETS)
    for section in ("params", "sweep", "variants"):
        for name in getattr(study, section):
            if name not in study.algorithms:
                raise InputError(f"[{section}.{name}] is unused; add {name!r} to `algorithms`")
    for name in study.stop:
        choose("key under [stop]", name, dict.fromkeys(each.name for each in fields(Stop)))

    entrants = []
    for wanted, name in product(
        study.objectives or [task.kind.default_objective], study.algorithms
    ):
        objective = choose("objective", wanted, OBJECTIVES)
        if task.holds_labels and objective.needs_features:
            raise InputError(f"the objective {wanted} needs features, and this task has labels")
        with naming(name):
            task.kind.method(objective=objective)  # k-means takes no other objective
            planned = _plan(study, name, objective, plugins, folder)
            entrants += [_with_code(entrant, plugins) for entrant in planned]
    labels = [(entrant.objective, entrant.label) for entrant in entrants]
    if len(set(labels)) < len(labels):
        raise InputError("two algorithms come out with the same name; look for a repeated value")
    if study.tuning is not None:
        check_tuning(study.tuning, [entrant.method for entrant in entrants if entrant.method])
    if study.control is not None:
        choose("control", study.control, {entrant.label: None for entrant in entrants})
    return entrants


def _plan(
    study: Description, name: str, objective: type[Objective], plugins: Plugins, folder: Path
) -> Iterator[Entrant]:
    task = TASKS[study.task]
    if sum(name in each for each in (study.estimators, study.labels, study.variants)) > 1:
        raise InputError("is defined twice")
    if name in study.estimators:
        if task.holds_labels:
            raise InputError("an estimator needs features, and this task has labels")
        fixed = study.estimators[name] | study.params.get(name, {})
        kind = plugins.find("class", fixed)
        for swept in _sweep(study, name):
            yield Entrant(_label(name, swept), objective, estimator=Estimator(kind, fixed | swept))
    elif name not in study.labels and name not in task.kind.baselines:
        yield from _variants(study, name, objective)
    elif name in study.params | study.sweep | study.variants:
        raise InputError("a baseline or a file of labels has no parameters")
    else:
        files = LabelFiles(study.labels[name], folder) if name in study.labels else None
        yield Entrant(name, objective, files=files)


def _variants(study: Description, name: str, objective: type[Objective]) -> Iterator[Entrant]:
    """One for each operator set and each point of the sweep."""
    kind, variant = TASKS[study.task].kind, dict(study.variants.get(name, {}))
    algorithm = variant.pop("algorithm", name)
    choose("algorithm", algorithm, {**kind.algorithms, **kind.baselines, **study.variants})
    wanted_sets = [variant.pop("operators")] if "operators" in variant else study.operators
    stop = Stop(**study.stop) if study.stop else None
    fixed = variant | study.params.get(name, {})
    # An algorithm with operators of its own runs once, whatever sets the study lists.
    sets = dict.fromkeys(kind.method(algorithm, objective, each).operators for each in wanted_sets)
    for operators, swept in product(sets, _sweep(study, name)):
        method = kind.method(algorithm, objective, operators, fixed | swept, stop)
        yield Entrant(_label(name, swept, *[operators] * (len(sets) > 1)), objective, method)


def _sweep(study: Description, name: str) -> list[dict[str, Any]]:
    sweep = study.sweep.get(name, {})
    lists = [values if isinstance(values, list) else [values] for values in sweep.values()]
    if not all(lists):
        raise InputError("a sweep needs at least one value")
    return [dict(zip(sweep, values, strict=True)) for values in product(*lists)]


def _label(name: str, swept: dict[str, Any], *first: str) -> str:
    marks = [*first, *(f"{key}={value}" for key, value in swept.items())]
    return f"{name} ({', '.join(marks)})" if marks else name


def _with_code(entrant: Entrant, plugins: Plugins) -> Entrant:
    """With a hash of the user's own code, so that its results are not kept once that changes."""
    method, estimator, prints = entrant.method, entrant.estimator, []
    if not entrant.objective.__module__.startswith("deapclust."):
        prints.append(fingerprint(plugins, entrant.objective, installed=True))
    if method and method.runs_users_code:
        prints.append(fingerprint(plugins, method.algorithm.function, installed=True))
    if estimator:
        prints.append(fingerprint(plugins, estimator.kind, sorted(estimator.params.items())))
    return replace(entrant, code=digest(prints)) if prints else entrant
