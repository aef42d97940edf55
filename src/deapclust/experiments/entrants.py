"""The methods that a study compares: one for each algorithm, variant and objective."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, fields, replace
from itertools import product
from typing import Any

from deapclust._base.errors import InputError, choose, naming, whole_number
from deapclust.adapters.toolbox import OPERATOR_SETS
from deapclust.algorithms import Algorithm, Stop
from deapclust.experiments.description import Description
from deapclust.experiments.plugins import code_digest
from deapclust.experiments.store import digest
from deapclust.objectives import OBJECTIVES
from deapclust.objectives.geometry import FeatureObjective
from deapclust.search.baselines import BASELINES
from deapclust.search.tasks import TASKS, Method
from deapclust.tuning.goal import Goal
from deapclust.tuning.space import Space

_TUNING_KEYS = dict.fromkeys(["trials", "seeds", "tolerance", "budget", "space"])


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


def plan_entrants(study: Description, plugins: str) -> list[Entrant]:
    kind = study.task
    for operators in study.operators:
        choose("operator set", operators, OPERATOR_SETS)
    for section in ("params", "sweep", "variants"):
        for name in getattr(study, section):
            if name not in study.algorithms:
                raise InputError(f"[{section}.{name}] is unused; add {name!r} to `algorithms`")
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
            method = Method(name, {}, scorer)
            entrants.append(
                Entrant(name, objective, method, None, code_digest(plugins, method, kind))
            )
            continue
        with naming(name):
            entrants += _variants(study, name, Method(name, {}, scorer, stop=stop), plugins)
    labels = [(entrant.objective, entrant.label) for entrant in entrants]
    if len(set(labels)) < len(labels):
        raise InputError("two algorithms come out with the same name; look for a repeated value")
    return entrants


def _variants(study: Description, name: str, method: Method, plugins: str) -> Iterator[Entrant]:
    kind, variant = study.task, dict(study.variants.get(name, {}))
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
            code_digest(plugins, chosen, kind),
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
