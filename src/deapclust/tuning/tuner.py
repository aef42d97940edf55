"""The tuner: propose a setting, race it, and check the winner on fresh seeds."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import optuna
import pandas as pd
from optuna.distributions import CategoricalDistribution, IntDistribution
from optuna.trial import TrialState

from deapclust._base.errors import InputError, choose, naming, whole_number
from deapclust.objectives import ObjectiveChoice
from deapclust.search.tasks import DEFAULT_ALGORITHMS, METHOD_VERSIONS, Method, Task
from deapclust.tuning import store as stores
from deapclust.tuning.goal import Goal, Record, cost_front
from deapclust.tuning.race import Race
from deapclust.tuning.result import TuningResult
from deapclust.tuning.space import Space, holds

RANDOM_TRIALS = 8


def tune(
    data: Any,
    n_clusters: int | Iterable[int],
    algorithm: str | None = None,
    *,
    task: str = "cluster",
    objective: ObjectiveChoice | None = None,
    operators: str = "memetic",
    space: Any = "paper",
    params: Mapping[str, Any] | None = None,
    trials: int = 40,
    seeds: int = 6,
    tolerance: float = 0.005,
    budget: float | None = None,
    racing: bool = True,
    store: str | Path | None = None,
    truth: Any = None,
    scale: str = "none",
    base: Any = "default",
    random_state: int = 0,
    on_progress: Callable[[int, int], None] | None = None,
) -> TuningResult:
    """Find the cheapest setting within `tolerance` of the best, or the best within `budget`.

    Args:
        data: features; or, for the task "combine", a label table or an Ensemble.
        n_clusters: one k, or several that the setting must serve.
        task: "cluster", "combine" or "kmeans".
        space: "paper" (population and iterations), "all", a list of names, or a dict from names
            to (low, high) tuples or lists of values. Its key "algorithm" lists further algorithms.
        params: parameters to hold fixed.
        trials: the total wanted, counting those already in `store`.
        seeds: runs of a setting for each k.
        tolerance: a share of the score.
        budget: the most work that a run may take on average; see `ConsensusResult.work`.
        racing: drop a setting as soon as it has lost.
        store: a folder for a journal file, or an Optuna storage URL. By default, memory.
        truth: the true classes. Only the objective "ari_to_truth" reads them.
        on_progress: called with the trials done and wanted.
    """
    if algorithm is None and isinstance(space, Mapping) and space.get("algorithm"):
        algorithm = space["algorithm"][0]
    start = Method(
        algorithm or choose("task", task, DEFAULT_ALGORITHMS), params or {}, objective, operators
    )
    start.check(task, truth is not None)
    declared = start.declaration(task).parameters
    start = replace(
        start, params={name: declared[name].checked(name, v) for name, v in start.params.items()}
    )
    space, goal = Space(space, start, task), Goal(tolerance, budget)
    methods = [replace(start, algorithm=name) for name in space.algorithms]
    for method in methods[1:]:
        with naming(method.algorithm):
            method.check(task, truth is not None)
    if len(methods) > 1 and "nsga2" in space.algorithms and objective is None:
        raise InputError("nsga2 has another default objective; name one that all are to share")
    trials, seed = whole_number("trials", trials, 1), whole_number("the seed", random_state, 0)
    wanted = n_clusters if isinstance(n_clusters, Iterable) else [n_clusters]
    ks = sorted({whole_number("n_clusters", k, 1) for k in wanted})
    if not isinstance(data, Task):
        data = Task.prepare(task, data, truth if start.supervised else None, scale, base, seed)
    race = Race(data, space, ks, whole_number("seeds", seeds, 2), seed, "race")
    # The hash covers shared names, so it cannot be compared with that of a version without them.
    has_names = data.given is not None and data.given.shared_names is not None

    with stores.quiet_optuna():
        study, n_outdated = stores.open_study(
            store,
            {
                "named data" if has_names else "data": data.digest(start.supervised),
                "task": task,
                "k": ks,
                "algorithms": space.algorithms,
                "objective": objective,
                "operators": start.operators_for(task),
                "base": repr(data.base) if task == "cluster" else None,
                "fixed": dict(start.params),
                "space": space.describe(),
                "seeds": seeds,
                "seed": seed,
                "tolerance": tolerance,
                "budget": budget,
                "racing": racing,
            },
            METHOD_VERSIONS[task],
        )
        if any(method.runs_users_code(task) for method in methods):
            _check_code_is_unchanged(study, race)
        while (done := stores.count_claimed(study)) < trials:
            if on_progress:
                on_progress(done, trials)
            _run_trial(study, race, goal, racing)
    return _conclude(study, race, goal, trials, n_outdated)


def _check_code_is_unchanged(study: optuna.Study, race: Race) -> None:
    """A user's function may have been edited under the same name. Its results would show it."""
    first_trials = {}
    for trial in reversed(stores.finished_trials(study)):
        if (stored := trial.user_attrs["result"])["scores"]:
            first_trials[race.space.method(stored["point"]).algorithm] = stored
    for stored in first_trials.values():
        again = race.run(stored["point"], lambda _: True)
        if again["costs"] != stored["costs"][:1] or not np.isclose(
            again["scores"][0], stored["scores"][0], 1e-9
        ):
            raise InputError(
                "the store was made with another version of your objective or algorithm"
            )


def _records(study: optuna.Study, race: Race) -> list[Record]:
    return [race.record(**trial.user_attrs["result"]) for trial in stores.finished_trials(study)]


def _run_trial(study: optuna.Study, race: Race, goal: Goal, racing: bool) -> None:
    trial, slot = stores.claim(study)
    try:
        records, landmarks = _records(study, race), race.space.landmarks()
        point = landmarks[slot] if slot < len(landmarks) else _propose(race, goal, records, slot)
        _show_point(trial, race.space, point)
        result = race.run(
            point, lambda runner: racing and slot > 0 and goal.has_lost(runner, records)
        )
        trial.set_user_attr("result", result)
    except BaseException:
        study.tell(trial, state=TrialState.FAIL)
        raise
    record = race.record(**result)
    if record.complete:
        study.tell(trial, [record.quality.mean(), record.cost.mean()])
    else:
        study.tell(trial, state=TrialState.PRUNED)


def _propose(race: Race, goal: Goal, records: list[Record], slot: int) -> dict[str, Any]:
    """Ask TPE, in a study made afresh.

    Every loss is relative to the best quality so far, so stored ones would go stale. And a
    sampler seeded by the slot makes a resumed run equal an unbroken one.
    """
    space, seed = race.space, int(np.random.default_rng([race.seed, slot]).integers(2**31))
    scratch = optuna.create_study(
        sampler=optuna.samplers.TPESampler(n_startup_trials=RANDOM_TRIALS, seed=seed)
    )
    for record, loss in zip(records, goal.losses(records), strict=True):
        ranges = space.distributions(space.method(record.point).algorithm)
        if all(holds(values, record.point[name]) for name, values in ranges.items()):
            scratch.add_trial(
                optuna.create_trial(params=record.point, distributions=ranges, value=loss)
            )
    trial = scratch.ask()
    algorithm = space.algorithms[0]
    if len(space.algorithms) > 1:
        algorithm = trial.suggest_categorical("algorithm", space.algorithms)
    return {
        name: _suggest(trial, name, values)
        for name, values in space.distributions(algorithm).items()
    }


def _suggest(trial: optuna.Trial, name: str, values: Any) -> Any:
    if isinstance(values, CategoricalDistribution):
        return trial.suggest_categorical(name, values.choices)
    suggest = trial.suggest_int if isinstance(values, IntDistribution) else trial.suggest_float
    return suggest(name, values.low, values.high, log=values.log)


def _show_point(trial: optuna.Trial, space: Space, point: dict[str, Any]) -> None:
    """Store the point as the trial's parameters, for Optuna's own tools."""
    ranges = space.distributions(space.method(point).algorithm)
    inside = {name: values for name, values in ranges.items() if holds(values, point[name])}
    storage, trial_id = trial.storage, trial._trial_id
    for name, values in inside.items():
        storage.set_trial_param(trial_id, name, values.to_internal_repr(point[name]), values)


def _conclude(
    study: optuna.Study, race: Race, goal: Goal, n_trials: int, n_outdated: int
) -> TuningResult:
    space, records = race.space, _records(study, race)[:n_trials]
    defaults, *others = space.landmarks()
    if not records or records[0].point != defaults:  # another worker is still running them
        records.insert(0, race.record(**race.run(defaults)))
    winner = goal.winner(records)
    if winner is None:
        least = min(record.cost.mean() for record in records if record.complete)
        raise InputError(
            f"no setting fits the budget of {goal.budget:g}; the cheapest took {least:,.0f}"
        )

    improved, gain, cost_ratio = False, 0.0, 1.0
    if winner.point != defaults:
        fresh = race.on_fresh_seeds()
        usual, tuned = (fresh.record(**fresh.run(point)) for point in (defaults, winner.point))
        improved = goal.is_gain(tuned, usual)
        gain, _, cost_ratio = tuned.against(usual)
    chosen = winner if improved else records[0]
    method, front = space.method(chosen.point), cost_front(records)
    rows = [
        {
            **record.point,
            "runs": len(record.cost),
            "quality": record.quality.mean() if len(record.cost) else np.nan,
            "cost": record.cost.mean() if len(record.cost) else np.nan,
            "finished": record.complete,
            "on_front": record in front,
            "chosen": record is chosen,
        }
        for record in records
    ]
    largest = [r for r in records if others and r.point == others[0] and r.complete]
    return TuningResult(
        task=race.task.kind,
        algorithm=method.algorithm,
        params=dict(method.params),
        objective=method.objective,
        operators=method.operators,
        supervised=method.supervised,
        improved=improved,
        quality_gain=gain,
        cost_ratio=cost_ratio,
        still_improving=any(
            winner.cost.mean() > 0.8 * r.cost.mean() > records[0].cost.mean() for r in largest
        ),
        n_runs=sum(len(record.cost) for record in records),
        n_outdated=n_outdated,
        trials=pd.DataFrame(rows).rename_axis("trial"),
        study=study,
    )
