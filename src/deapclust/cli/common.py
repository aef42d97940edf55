"""What the commands share: their input, their search settings and their summary's layout."""

import sys
import textwrap
from argparse import Namespace
from collections.abc import Iterable
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, TypeVar

from deapclust._base.errors import InputError, naming, require
from deapclust._base.process_state import without_collection
from deapclust.adapters.parameter_files import read_parameters
from deapclust.algorithms import Stop
from deapclust.cli.progress import showing_progress
from deapclust.constraints.constraints import Constraints, read_constraints
from deapclust.io import output
from deapclust.io.annotation_files import AnnotationFile
from deapclust.io.constraint_files import read_pairs, row_names
from deapclust.io.files import STANDARD_INPUT
from deapclust.io.formats.base import FileFormat
from deapclust.io.joining import join_files
from deapclust.io.reading import read_table
from deapclust.io.roles import Roles
from deapclust.tables.follow_up import with_follow_up
from deapclust.tables.table import Table

Options = TypeVar("Options", FileFormat, Roles)
# A label, which may repeat, and its text.
Fact = tuple[str, str]

_MOST_LISTED = 30


def given_options(arguments: Namespace, kind: type[Options]) -> Options:
    """The fields are named as the options are."""
    return kind(**_given(arguments, *(each.name for each in fields(kind))))


def read_input(arguments: Namespace, holds_labels: bool, also: Path | None = None) -> Table:
    """Check where the results will go, and read the data. `also` must not be overwritten."""
    check_outputs(arguments, also)
    known, roles = given_options(arguments, FileFormat), given_options(arguments, Roles)
    roles = replace(roles, describe=[*roles.describe, *roles.survival])
    source = getattr(arguments, "annotations", None)
    if source == STANDARD_INPUT and source in arguments.data:
        raise InputError("the data and --annotations cannot both come from standard input")
    annotations = None if source is None else AnnotationFile.open(source, known, roles)
    with without_collection(), showing_progress(arguments.quiet, "Reading"):
        if len(arguments.data) > 1:
            table = join_files(arguments.data, holds_labels, known, roles, annotations)
        else:
            table = read_table(arguments.data[0], holds_labels, known, roles, annotations)
    if table.matrix and getattr(arguments, "markers", None):
        raise InputError(f"a {table.matrix} matrix has no features for --markers to rank")
    for path in _given(arguments, "out", "all_k").values():
        output.check_fits(path, table)
    with naming("--survival"):
        return with_follow_up(table, arguments.survival) if roles.survival else table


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
        library = output.TYPED_FORMATS.get(output.ending(path))
        endings[option] = output.ending(path) if library else ".csv"
        if library:
            require(library, "files")
    written = _given(arguments, "out", "report", "plot", "markers", "all_k", "save")
    for option, path in written.items():
        output.check_destination(path, taken)
        if option in endings:
            output.check_ending(path, endings[option])
        taken.append(path)
    if arguments.out is None:
        output.check_standard_output(taken)


def write_out(arguments: Namespace, table: Table, columns: dict[str, Any]) -> list[str]:
    """Only a workbook is slow enough for a bar, which would run into rows on the terminal."""
    with showing_progress(arguments.quiet or output.ending(arguments.out) != ".xlsx", "Writing"):
        return output.write_rows(arguments.out, table, columns)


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


def short_list(values: Iterable[object]) -> str:
    texts = list(map(str, values))
    return ", ".join(texts[:_MOST_LISTED] + ["..."] * (len(texts) > _MOST_LISTED))


def layout(headline: str, facts: Iterable[Fact], notes: Iterable[str]) -> str:
    lines = [
        textwrap.fill(text, 100, initial_indent=f"  {label:<12}", subsequent_indent=" " * 14)
        for label, text in [*facts, *(("Note", note) for note in notes)]
    ]
    return "\n".join([headline, *lines])


def say(arguments: Namespace, text: str) -> None:
    if not arguments.quiet:
        print(text, file=sys.stderr)
