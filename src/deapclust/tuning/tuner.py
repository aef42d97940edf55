"""The tuner: run the trials, and check the winner on fresh seeds."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from optuna.pruners import BasePruner
from optuna.samplers import BaseSampler

from deapclust._base.arrays import Data
from deapclust._base.errors import InputError, choose, listing, naming, whole_number
from deapclust._base.randomness import Seed, as_number
from deapclust.algorithms import Stop
from deapclust.ensembles.ensemble import Ensemble
from deapclust.objectives import ObjectiveChoice
from deapclust.search.tasks import TASKS, Task
from deapclust.tables.table import Table
from deapclust.tuning import store as stores
from deapclust.tuning.goal import Goal, Record, cost_front
from deapclust.tuning.race import Problems, Race, end_waiting_workers
from deapclust.tuning.result import Gain, TuningResult
from deapclust.tuning.space import (
    Space,
    as_table,
    check_all_are_reached,
    check_names,
    listed_algorithms,
)
from deapclust.tuning.trials import Plan, check_code_is_unchanged, run_trial


@dataclass(frozen=True, eq=False)
class Dataset:
    """One of the datasets that a setting must serve."""

    name: str
    task: Task
    ks: list[int]


def tune(
    data: Data,
    n_clusters: int | Iterable[int] | Mapping[Any, int | Iterable[int]],
    algorithm: str | None = None,
    *,
    task: str = "cluster",
    objective: ObjectiveChoice | None = None,
    operators: str = "memetic",
    space: Any = "paper",
    params: Mapping[str, Any] | None = None,
    held_out: Iterable[Any] = (),
    trials: int = Plan.trials,
    seeds: int = Plan.seeds,
    tolerance: float = Goal.tolerance,
    budget: float | None = None,
    racing: bool = True,
    stop: Stop | None = None,
    sampler: BaseSampler | None = None,
    pruner: BasePruner | None = None,
    n_jobs: int = 1,
    timeout: float | None = None,
    store: stores.Store = None,
    truth: Data = None,
    scale: str | None = None,
    base: Any = "default",
    random_state: Seed = 0,
    on_progress: Callable[[int, int], None] | None = None,
) -> TuningResult:
    """Find the cheapest setting within `tolerance` of the best, or the best within `budget`.

    Parameters
    ----------
    data : array-like, sparse matrix, DataFrame or Ensemble; or a list or dict of them
        Features; or, for the task "combine", labels. One setting is raced over all datasets.
    n_clusters : int, iterable of int or dict
        One k, or several that the setting must serve. A dict gives each dataset its own, by its
        name or its place in the list.
    algorithm : str, optional
        By default, the task's own.
    task : {"cluster", "combine", "kmeans"}
    objective, operators
        As in `deapclust.consensus`.
    space : str, list or dict
        "paper" (population and iterations), "all", a list of names, or a dict from names to
        ranges or choices. A range is a (low, high) tuple or a dict with `low`, `high` and perhaps
        `log`. Choices are a list, or a dict with `choices`. Either dict may hold a condition,
        `when`. A slot such as "mate" takes a list of operators, and "mate.indpb" is an argument
        of those that have it. The key "algorithm" lists further algorithms.
    params : dict, optional
        Parameters to hold fixed.
    held_out : list, optional
        The names or places of datasets that steer nothing. The winner is only measured on them.
    trials : int
        The total wanted, counting those already in `store`.
    seeds : int
        Runs of a setting for each dataset and k.
    tolerance : float
        A share of the score.
    budget : float, optional
        The most work that a run may take on average; see `ConsensusResult.work`.
    racing : bool
        Drop a setting as soon as it has lost.
    stop : Stop, optional
        The limits of every run; "paper" and "all" then leave the iterations alone. Under a limit
        on work, evaluations or seconds, the best setting wins.
    sampler : optuna.samplers.BaseSampler, optional
        Proposes the settings, in place of a TPE that `random_state` seeds. It minimises one loss.
    pruner : optuna.pruners.BasePruner, optional
        Drops settings, in place of the race's own rule. A step is one run, and its value is the
        mean quality so far; for `WilcoxonPruner`, that run's own.
    n_jobs : int
        Processes that share a setting's runs; -1 for all cores. The result does not depend on it.
    timeout : float, optional
        Seconds after which no further trial starts. The winner is still checked on fresh seeds.
    store : path, str or optuna.storages.BaseStorage, optional
        A folder for a journal file, or an Optuna storage or its URL. By default, memory.
    truth : array-like, or a list or dict of them, optional
        The true classes of each dataset. Only "ari_to_truth" reads them.
    scale, base
        As in `deapclust.EnsembleClustering`. The task "kmeans" is unscaled by default.
    random_state : int, Generator, RandomState or None
    on_progress : callable, optional
        Called with the trials done and wanted.

    Returns
    -------
    TuningResult

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from deapclust.tuning import tune
    >>> sorted(tune(load_iris().data, 3, task="kmeans", trials=3, seeds=2).params)
    ['iterations', 'population']
    """
    task_type = choose("task", task, TASKS)
    make_method = task_type.kind.method
    others = listed_algorithms(space)
    first = make_method(algorithm or next(iter(others), None), objective, operators, params, stop)
    first.check_truth(truth)
    methods = {first.name: first}
    for name in others:
        with naming(name):
            methods.setdefault(name, make_method(name, objective, operators, params, stop))
        if objective is None and methods[name].objective != first.objective:
            raise InputError(
                f"{name} has another default objective; name one that all are to share"
            )
    check_names(as_table(space), list(methods.values()))
    goal = Goal.under(stop, tolerance, budget)
    effort = trials, seeds, racing, sampler, pruner, n_jobs, timeout
    plan = Plan(Space(space, list(methods.values())), goal, *effort)
    check_all_are_reached([plan.space])
    scale, truth = scale or task_type.python_scale, truth if first.supervised else None
    datasets = _prepare_datasets(task_type, data, n_clusters, truth, scale, base)
    for dataset in datasets:
        first.check_truth(dataset.task.truth)
    names = [held_out] if isinstance(held_out, str | int) else held_out
    by_name = {dataset.name: dataset for dataset in datasets}
    spare = [choose("held-out dataset", str(name), by_name) for name in names]
    if not (raced := [dataset for dataset in datasets if dataset not in spare]):
        raise InputError("every dataset is held out; leave one to tune on")
    seed = as_number(random_state)
    return tune_datasets(raced, plan, seed, objective, store, on_progress, spare)


def tune_datasets(
    datasets: Sequence[Dataset],
    plan: Plan,
    seed: int,
    objective: ObjectiveChoice | None = None,
    store: stores.Store = None,
    on_progress: Callable[[int, int], None] | None = None,
    held_out: Sequence[Dataset] = (),
) -> TuningResult:
    """`tune`, once its arguments are checked. `objective` is the user's choice, for the record."""
    deadline = time.monotonic() + (plan.timeout or np.inf)
    space, goal, first = plan.space, plan.goal, plan.space.first
    problems, spare = (_problems(each, space, seed) for each in (datasets, held_out))
    task, runs_users_code = datasets[0].task, bool(space.users_code)
    if runs_users_code:
        end_waiting_workers(plan.n_jobs)
    race = Race(problems, space, plan.seeds, seed, plan.n_jobs)
    settings = {
        "data": " ".join(each.task.digest(first.supervised) for each in datasets),
        "task": task.name,
        "k": [each.ks for each in datasets] if len(datasets) > 1 else datasets[0].ks,
        "algorithms": space.algorithms,
        "objective": objective,
        "operators": first.operators,
        "base": repr(task.recipe) if task.makes_base_partitions else None,
        "fixed": space.fixed,
        "space": space.describe(),
        "stop": first.stop and first.stop.limits,
        "seeds": plan.seeds,
        "seed": seed,
        "tolerance": goal.tolerance,
        "budget": goal.budget,
        "racing": plan.racing,
    }
    with stores.quiet_optuna():
        study, n_outdated = stores.open_study(store, settings, task.version)
        if runs_users_code:
            check_code_is_unchanged(study, race)
        while (done := len(stores.claimed_trials(study))) < plan.trials:
            if done and time.monotonic() > deadline:
                break
            if on_progress:
                on_progress(done, plan.trials)
            run_trial(study, race, plan)
    study.sampler, study.pruner = plan.sampler or study.sampler, plan.pruner or study.pruner
    finished = stores.finished_trials(study)[: plan.trials]
    records = [race.record(**trial.user_attrs["result"]) for trial in finished]
    about = {"task": task.name, "objective": objective, "n_outdated": n_outdated, "study": study}
    return _conclude(records, race, spare, goal, about)


def _problems(datasets: Sequence[Dataset], space: Space, seed: int) -> Problems:
    problems: Problems = {}
    for dataset in datasets:
        name, task, ks = dataset.name, dataset.task, dataset.ks
        with naming(f"dataset {name}") if len(datasets) > 1 else nullcontext():
            for method in space.methods.values():
                task.check_size(max(ks), method)
            problems |= {(name, k): task.problem(k, np.random.default_rng([seed, k])) for k in ks}
    return problems


def _gains(race: Race, tuned: Record, usual: Record) -> tuple[Gain, pd.DataFrame]:
    """Over all the race's datasets, and on each."""
    runs = np.array([tuned.leads(usual), tuned.cost, usual.cost])
    names = np.array([instance.dataset for instance in race.instances])
    each = [Gain.of(*runs[:, names == name]) for name in race.datasets]
    return Gain.of(*runs), pd.DataFrame(each, pd.Index(race.datasets, name="dataset"))


def _conclude(
    records: list[Record], race: Race, held_out: Problems, goal: Goal, about: dict[str, Any]
) -> TuningResult:
    """Check the winner on fresh seeds, and measure it on the held-out datasets."""
    space = race.space
    defaults = space.landmarks()[0]
    if not records or records[0].point != defaults:  # another worker is still running them
        records.insert(0, race.record(**race.run(defaults)))
    winner = goal.winner(records)
    if winner is None:
        least = min(record.cost.mean() for record in records if record.complete)
        raise InputError(
            f"no setting fits the budget of {goal.budget:g}; the cheapest took {least:,.0f}"
        )

    tuned = usual = records[0]
    if winner.point != defaults:
        race = race.on_fresh_seeds()
        tuned, usual = race.beside_defaults(winner.point)
    improved = tuned is not usual and goal.is_gain(tuned, usual)
    gain, datasets = _gains(race, tuned, usual)
    held_out_gain, datasets["held_out"] = None, False
    if held_out and improved:
        race = race.on_fresh_seeds(held_out)
        held_out_gain, others = _gains(race, *race.beside_defaults(winner.point))
        datasets = pd.concat([datasets, others.assign(held_out=True)])
    chosen = winner if improved else records[0]
    method, front = space.methods[space.algorithm(chosen.point)], cost_front(records)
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
    largest = [r for r in records if r.point == space.largest and r.complete]
    return TuningResult(
        **about,
        algorithm=method.name,
        params=space.fixed | space.params(chosen.point),
        stop=method.stop,
        operators=method.operators,
        supervised=method.supervised,
        improved=improved,
        gain=gain,
        held_out_gain=held_out_gain,
        defaults=dict(method.defaults),
        datasets=datasets,
        still_improving=not goal.equal_cost
        and any(winner.cost.mean() > 0.8 * r.cost.mean() > records[0].cost.mean() for r in largest),
        n_runs=sum(len(record.cost) for record in records),
        trials=pd.DataFrame(rows).rename_axis("trial"),
    )


def _prepare_datasets(
    kind: type[Task], data: Data, n_clusters: Any, truth: Data, scale: str, base: Any
) -> list[Dataset]:
    """From `tune`'s arguments. A list's datasets are named by their places."""
    several = _several(data)
    tables = several or {"data": data}
    ks = _each("n_clusters", n_clusters, tables) if isinstance(n_clusters, Mapping) else {}
    truths = {"data": truth} if not several or truth is None else _each("truth", truth, tables)
    datasets = []
    for name, table in tables.items():
        with naming(f"dataset {name}") if several else nullcontext():
            wanted = ks.get(name, n_clusters)
            is_list = isinstance(wanted, Iterable) and not isinstance(wanted, str)
            wanted = wanted if is_list else [wanted]
            if not (checked := sorted({whole_number("n_clusters", k, 1) for k in wanted})):
                raise InputError("n_clusters is empty")
            task = kind.prepare(table, truths.get(name), scale, base)
        datasets.append(Dataset(str(name), task, checked))
    return datasets


def _several(data: Data) -> dict[Any, Any]:
    """A list of rows, or a dict of columns, is one dataset: its items are not tables."""
    named = _by_name(data)
    is_table = (
        isinstance(each, Table | Ensemble) or len(getattr(each, "shape", ())) == 2
        for each in named.values()
    )
    return named if all(is_table) else {}


def _by_name(items: Any) -> dict[Any, Any]:
    if isinstance(items, list | tuple):
        return dict(enumerate(items))
    return dict(items) if isinstance(items, Mapping) else {}


def _each(what: str, given: Any, tables: dict[Any, Any]) -> dict[Any, Any]:
    if (named := _by_name(given)).keys() != tables.keys():
        raise InputError(f"{what} needs one entry for each dataset: {listing(tables)}")
    return named
