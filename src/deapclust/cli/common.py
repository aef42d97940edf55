"""What the commands share: their input, their search settings and their output."""

import sys
from argparse import Namespace
from collections.abc import Collection
from dataclasses import fields
from pathlib import Path
from typing import Any

import pandas as pd

from deapclust._base.errors import InputError, counted, naming, require
from deapclust.adapters.parameter_files import read_parameters
from deapclust.algorithms import Stop
from deapclust.cli.collector import without_collection
from deapclust.constraints.constraints import Constraints, read_constraints
from deapclust.io import output
from deapclust.io.annotation_files import AnnotationFile
from deapclust.io.constraint_files import read_pairs, row_names
from deapclust.io.files import STANDARD_INPUT
from deapclust.io.formats.base import FileFormat
from deapclust.io.joining import join_labels
from deapclust.io.reading import read_table
from deapclust.io.roles import Roles
from deapclust.tables.table import Table


def read_input(arguments: Namespace, holds_labels: bool, also: Path | None = None) -> Table:
    """Check where the results will go, and read the data. `also` must not be overwritten."""
    check_outputs(arguments, also)
    kinds: list[Any] = [FileFormat, Roles]
    known, roles = (
        kind(**_given(arguments, *(each.name for each in fields(kind)))) for kind in kinds
    )
    source = getattr(arguments, "annotations", None)
    if source == STANDARD_INPUT and source in arguments.data:
        raise InputError("the data and --annotations cannot both come from standard input")
    annotations = None if source is None else AnnotationFile.open(source, known, roles)
    with without_collection():
        if len(arguments.data) > 1:
            table = join_labels(arguments.data, known, roles, annotations)
        else:
            table = read_table(arguments.data[0], holds_labels, known, roles, annotations)
    if table.matrix and getattr(arguments, "markers", None):
        raise InputError(f"a {table.matrix} matrix has no features for --markers to rank")
    for path in _given(arguments, "out", "all_k").values():
        if _ending(path) == ".xlsx":
            with naming(path):
                output.check_fits_sheet(table.data.shape[0], () if table.ids is None else table.ids)
    return table


def given_constraints(arguments: Namespace, table: Table) -> Constraints | None:
    if arguments.constraints is None:
        return read_constraints(None, None, arguments.min_size, table.data.shape[0])
    pairs, names = read_pairs(arguments.constraints, table), row_names(table)
    with naming(arguments.constraints):
        index = None if table.ids is None else names
        return read_constraints(*pairs, arguments.min_size, len(names), index)


def check_outputs(arguments: Namespace, also: Path | None) -> None:
    read = _given(arguments, "params", "annotations", "constraints").values()
    taken = [*map(Path, [*arguments.data, *read, *getattr(arguments, "plugin", ())]), also]
    tables = ("markers", "all_k") if arguments.command == "tune" else ("out", "markers", "all_k")
    endings = {"out": ".json", "report": ".html"}
    for option, path in _given(arguments, *tables).items():
        endings[option] = _ending(path) if _ending(path) in output.TYPED_FORMATS else ".csv"
        if endings[option] in output.TYPED_FORMATS:
            require(output.TYPED_FORMATS[endings[option]], "files")
    written = _given(arguments, "out", "report", "plot", "markers", "all_k", "save")
    for option, path in written.items():
        output.check_destination(path, taken)
        if option in endings:
            output.check_ending(path, endings[option])
        taken.append(path)
    if arguments.out is None:
        output.check_standard_output(taken)


def _ending(path: Path | None) -> str:
    return path.suffix.lower() if path else ""


def search_settings(arguments: Namespace) -> dict[str, Any]:
    """The options that were given, as keywords for `consensus` or an estimator."""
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
    settings["stop"] = given_stop(arguments) or stored.get("stop")
    return stored | settings


def given_stop(arguments: Namespace) -> Stop | None:
    limits = _given(arguments, "evaluations", "work", "seconds")
    return Stop(**limits) if limits else None


def _given(arguments: Namespace, *names: str) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(arguments, name, None)) is not None}


def write_rows(arguments: Namespace, table: Table, **columns: Any) -> list[str]:
    """One row for each input row, after its id if it has one. Returns notes for the summary."""
    return write_columns(arguments.out, table, columns)


def write_columns(path: Path | None, table: Table, columns: dict[str, Any]) -> list[str]:
    """`write_rows`, to any place."""
    frame, ending = pd.DataFrame(columns), _ending(path)
    if ending in output.TYPED_FORMATS:
        frame = frame.round(output.DECIMALS)
    if table.ids is not None:
        name = table.ids.name if table.ids.name and table.ids.name not in columns else "id"
        ids = table.ids.reset_index(drop=True)
        # Only Parquet keeps a number as it is. Elsewhere it would be rounded or lose digits.
        frame.insert(0, name, ids if ending in (".parquet", ".pq") else ids.astype(object))
    return write_frame(path, frame, f"%.{output.DECIMALS}f")


def write_frame(
    path: Path | None, frame: pd.DataFrame, float_format: str, mixed: Collection[str] = ()
) -> list[str]:
    """In the format that the ending names. The `mixed` columns hold numbers and dates."""
    if path is None or _ending(path) not in output.TYPED_FORMATS:
        write_text(path, output.to_csv(frame, float_format, mixed))
        return _notes_on_escapes(frame)
    try:
        is_workbook = _ending(path) == ".xlsx"
        data = output.to_workbook(frame, mixed) if is_workbook else output.to_parquet(frame)
        output.write_whole(path, data)
    except OSError as error:  # a workbook goes through a temporary file
        raise InputError(f"{path} cannot be written: {error.strerror}") from error
    return []


def _notes_on_escapes(frame: pd.DataFrame) -> list[str]:
    texts = frame.select_dtypes(exclude="number")
    places = [
        f"{counted(number, 'cell')} of {name!r}"
        for name, column in texts.items()
        if (number := output.count_escaped(column.to_numpy()))
    ]
    if output.count_escaped(frame.columns):
        places.append("a column's name")
    if not places:
        return []
    return [
        f"Escaped {' and '.join(places)} with a leading apostrophe, since a spreadsheet would run "
        "them as formulas. An --out of .xlsx or .parquet keeps them as they are."
    ]


def write_text(path: Path | None, text: str) -> None:
    if path:
        output.write_whole(path, text)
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
