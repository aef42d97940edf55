"""Which setting to try next."""

from typing import Any

import numpy as np
import optuna
from optuna.distributions import CategoricalDistribution, IntDistribution
from optuna.samplers import BaseSampler, TPESampler
from optuna.trial import FrozenTrial

from deapclust._base.errors import InputError
from deapclust.tuning.goal import Goal, Record
from deapclust.tuning.race import Race
from deapclust.tuning.space import Space, holds

RANDOM_TRIALS = 8
# A user's sampler is asked at most this many times more than there are trials, for a new setting.
MORE_ASKS = 5


def shortened(
    trials: list[FrozenTrial], records: list[Record], race: Race, goal: Goal
) -> dict[str, Any] | None:
    """An earlier setting with fewer iterations, if its curves say that it would win."""
    tried = [record.point for record in records]
    forecasts = (
        goal.challenger([race.record(**each) for each in shorter], records)
        for trial in trials
        if (shorter := trial.user_attrs.get("shorter"))
    )
    untried = [each for each in forecasts if each and each.point not in tried]
    challenger = goal.challenger(untried, records)
    return challenger.point if challenger else None


def sampled(
    trials: list[FrozenTrial],
    records: list[Record],
    race: Race,
    goal: Goal,
    slot: int,
    sampler: BaseSampler | None,
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Ask the sampler, in a study made afresh. Also returns what it noted on its trial.

    Every loss is relative to the best quality so far, so stored ones would go stale. The default
    sampler is seeded by the slot, which makes a resumed run equal an unbroken one.
    """
    space, seed = race.space, int(np.random.default_rng([race.seed, slot]).integers(2**31))
    scratch = optuna.create_study(
        sampler=sampler or TPESampler(n_startup_trials=RANDOM_TRIALS, seed=seed)
    )
    for trial, record, loss in zip(trials, records, goal.losses(records), strict=True):
        ranges = space.distributions(record.point)
        if all(holds(values, record.point[name]) for name, values in ranges.items()):
            notes = trial.user_attrs.get("sampler", {})
            scratch.add_trial(
                optuna.create_trial(
                    params=record.point, distributions=ranges, value=loss, system_attrs=notes
                )
            )
    # A sampler with a seed of its own starts again with the same settings in a resumed run.
    tried = [record.point for record in records]
    for _ in range(len(tried) + MORE_ASKS if sampler else 1):
        try:
            point = _ask(scratch, space)
        except ValueError as error:  # such as a grid that lacks a parameter
            raise InputError(f"the sampler failed: {error}") from error
        if point not in tried:
            break
    return point, scratch.trials[-1].system_attrs if sampler else {}


def _ask(study: optuna.Study, space: Space) -> dict[str, Any]:
    trial, algorithm = study.ask(), space.algorithms[0]
    if len(space.algorithms) > 1:
        algorithm = trial.suggest_categorical("algorithm", space.algorithms)
    return space.point(algorithm, lambda name, values, _: _suggest(trial, name, values))


def _suggest(trial: optuna.Trial, name: str, values: Any) -> Any:
    if isinstance(values, CategoricalDistribution):
        return trial.suggest_categorical(name, values.choices)
    suggest = trial.suggest_int if isinstance(values, IntDistribution) else trial.suggest_float
    return suggest(name, values.low, values.high, log=values.log)
