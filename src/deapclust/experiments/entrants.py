"""The methods that a study compares: one for each algorithm, variant and objective."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

from deapclust._base.arrays import Labels
from deapclust._base.entry_points import load_installed
from deapclust._base.errors import InputError, choose, naming
from deapclust.adapters.parameter_files import read_parameters
from deapclust.adapters.toolbox import OPERATOR_SETS
from deapclust.algorithms import Stop
from deapclust.experiments.datasets import Dataset
from deapclust.experiments.description import Description
from deapclust.experiments.outsiders import Estimator, LabelFiles
from deapclust.experiments.store import digest
from deapclust.experiments.tuning import Tuning, check_tuning, tuning_for
from deapclust.objectives import Objective, kinds_of
from deapclust.plugins.fingerprint import fingerprint
from deapclust.plugins.loading import Plugins, find_code
from deapclust.search.method import Method
from deapclust.search.slots import DEFAULT, Operator, check_slots, takes
from deapclust.search.tasks import TASKS
from deapclust.tuning.space import check_all_are_reached

Aims = tuple[type[Objective], ...]


@dataclass(frozen=True, eq=False)
class Entrant:
    """One column of the study's tables, under one objective or several at once.

    It has a method, an estimator, or files and then in each cell their labels. Or it is a baseline.
    """

    label: str
    aims: Aims
    method: Method | None = None
    estimator: Estimator | None = None
    files: LabelFiles | None = None
    labels: Labels | None = None
    code: str = ""
    fault: str | None = None
    tuning: Tuning | None = None

    @property
    def objective(self) -> str:
        return "+".join(aim.name for aim in self.aims)

    @property
    def supervised(self) -> bool:
        return any(aim.supervised for aim in self.aims)

    @property
    def params(self) -> Any:
        if self.estimator:
            return self.estimator.params
        return self.method.in_effect if self.method else {}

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
        labels = self.files.labels(dataset, k if dataset.ks else "auto", run)
        return replace(self, files=None, labels=labels, code=digest(self.code, labels.tolist()))

    def _digest(self, code: str) -> str:
        method = self.method
        name = method.name if method else self.label
        settings = {"algorithm": name, "objective": self.objective, "code": code}
        if method is None:
            return digest(settings)
        given = {name: value for name, value in method.params.items() if value != DEFAULT}
        params = method.algorithm.defaults(method.operators) | given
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
    for section in ("params", "sweep"):
        for name in getattr(study, section):
            if name not in study.algorithms:
                raise InputError(f"[{section}.{name}] is unused; add {name!r} to `algorithms`")
    for name in study.stop:
        choose("key under [stop]", name, Stop.__dataclass_fields__)

    entrants: list[Entrant] = []
    for wanted in study.objectives or [task.kind.default_objective]:
        aims = tuple(kinds_of(wanted))
        for aim in aims:
            task.kind.method(objective=aim)  # k-means takes no other objective
            if task.holds_labels and aim.needs_features:
                raise InputError(f"the objective {aim.name} needs features; this task has labels")
        for name in study.algorithms:
            with naming(name):
                entrants += _plan(study, name, aims, folder)
    labels = [(entrant.objective, entrant.label) for entrant in entrants]
    if len(set(labels)) < len(labels):
        raise InputError("two algorithms come out with the same name; look for a repeated value")
    if study.tuning is not None:
        check_tuning(study.tuning, [entrant.method for entrant in entrants if entrant.method])
        for place, entrant in enumerate(entrants):
            if entrant.method:
                with naming(entrant.label):
                    tuning = tuning_for(study.tuning, entrant.method)
                entrants[place] = replace(entrant, tuning=tuning)
        check_all_are_reached([entrant.tuning.plan.space for entrant in entrants if entrant.tuning])
    if study.control is not None:
        choose("control", study.control, {entrant.label: None for entrant in entrants})
    return [_with_code(entrant, plugins) for entrant in entrants]


def _plan(study: Description, name: str, aims: Aims, folder: Path) -> Iterator[Entrant]:
    task = TASKS[study.task]
    if sum(name in each for each in (study.estimators, study.labels, study.variants)) > 1:
        raise InputError("is defined twice")
    if name in study.estimators:
        if task.holds_labels:
            raise InputError("an estimator needs features, and this task has labels")
        fixed = study.estimators[name] | study.params.get(name, {})
        kind = find_code(fixed.pop("class", None), "class")
        for swept in _sweep(study, name):
            yield Entrant(_label(name, swept), aims, estimator=Estimator(kind, fixed | swept))
    elif name not in study.labels and name not in task.kind.baselines:
        yield from _variants(study, name, aims, folder)
    elif name in study.params | study.sweep | study.variants:
        raise InputError("a baseline or a file of labels has no parameters")
    else:
        files = LabelFiles(study.labels[name], folder) if name in study.labels else None
        yield Entrant(name, aims, files=files)


def _variants(study: Description, name: str, aims: Aims, folder: Path) -> Iterator[Entrant]:
    """One for each operator set and each point of the sweep."""
    kind, variant = TASKS[study.task].kind, dict(study.variants.get(name, {}))
    tuned = _tuned_settings(variant, study.task, folder)
    algorithm = variant.pop("algorithm", tuned.get("algorithm", name))
    choose("algorithm", algorithm, {**kind.algorithms, **kind.baselines})
    declared = kind.method(algorithm).algorithm
    takes_several = len(declared.needs.objectives) > 1 or declared.is_own_loop
    objective = aims if takes_several else aims[0]
    own_set = variant.pop("operators", tuned.get("operators"))
    wanted_sets = study.operators if own_set is None else [own_set]
    stop = Stop(**study.stop) if study.stop else tuned.get("stop")
    fixed = tuned.get("params", {}) | variant | study.params.get(name, {})
    # An algorithm with operators of its own runs once, whatever sets the study lists.
    sets = dict.fromkeys(kind.method(algorithm, objective, each).operators for each in wanted_sets)
    for operators, (params, swept) in product(sets, _points(fixed, _sweep(study, name))):
        method = kind.method(algorithm, objective, operators, params, stop)
        check_slots(method.slots)
        marks = {key: method.params[key] for key in swept}
        yield Entrant(_label(name, marks, *[operators] * (len(sets) > 1)), aims, method)


def _tuned_settings(variant: dict[str, Any], task: str, folder: Path) -> dict[str, Any]:
    """Take the name of a params.json from a variant, and read that file."""
    if (file := variant.pop("params", None)) is None:
        return {}
    if not isinstance(file, str | Path):
        raise InputError(f"params names a file from `deapclust tune`, not {file!r}")
    with naming(file):
        tuned = read_parameters(folder / file, task)
        if len({each["algorithm"] for each in (variant, tuned) if "algorithm" in each}) > 1:
            raise InputError(f"holds parameters of {tuned['algorithm']}; drop `algorithm`")
    return tuned


def _points(fixed: dict[str, Any], sweep: list[dict[str, Any]]) -> list[tuple[Any, list[str]]]:
    """Each point's parameters, and the names that tell it apart.

    Where operators are swept, an argument counts only for those that take it.
    """
    points, idle = [], []
    for swept in sweep:
        params, parts = {}, fixed | swept
        for name, value in parts.items():
            slot, _, argument = name.partition(".")
            if argument and slot in swept and not takes(Operator.of(slot, swept[slot]), argument):
                idle.append(name)
            else:
                params[name] = value
        point = params, [name for name in swept if name in params]
        if params == parts or point not in points:
            points.append(point)
    if unused := [name for name in idle if idle.count(name) == len(sweep)]:
        raise InputError(f"no operator in the sweep takes {unused[0]}")
    return points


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
    code: list[Any] = [aim for aim in entrant.aims if not aim.__module__.startswith("deapclust.")]
    if entrant.method:
        code += (entrant.tuning.plan.space if entrant.tuning else entrant.method).users_code
    # The word sets apart what 0.2.0 stored, which may have run past its budget.
    prints = ["metered", fingerprint(plugins, *code, installed=True)] if code else []
    if estimator := entrant.estimator:
        prints.append(fingerprint(plugins, estimator.kind, sorted(estimator.params.items())))
    return replace(entrant, code=digest(prints)) if prints else entrant
