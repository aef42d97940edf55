"""The Optuna study that holds the trials, and that several workers may share."""

import json
import os
import re
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

import optuna
import psutil
from optuna.storages import InMemoryStorage, JournalStorage, RDBStorage
from optuna.storages.journal import JournalFileBackend, JournalFileOpenLock
from optuna.trial import FrozenTrial, TrialState

from deapclust._base.errors import InputError

# Format 1 is format 2 with one study and no attribute `version`, which is then 1.
FORMAT = 2
STUDY_NAME = "deapclust"
_STUDY_NAMES = re.compile(rf"{STUDY_NAME}(-v\d+)?")
JOURNAL = "journal.log"
FINISHED = (TrialState.COMPLETE, TrialState.PRUNED)


@contextmanager
def quiet_optuna() -> Iterator[None]:
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        yield
    finally:
        optuna.logging.set_verbosity(verbosity)


def open_study(
    store: str | Path | None, settings: dict[str, Any], version: int
) -> tuple[optuna.Study, int]:
    """Create or reopen the study of this method version, and refuse a store for anything else.

    A store's first study is STUDY_NAME. Each other version of the method gets one of its own,
    so that their trials never meet. Also returns how many finished trials those others hold.
    """
    settings = json.loads(json.dumps({"format": FORMAT, **settings}, default=_name))
    with _opening():
        storage = _storage(store)
    study, stored = _open(storage, STUDY_NAME, settings, version)
    if study.user_attrs.get("version", 1) != version:
        # Versions may record different things, so only what both record must agree.
        shared = stored.keys() & settings.keys()
        _check_settings(*({name: each[name] for name in shared} for each in (stored, settings)))
        study, stored = _open(storage, f"{STUDY_NAME}-v{version}", settings, version)
    _check_settings(stored, settings)
    for trial in study.get_trials(deepcopy=False, states=[TrialState.RUNNING]):
        if _is_abandoned(trial):
            study.tell(trial.number, state=TrialState.FAIL, skip_if_finished=True)
    others = (
        optuna.load_study(study_name=name, storage=storage)
        for name in optuna.get_all_study_names(storage)
        if _STUDY_NAMES.fullmatch(name) and name != study.study_name
    )
    return study, sum(len(finished_trials(other)) for other in others)


@contextmanager
def _opening() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # every database driver has errors of its own
        raise InputError(f"the store cannot be opened: {str(error).splitlines()[0]}") from error


def _open(
    storage: Any, name: str, settings: dict[str, Any], version: int
) -> tuple[optuna.Study, dict[str, Any]]:
    """The study of that name, made if need be, and the settings that it holds."""
    with _opening():
        study = optuna.create_study(
            storage=storage,
            study_name=name,
            directions=["maximize", "minimize"],
            load_if_exists=True,
        )
    if "settings" not in study.user_attrs and not study.get_trials(deepcopy=False):
        study.set_user_attr("version", version)  # first, so that no worker finds settings alone
        study.set_user_attr("settings", settings)
    stored = study.user_attrs.get("settings", {})  # another worker may have been quicker
    if stored.get("format") not in (1, FORMAT):
        raise InputError(
            "the store was made by another program or a newer deapclust; use a new one"
        )
    return study, stored


def _check_settings(stored: dict[str, Any], wanted: dict[str, Any]) -> None:
    if changes := dict.fromkeys(_differences(stored | {"format": FORMAT}, wanted)):
        raise InputError(
            f"the store was made with other settings: {'; '.join(changes)}. Use a new store"
        )


def count_claimed(study: optuna.Study) -> int:
    return len(study.get_trials(deepcopy=False, states=[*FINISHED, TrialState.RUNNING]))


def claim(study: optuna.Study) -> tuple[optuna.Trial, int]:
    """Start a trial in the first free slot. Slots, unlike trial numbers, skip killed trials."""
    trial = study.ask()
    trial.set_user_attr("worker", [socket.gethostname(), os.getpid()])
    others = study.get_trials(deepcopy=False, states=[*FINISHED, TrialState.RUNNING])
    taken = {other.user_attrs.get("slot") for other in others}
    undecided = sum(o.number < trial.number and "slot" not in o.user_attrs for o in others)
    free = (slot for slot in count() if slot not in taken)
    slot = [next(free) for _ in range(undecided + 1)][-1]
    trial.set_user_attr("slot", slot)
    return trial, slot


def finished_trials(study: optuna.Study) -> list[FrozenTrial]:
    return sorted(
        study.get_trials(deepcopy=False, states=FINISHED), key=lambda t: t.user_attrs["slot"]
    )


def _storage(store: str | Path | None) -> Any:
    if store is None:
        return InMemoryStorage()
    if "://" in str(store):
        return RDBStorage(str(store))
    Path(store).mkdir(parents=True, exist_ok=True)
    journal = str(Path(store) / JOURNAL)
    # A lock is held for milliseconds, so an older one was left by a killed worker.
    return JournalStorage(JournalFileBackend(journal, JournalFileOpenLock(journal, grace_period=3)))


def _name(value: Any) -> Any:
    return value.item() if hasattr(value, "item") else getattr(value, "__qualname__", "a function")


def _differences(stored: dict[str, Any], wanted: dict[str, Any]) -> Iterator[str]:
    for name in stored | wanted:
        old, new = stored.get(name), wanted.get(name)
        if isinstance(old, dict) and isinstance(new, dict):
            yield from _differences(old, new)
        elif old != new:
            is_data = name in ("data", "named data")
            yield "the data differ" if is_data else f"{name} was {old}, and is now {new}"


def _is_abandoned(trial: FrozenTrial) -> bool:
    """Whether its worker is known to be gone. One on another host gets the benefit of the doubt."""
    host, process = trial.user_attrs.get("worker", (socket.gethostname(), os.getpid()))
    return host == socket.gethostname() and (
        process == os.getpid() or not psutil.pid_exists(process)
    )
