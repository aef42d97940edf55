"""One trial: propose a setting, race it, and store what it gave."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import optuna
from optuna.exceptions import UpdateFinishedTrialError
from optuna.trial import TrialState

from deapclust._base.errors import InputError
from deapclust.tuning import store as stores
from deapclust.tuning.goal import Record
from deapclust.tuning.plan import Plan
from deapclust.tuning.proposals import sampled, shortened
from deapclust.tuning.pruning import by_pruner
from deapclust.tuning.race import Race
from deapclust.tuning.space import Space, holds


def check_code_is_unchanged(study: optuna.Study, race: Race) -> None:
    """A user's function may have been edited under the same name. Its results would show it."""
    first_trials = {}
    for trial in reversed(stores.finished_trials(study)):
        if (stored := trial.user_attrs["result"])["scores"]:
            first_trials[race.space.algorithm(stored["point"])] = stored
    for stored in first_trials.values():
        again = race.run(stored["point"], lambda _: True)
        if again["costs"] != stored["costs"][:1] or not np.isclose(
            again["scores"][0], stored["scores"][0], 1e-9
        ):
            raise InputError(
                "the store was made with another version of your objective or algorithm"
            )


def stored_records(study: optuna.Study, race: Race) -> list[Record]:
    return [race.record(**trial.user_attrs["result"]) for trial in stores.finished_trials(study)]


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
        has_lost = by_pruner(plan.pruner, records, plan.goal)
    largest = [] if plan.pruner else race.space.landmarks()[1:2]

    def judge(runner: Record) -> bool:
        # The largest budget is there to show what quality can be had, whatever it costs.
        is_needed = runner.point in largest and plan.goal.may_raise_standard(runner, records)
        return has_lost(runner) and len(runner.cost) >= race.first_test and not is_needed

    return judge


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
    for name, values in space.distributions(space.algorithm(point)).items():
        if holds(values, point[name]):
            storage.set_trial_param(trial_id, name, values.to_internal_repr(point[name]), values)
