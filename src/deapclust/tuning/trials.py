"""One trial: propose a setting, race it, and store what it gave."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from numbers import Integral, Real
from typing import Any

import numpy as np
import optuna
from optuna.exceptions import UpdateFinishedTrialError
from optuna.pruners import BasePruner, HyperbandPruner, SuccessiveHalvingPruner, WilcoxonPruner
from optuna.samplers import BaseSampler, RandomSampler
from optuna.trial import TrialState

from deapclust._base.arrays import Floats
from deapclust._base.errors import InputError, whole_number
from deapclust.tuning import store as stores
from deapclust.tuning.goal import Goal, Record
from deapclust.tuning.proposals import sampled, shortened
from deapclust.tuning.race import Race
from deapclust.tuning.space import Space, holds


@dataclass(frozen=True)
class Plan:
    """What to vary, what to seek, and how hard to try."""

    space: Space
    goal: Goal
    trials: int = 40
    seeds: int = 6
    racing: bool = True
    sampler: BaseSampler | None = None
    pruner: BasePruner | None = None
    n_jobs: int = 1
    timeout: float | None = None

    def __post_init__(self) -> None:
        whole_number("trials", self.trials, 1)
        whole_number("seeds", self.seeds, 2)
        for name, kind in (("sampler", BaseSampler), ("pruner", BasePruner)):
            if not isinstance(given := getattr(self, name), kind | None):
                raise InputError(f"{name} must be an object from optuna.{name}s, not {given!r}")
        if self.pruner and not self.racing:
            raise InputError("racing=False finishes every trial, so it cannot go with a pruner")
        n_jobs: object = self.n_jobs
        if not isinstance(n_jobs, Integral) or not n_jobs:
            raise InputError(f"n_jobs must be a number of workers, or -1 for all, not {n_jobs!r}")
        timeout: object = self.timeout
        if timeout is not None and not (isinstance(timeout, Real) and float(timeout) > 0):
            raise InputError(f"timeout must be a number of seconds above 0, not {timeout!r}")


def check_code_is_unchanged(study: optuna.Study, race: Race) -> None:
    """A user's function may have been edited under the same name. Its results would show it."""
    first_trials = {}
    for trial in reversed(stores.finished_trials(study)):
        if (stored := trial.user_attrs["result"])["scores"]:
            method = race.space.method(stored["point"])
            first_trials[method.name, *map(id, method.users_code)] = stored
    for stored in first_trials.values():
        again = race.run(stored["point"], lambda _: True)
        if again["costs"] != stored["costs"][:1] or not np.isclose(
            again["scores"][0], stored["scores"][0], 1e-9
        ):
            raise InputError(
                "the store was made with another version of your objective, algorithm or operator"
            )


def run_trial(study: optuna.Study, race: Race, plan: Plan) -> None:
    # After a long silence, as in a laptop's sleep, another worker has taken the slot over.
    with suppress(UpdateFinishedTrialError):
        with stores.writing():
            trial, slot = stores.claim(study)
        try:
            with stores.showing_life(trial):
                result = _race_slot(trial, slot, race, plan)
            with stores.writing():
                _finish(trial, result, race)
        except BaseException:
            with suppress(Exception):  # the store itself may be what failed
                study.tell(trial, state=TrialState.FAIL)
            raise


def _race_slot(trial: optuna.Trial, slot: int, race: Race, plan: Plan) -> dict[str, Any]:
    trials, landmarks = stores.finished_trials(trial.study), race.space.landmarks()
    records = [race.record(**each.user_attrs["result"]) for each in trials]
    notes: dict[str, Any] = {}
    point = (
        landmarks[slot] if slot < len(landmarks) else shortened(trials, records, race, plan.goal)
    )
    if point is None:
        point, notes = sampled(trials, records, race, plan.goal, slot, plan.sampler)
    with stores.writing():
        _show_point(trial, race.space, point)
        if notes:
            trial.set_user_attr("sampler", notes)
    return race.run(point, _judge(records, race, plan) if plan.racing and slot else None)


def _judge(records: list[Record], race: Race, plan: Plan) -> Callable[[Record], bool]:
    """What says, after each run, whether the setting has lost."""
    has_lost: Callable[[Record], bool] = partial(plan.goal.has_lost, records=records)
    if plan.pruner:
        has_lost = _by_pruner(plan.pruner, records, plan.goal)
    largest = None if plan.pruner else race.space.largest

    def judge(runner: Record) -> bool:
        # The largest budget is there to show what quality can be had, whatever it costs.
        is_needed = runner.point == largest and plan.goal.may_raise_standard(runner, records)
        return has_lost(runner) and len(runner.cost) >= race.first_test and not is_needed

    return judge


def _by_pruner(pruner: BasePruner, records: list[Record], goal: Goal) -> Callable[[Record], bool]:
    """A test to call after each run of one setting, in a study made afresh from the `records`."""
    best = goal.best(records)

    def values(record: Record) -> Floats:
        quality = record.quality
        if best is not None and goal.seeks_cheapest:  # or it would drop what is good enough
            standard = best.quality[: len(quality)]
            is_near = quality >= standard - goal.tolerance
            quality = np.where(is_near, np.maximum(quality, standard), quality)
        if isinstance(pruner, WilcoxonPruner):
            return quality
        means: Floats = quality.cumsum() / np.arange(1, len(quality) + 1)
        return means

    # Hyperband's brackets depend on the study's name.
    study = optuna.create_study(
        study_name="race", direction="maximize", sampler=RandomSampler(0), pruner=pruner
    )
    for record in filter(lambda record: len(record.quality), records):
        earlier = study.ask()
        for step, value in enumerate(reported := values(record)):
            earlier.report(value, step)
            if isinstance(pruner, SuccessiveHalvingPruner | HyperbandPruner):
                earlier.should_prune()  # these note their rungs only when asked
        if record.complete:
            study.tell(earlier, reported.mean() if isinstance(pruner, WilcoxonPruner) else value)
        else:
            study.tell(earlier, state=TrialState.PRUNED)
    trial = study.ask()

    def has_lost(runner: Record) -> bool:
        trial.report(values(runner)[-1], len(runner.quality) - 1)
        return trial.should_prune()

    return has_lost


def _finish(trial: optuna.Trial, result: dict[str, Any], race: Race) -> None:
    record = race.record(**result)
    if shorter := race.shorter_runs(record.point, len(record.cost)):
        trial.set_user_attr("shorter", shorter)
    trial.set_user_attr("result", result)
    if record.complete:
        values = [record.quality.mean(), record.cost.mean()]
        trial.study.tell(trial, values, skip_if_finished=True)
    else:
        trial.study.tell(trial, state=TrialState.PRUNED, skip_if_finished=True)


def _show_point(trial: optuna.Trial, space: Space, point: dict[str, Any]) -> None:
    """Store the point as the trial's parameters, for Optuna's own tools."""
    storage = trial.storage
    study_id = storage.get_study_id_from_name(trial.study.study_name)
    trial_id = storage.get_trial_id_from_study_id_trial_number(study_id, trial.number)
    for name, values in space.distributions(point).items():
        if holds(values, point[name]):
            storage.set_trial_param(trial_id, name, values.to_internal_repr(point[name]), values)
