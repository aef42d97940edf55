"""From a description to the datasets and methods of a study. Every mistake shows here."""

import inspect
import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, fields, replace
from hashlib import sha256
from itertools import product
from pathlib import Path
from typing import Any

from deapclust.adapters.datasets import is_named_dataset
from deapclust.adapters.samples import Roles, Samples, load_samples
from deapclust.adapters.toolbox import OPERATOR_SETS
from deapclust.algorithms import Algorithm, Stop
from deapclust.clustering.registry import ALGORITHMS, KMEANS_ALGORITHMS
from deapclust.clustering.tasks import TASKS, Method, Task
from deapclust.errors import InputError, choose, naming, whole_number
from deapclust.experiments.baselines import BASELINES
from deapclust.experiments.description import Description, Source, build
from deapclust.objectives import OBJECTIVES
from deapclust.objectives.geometry import FeatureObjective
from deapclust.partitions.feature_space import count_distinct_rows
from deapclust.partitions.recipes import Recipe, as_recipe
from deapclust.tuning.goal import Goal
from deapclust.tuning.space import Space

_KINDS = {"consensus": "cluster", "combine": "combine", "kmeans": "kmeans"}
_TUNING_KEYS = dict.fromkeys(["trials", "seeds", "tolerance", "budget", "space"])


@dataclass(frozen=True, eq=False)
class Dataset:
    name: str
    scale: str
    task: Task
    ks: list[int]
    digest: str
    blind_digest: str  # without the classes
    path: Path | None

    @property
    def true_k(self) -> int:
        assert self.task.classes is not None
        return int(self.task.classes.max()) + 1


@dataclass(frozen=True, eq=False)
class Entrant:
    """One column of the study's tables, under one objective.

    It carries the algorithm and the objective themselves, so that a worker needs no plugin file.
    """

    label: str
    objective: str
    method: Method
    declaration: Algorithm | None  # None for a baseline
    code: str
    fault: str | None = None

    def identity(self, kind: str) -> str:
        """All that decides its results. Defaults count, since a later version may change them."""
        method, operators = self.method, self.method.operators_for(kind)
        settings = {"algorithm": method.algorithm, "objective": self.objective, "code": self.code}
        if self.declaration:
            params = self.declaration.defaults(operators) | dict(method.params)
            return digest(settings, operators, params, method.stop and asdict(method.stop))
        return digest(settings)


def digest(*parts: Any) -> str:
    return sha256(json.dumps(parts, sort_keys=True, default=repr).encode()).hexdigest()[:32]


def kind_of(study: Description) -> str:
    return choose("task", study.task, _KINDS)


@contextmanager
def plugins_loaded(study: Description, folder: Path) -> Iterator[str]:
    """Run the study's plugin files, and forget what they register afterwards. Yields their hash."""
    registries: list[dict[str, Any]] = [ALGORITHMS, KMEANS_ALGORITHMS, OBJECTIVES]
    before, sources = [dict(registry) for registry in registries], []
    try:
        for plugin in study.plugins:
            try:
                sources.append((folder / plugin).read_bytes())
                exec(compile(sources[-1], plugin, "exec"), {"__name__": "deapclust_plugin"})
            except Exception as error:  # a user's code may raise anything
                raise InputError(
                    f"the plugin {plugin} failed: {type(error).__name__}: {error}"
                ) from error
        yield digest(sources)
    finally:
        for registry, entries in zip(registries, before, strict=True):
            registry.clear()
            registry.update(entries)


def plan_entrants(study: Description, plugins: str) -> list[Entrant]:
    kind = kind_of(study)
    for operators in study.operators:
        choose("operator set", operators, OPERATOR_SETS)
    for section in ("params", "sweep", "variants"):
        for name in getattr(study, section):
            choose(f"algorithm under [{section}]", name, dict.fromkeys(study.algorithms))
    for name in study.stop:
        choose("key under [stop]", name, dict.fromkeys(each.name for each in fields(Stop)))
    stop = Stop(**study.stop) if study.stop else None
    objectives = study.objectives or ["sse" if kind == "kmeans" else "information"]

    entrants = []
    for objective, name in product(objectives, study.algorithms):
        scorer = choose("objective", objective, OBJECTIVES)
        if kind == "combine" and issubclass(scorer, FeatureObjective):
            raise InputError(f"the objective {objective} needs features, and this task has labels")
        if name in BASELINES and kind != "kmeans":
            if name in study.params | study.sweep | study.variants:
                raise InputError(f"the baseline {name} has no parameters")
            entrants.append(
                Entrant(
                    name,
                    objective,
                    Method(name, {}, scorer),
                    None,
                    _code(plugins, Method(name, {}, scorer), kind),
                )
            )
            continue
        with naming(name):
            entrants += _variants(study, name, Method(name, {}, scorer, stop=stop), plugins)
    labels = [(entrant.objective, entrant.label) for entrant in entrants]
    if len(set(labels)) < len(labels):
        raise InputError("two algorithms come out with the same name; look for a repeated value")
    return entrants


def _variants(study: Description, name: str, method: Method, plugins: str) -> Iterator[Entrant]:
    kind, variant = kind_of(study), dict(study.variants.get(name, {}))
    method = replace(method, algorithm=variant.pop("algorithm", name))
    baselines = {} if kind == "kmeans" else BASELINES
    choose("algorithm", method.algorithm, {**TASKS[kind], **baselines, **study.variants})
    sets = [variant.pop("operators")] if "operators" in variant else study.operators
    sweep = {
        key: values if isinstance(values, list) else [values]
        for key, values in study.sweep.get(name, {}).items()
    }
    if not all(sweep.values()):
        raise InputError("a sweep needs at least one value")
    for operators, values in product(
        sets[:1] if kind == "kmeans" else sets, product(*sweep.values())
    ):
        swept = dict(zip(sweep, values, strict=True))
        chosen = replace(
            method, operators=operators, params=variant | study.params.get(name, {}) | swept
        )
        chosen.check(kind, has_truth=True)
        if study.tuning is not None:
            _check_tuning(study.tuning, chosen, kind)
        marks = [operators] * (len(sets) > 1 and kind != "kmeans") + [
            f"{k}={v}" for k, v in swept.items()
        ]
        declaration, scorer = chosen.declaration(kind), chosen.objective
        label = f"{name} ({', '.join(marks)})" if marks else name
        yield Entrant(
            label,
            getattr(scorer, "name", ""),
            chosen,
            declaration,
            _code(plugins, chosen, kind),
        )


def _check_tuning(tuning: dict[str, Any], method: Method, kind: str) -> None:
    for name in tuning:
        choose("key under [tuning]", name, _TUNING_KEYS)
    if method.stop:
        raise InputError("[tuning] chooses the budget, so it cannot go with [stop]")
    whole_number("tuning.trials", tuning.get("trials", 1), 1)
    whole_number("tuning.seeds", tuning.get("seeds", 2), 2)
    Goal(tuning.get("tolerance", 0), tuning.get("budget"))
    if len(Space(tuning.get("space", "paper"), method, kind).algorithms) > 1:
        raise InputError(
            "a study tunes each algorithm by itself; take `algorithm` out of the space"
        )


def _code(plugins: str, method: Method, kind: str) -> str:
    """A hash of a user's own code, so that its results are not kept once it changes."""
    is_baseline = method.algorithm not in TASKS[kind]
    if not (replace(method, algorithm="ga") if is_baseline else method).runs_users_code(kind):
        return ""
    function = None if is_baseline else method.declaration(kind).function
    sources = [plugins, repr(getattr(function, "keywords", None))]
    parts: list[Any] = [getattr(function, "func", function), method.objective]
    for part in filter(None, parts):
        if not part.__module__.startswith("deapclust"):  # neither ours nor a plugin's
            with suppress(OSError, TypeError):  # typed at a prompt
                sources.append(inspect.getsource(part))
    return digest(sources)


def plan_datasets(
    study: Description, folder: Path, data: Path | None, needs_truth: bool
) -> list[Dataset]:
    datasets: list[Dataset] = []
    for entry in study.datasets:
        source: Source = build(Source, entry if isinstance(entry, dict) else {"source": entry})
        named = is_named_dataset(source.source)
        name = source.name or (
            source.source.partition(":")[2] if named else Path(source.source).stem
        )
        if any(dataset.name == name for dataset in datasets):
            raise InputError(f"two datasets are called {name}; give one a `name`")
        path = None if named else folder / source.source
        if data and source.source.startswith("openml:"):
            path, source = data / f"{name}.csv", Source(source=name, truth=source.truth)
        roles = Roles(
            source.truth or (study.truth if path else None),
            source.id,
            source.columns,
            source.drop,
            source.categorical,
        )
        samples = load_samples(str(path or source.source), study.task == "combine", source, roles)
        with naming(path or source.source):
            datasets += _prepare(study, samples, name, path, needs_truth)
    return datasets


def _prepare(
    study: Description, samples: Samples, name: str, path: Path | None, needs_truth: bool
) -> Iterator[Dataset]:
    kind = kind_of(study)
    if samples.truth is None and (needs_truth or study.k == "true" or study.stability):
        raise InputError("this study needs the true classes; name their column with `truth`")
    if study.stability and kind == "combine":
        raise InputError("stability resamples features, and this task has labels")
    base = study.base or ("published" if study.operators == ["published"] else "default")
    if isinstance(base, dict):
        for key in base:
            choose("key under [base]", key, dict.fromkeys(each.name for each in fields(Recipe)))
    recipe = Recipe(**base) if isinstance(base, dict) else as_recipe(base)
    for scale in ["none"] if kind == "combine" else study.scale:
        task = Task.prepare(kind, samples.data, samples.truth, scale, recipe)
        dataset = Dataset(name, scale, task, [], task.digest(True), task.digest(False), path)
        wanted = [dataset.true_k] if study.k == "true" else study.k
        ks = sorted(
            {
                whole_number('k, unless it is "true",', k, 1)
                for k in (wanted if isinstance(wanted, list) and wanted else [wanted])
            }
        )
        distinct = len(task.given) if task.given else count_distinct_rows(task.features, ks[-1])
        if ks[-1] > distinct:
            raise InputError(f"k = {ks[-1]} is more than its {distinct} distinct rows")
        yield replace(dataset, ks=ks)
