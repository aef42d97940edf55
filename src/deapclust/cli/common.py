"""What the commands share: their input, their search settings and their output."""

import sys
from argparse import Namespace
from dataclasses import fields
from pathlib import Path
from typing import Any

import pandas as pd

from deapclust._base.errors import InputError, naming
from deapclust.adapters.parameter_files import read_parameters
from deapclust.algorithms import Stop
from deapclust.io.formats.base import FileFormat
from deapclust.io.joining import join_labels
from deapclust.io.output import check_destination, check_ending, to_csv, write_whole
from deapclust.io.reading import read_table
from deapclust.io.roles import Roles
from deapclust.io.table import Table


def read_input(arguments: Namespace, holds_labels: bool, also: Path | None = None) -> Table:
    """Check where the results will go, and read the data. `also` must not be overwritten."""
    taken = [*map(Path, arguments.data), getattr(arguments, "params", None), also]
    endings = {"out": ".json" if arguments.command == "tune" else ".csv", "report": ".html"}
    for option, path in _given(arguments, "out", "report", "plot").items():
        check_destination(path, taken)
        if option in endings:
            check_ending(path, endings[option])
        taken.append(path)
    kinds: list[Any] = [FileFormat, Roles]
    known, roles = (
        kind(**_given(arguments, *(each.name for each in fields(kind)))) for kind in kinds
    )
    if len(arguments.data) > 1:
        return join_labels(arguments.data, known, roles)
    return read_table(arguments.data[0], holds_labels, known, roles)


def search_settings(arguments: Namespace) -> dict[str, Any]:
    """The options that were given, as keywords for `consensus` or an estimator."""
    limits = _given(arguments, "evaluations", "seconds")
    params = dict(arguments.param) | _given(arguments, "iterations", "stagnation")
    settings = _given(arguments, "algorithm", "objective", "operators")
    stored = {}
    if arguments.params:
        if "=" in str(arguments.params) and not arguments.params.exists():
            raise InputError(f"--params takes a file; did you mean --param {arguments.params}?")
        with naming(arguments.params):
            stored = read_parameters(arguments.params, arguments.command)
            if settings.get("algorithm", stored.get("algorithm")) != stored.get("algorithm"):
                raise InputError(f"holds parameters of {stored.get('algorithm')}; drop --algorithm")
    settings["params"] = stored.get("params", {}) | params
    settings["stop"] = Stop(**limits) if limits else None
    return stored | settings


def _given(arguments: Namespace, *names: str) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(arguments, name, None)) is not None}


def write_rows(arguments: Namespace, table: Table, **columns: Any) -> None:
    """One CSV row for each input row, after its id if it has one."""
    frame = pd.DataFrame(columns)
    if table.ids is not None:
        name = table.ids.name
        frame.insert(0, name if name and name not in columns else "id", table.ids.to_numpy())
    write_text(arguments.out, to_csv(frame, float_format="%.4f"))


def write_text(path: Path | None, text: str) -> None:
    if path:
        write_whole(path, text)
        return
    try:
        sys.stdout.buffer.write(text.encode())  # the same bytes in every locale
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"standard output cannot be written: {error.strerror}") from error


def say(arguments: Namespace, text: str) -> None:
    if not arguments.quiet:
        print(text, file=sys.stderr)
