"""One trial: propose a setting, race it, and store what it gave."""

from contextlib import suppress
from typing import Any

import numpy as np
import optuna
from optuna.distributions import CategoricalDistribution, IntDistribution
from optuna.exceptions import UpdateFinishedTrialError
from optuna.trial import TrialState

from deapclust._base.errors import InputError
from deapclust.tuning import store as stores
from deapclust.tuning.goal import Goal, Record
from deapclust.tuning.race import Race
from deapclust.tuning.space import Space, holds

RANDOM_TRIALS = 8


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


def run_trial(study: optuna.Study, race: Race, goal: Goal, racing: bool) -> None:
    # After a long silence, as in a laptop's sleep, another worker has taken the slot over.
    with suppress(UpdateFinishedTrialError):
        with stores.writing():
            trial, slot = stores.claim(study)
        try:
            with stores.showing_life(trial):
                result = _race_slot(trial, slot, race, goal, racing)
            with stores.writing():
                _finish(trial, result, race.record(**result))
        except BaseException:
            with suppress(Exception):  # the store itself may be what failed
                study.tell(trial, state=TrialState.FAIL)
            raise


def _race_slot(
    trial: optuna.Trial, slot: int, race: Race, goal: Goal, racing: bool
) -> dict[str, Any]:
    records, landmarks = stored_records(trial.study, race), race.space.landmarks()
    point = landmarks[slot] if slot < len(landmarks) else _propose(race, goal, records, slot)
    with stores.writing():
        _show_point(trial, race.space, point)
    return race.run(point, lambda runner: racing and slot > 0 and goal.has_lost(runner, records))


def _finish(trial: optuna.Trial, result: dict[str, Any], record: Record) -> None:
    trial.set_user_attr("result", result)
    if record.complete:
        values = [record.quality.mean(), record.cost.mean()]
        trial.study.tell(trial, values, skip_if_finished=True)
    else:
        trial.study.tell(trial, state=TrialState.PRUNED, skip_if_finished=True)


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
        ranges = space.distributions(space.algorithm(record.point))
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
    ranges = space.distributions(space.algorithm(point))
    inside = {name: values for name, values in ranges.items() if holds(values, point[name])}
    storage, trial_id = trial.storage, trial._trial_id
    for name, values in inside.items():
        storage.set_trial_param(trial_id, name, values.to_internal_repr(point[name]), values)
