"""The Optuna study that holds the trials, and that several workers may share."""

import json
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

import optuna
import psutil
from optuna.storages import JournalStorage, RDBStorage
from optuna.storages.journal import JournalFileBackend, JournalFileOpenLock
from optuna.trial import FrozenTrial, TrialState

from deapclust.errors import InputError

FORMAT = 1
STUDY_NAME = "deapclust"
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


def open_study(store: str | Path | None, settings: dict[str, Any]) -> optuna.Study:
    """Create or reopen the study, and refuse one that was made for anything else."""
    try:
        study = optuna.create_study(
            storage=_storage(store),
            study_name=STUDY_NAME,
            directions=["maximize", "minimize"],
            load_if_exists=True,
        )
    except Exception as error:  # every database driver has errors of its own
        raise InputError(f"the store cannot be opened: {str(error).splitlines()[0]}") from error
    settings = json.loads(json.dumps({"format": FORMAT, **settings}, default=_name))
    stored = study.user_attrs.get("settings")
    if stored is None and not study.get_trials(deepcopy=False):
        study.set_user_attr("settings", settings)
        stored = study.user_attrs["settings"]  # another worker may have been quicker
    if stored is None or stored.get("format") != FORMAT:
        raise InputError(
            "the store was made by another program or a newer deapclust; use a new one"
        )
    if changes := list(_differences(stored, settings)):
        raise InputError(
            f"the store was made with other settings: {'; '.join(changes)}. Use a new store"
        )
    for trial in study.get_trials(deepcopy=False, states=[TrialState.RUNNING]):
        if _is_abandoned(trial):
            study.tell(trial.number, state=TrialState.FAIL, skip_if_finished=True)
    return study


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
        return None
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
            yield "the data differ" if name == "data" else f"{name} was {old}, and is now {new}"


def _is_abandoned(trial: FrozenTrial) -> bool:
    """Whether its worker is known to be gone. One on another host gets the benefit of the doubt."""
    host, process = trial.user_attrs.get("worker", (socket.gethostname(), os.getpid()))
    return host == socket.gethostname() and (
        process == os.getpid() or not psutil.pid_exists(process)
    )
