"""The Optuna study that holds the trials, and that several workers may share."""

import json
import os
import re
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any, TypeAlias

import optuna
import psutil
from optuna.exceptions import UpdateFinishedTrialError
from optuna.storages import BaseStorage, InMemoryStorage, JournalStorage, RDBStorage
from optuna.trial import FrozenTrial, TrialState

from deapclust._base.errors import InputError
from deapclust.tuning.journal import open_journal

Store: TypeAlias = str | Path | BaseStorage | None

# Format 1 is format 2 with one study and no attribute `version`, which is then 1.
FORMAT = 2
STUDY_NAME = "deapclust"
_STUDY_NAMES = re.compile(rf"{STUDY_NAME}(-v\d+)?")
JOURNAL = "journal.log"
FINISHED = (TrialState.COMPLETE, TrialState.PRUNED)
# A running trial shows a sign of life this often, and counts as killed after this long without.
HEARTBEAT_SECONDS = 2.0
SILENCE_SECONDS = 10.0


@contextmanager
def quiet_optuna() -> Iterator[None]:
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        yield
    finally:
        optuna.logging.set_verbosity(verbosity)


def open_study(store: Store, settings: dict[str, Any], version: int) -> tuple[optuna.Study, int]:
    """Create or reopen the study of this method version, and refuse a store for anything else.

    A store's first study is STUDY_NAME. Each other version of the method gets one of its own,
    so that their trials never meet. Also returns how many finished trials those others hold.
    """
    settings = json.loads(json.dumps({"format": FORMAT, **settings}, default=_name))
    with _opening():
        storage = _storage(store)
    study, stored = _open(storage, STUDY_NAME, settings, version)
    # The hash of the data is one of how they were read, which a release may mend.
    is_reread = stored["format"] < FORMAT and stored["data"] != settings["data"]
    if is_reread or study.user_attrs.get("version", 1) != version:
        # The default recipe, too, belongs to the version.
        _check_settings(stored | {name: settings[name] for name in ("data", "base")}, settings)
        study, stored = _open(storage, f"{STUDY_NAME}-v{version}", settings, version)
    _check_settings(stored, settings)
    with writing():
        _fail_abandoned(study)
    others = (
        optuna.load_study(study_name=name, storage=storage)
        for name in optuna.get_all_study_names(storage)
        if _STUDY_NAMES.fullmatch(name) and name != study.study_name
    )
    return study, sum(len(finished_trials(other)) for other in others)


@contextmanager
def _reporting(message: str) -> Iterator[None]:
    """Turn a failure of the store, such as a full disk, into a message."""
    try:
        yield
    except UpdateFinishedTrialError:
        raise
    except Exception as error:  # every database driver has errors of its own
        cause = error.__cause__ or error  # Optuna wraps a database's own words
        reason = getattr(cause, "strerror", None) or str(cause).partition("\n")[0]
        raise InputError(message.format(reason)) from error


_opening = partial(_reporting, "the store cannot be opened: {}")
writing = partial(
    _reporting,
    "the store cannot be written: {}. Finished trials are kept; mend that and run the same command",
)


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
        with writing():
            study.set_user_attr("version", version)  # first, so that none finds settings alone
            study.set_user_attr("settings", settings)
    stored = study.user_attrs.get("settings", {})  # another worker may have been quicker
    if stored.get("format") not in (1, FORMAT):
        raise InputError(
            "the store was made by another program or a newer deapclust; use a new one"
        )
    return study, stored


def _check_settings(stored: dict[str, Any], wanted: dict[str, Any]) -> None:
    if changes := list(_differences(stored | {"format": FORMAT}, wanted)):
        raise InputError(
            f"the store was made with other settings: {'; '.join(changes)}. Use a new store"
        )


def claimed_trials(study: optuna.Study) -> list[FrozenTrial]:
    return study.get_trials(deepcopy=False, states=[*FINISHED, TrialState.RUNNING])


def claim(study: optuna.Study) -> tuple[optuna.Trial, int]:
    """Start a trial in the first free slot. Slots, unlike trial numbers, skip killed trials."""
    trial = study.ask()
    trial.set_user_attr("worker", [socket.gethostname(), os.getpid()])
    others = claimed_trials(study)
    taken = {other.user_attrs.get("slot") for other in others}
    undecided = sum(o.number < trial.number and "slot" not in o.user_attrs for o in others)
    free = (slot for slot in count() if slot not in taken)
    slot = [next(free) for _ in range(undecided + 1)][-1]
    trial.set_user_attr("slot", slot)
    return trial, slot


@contextmanager
def showing_life(trial: optuna.Trial) -> Iterator[None]:
    """Count up the trial's `heartbeat`, by which other hosts tell it from a killed one."""
    ended = threading.Event()

    def beat() -> None:
        beats = count(1)
        while not ended.wait(HEARTBEAT_SECONDS):
            with suppress(Exception):  # storing the result meets the same fault, and reports it
                trial.set_user_attr("heartbeat", next(beats))

    heart = threading.Thread(target=beat, daemon=True)
    heart.start()
    try:
        yield
    finally:
        ended.set()
        heart.join()


def finished_trials(study: optuna.Study) -> list[FrozenTrial]:
    return sorted(
        study.get_trials(deepcopy=False, states=FINISHED), key=lambda t: t.user_attrs["slot"]
    )


def _storage(store: Store) -> Any:
    if isinstance(store, BaseStorage):
        return store
    if store is None:
        return InMemoryStorage()
    if "://" in str(store):
        return RDBStorage(str(store))
    Path(store).mkdir(parents=True, exist_ok=True)
    return JournalStorage(open_journal(Path(store) / JOURNAL))


def _name(value: Any) -> Any:
    return value.item() if hasattr(value, "item") else getattr(value, "__qualname__", "a function")


def _differences(stored: dict[str, Any], wanted: dict[str, Any]) -> Iterator[str]:
    for name in stored | wanted:
        old, new = stored.get(name), wanted.get(name)
        if isinstance(old, dict) and isinstance(new, dict):
            yield from _differences(old, new)
        elif old != new:
            yield "the data differ" if name == "data" else f"{name} was {old}, and is now {new}"


def _fail_abandoned(study: optuna.Study) -> None:
    """Free the slots of killed trials. Hosts' clocks may differ, so it watches for a heartbeat."""

    def running() -> list[FrozenTrial]:
        return study.get_trials(deepcopy=False, states=[TrialState.RUNNING])

    def pulses() -> set[tuple[int, int]]:
        return {(trial.number, trial.user_attrs.get("heartbeat", 0)) for trial in running()}

    def fail(number: int) -> None:
        with suppress(UpdateFinishedTrialError):  # another worker was quicker
            study.tell(number, state=TrialState.FAIL, skip_if_finished=True)

    for trial in filter(_worker_is_gone, running()):
        fail(trial.number)
    deadline = time.monotonic() + SILENCE_SECONDS
    silent = pulses()
    while silent and time.monotonic() < deadline:
        time.sleep(HEARTBEAT_SECONDS / 10)
        silent &= pulses()
    for number, _ in sorted(silent):
        fail(number)


def _worker_is_gone(trial: FrozenTrial) -> bool:
    """Only a process of this host can be looked up."""
    host, process = trial.user_attrs.get("worker", (None, None))
    return host == socket.gethostname() and (
        process == os.getpid() or not psutil.pid_exists(process)
    )
