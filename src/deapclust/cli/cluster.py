"""`deapclust cluster`."""

from argparse import Namespace
from dataclasses import replace

from scipy.sparse import issparse

from deapclust._base.errors import InputError, naming
from deapclust.api.road import Clustered, Request, cluster_table
from deapclust.cli.common import given_constraints, given_options, read_input, say, search_settings
from deapclust.cli.consensus_output import finish, write_report, write_results
from deapclust.cli.first_run import compiling_ahead
from deapclust.cli.progress import showing_progress
from deapclust.io.formats.base import FileFormat
from deapclust.models.file import NO_MATRIX, write_model
from deapclust.models.fitting import calibrated
from deapclust.models.new_files import layout_option
from deapclust.search.consensus import ConsensusProblem
from deapclust.tables.table import Table
from deapclust.views.view import Coding


def run(arguments: Namespace) -> None:
    method = ConsensusProblem.method(**search_settings(arguments))
    table = read_input(arguments, holds_labels=False)
    if arguments.save and table.matrix:
        raise InputError(f"--save: {NO_MATRIX}")
    coding = Coding(arguments.scale, dict(arguments.weight) or None, arguments.top_features)
    known = given_constraints(arguments, table)
    with (
        showing_progress(arguments.quiet, "Preparing") as progress,
        naming(*arguments.data),
        compiling_ahead(arguments.jobs),
    ):
        request = Request(arguments.k, method, arguments.seed, [progress.search], known)
        found = cluster_table(table, request, coding, arguments.base, arguments.jobs)

    cleaned = found.view.cleaned(table)
    outputs, features = write_results(arguments, cleaned, found.result, holds_labels=False)
    if arguments.report:
        with outputs.attempt("the report"), showing_progress(arguments.quiet, "The report"):
            _report(arguments, cleaned, features, found)
    if arguments.save:
        with outputs.attempt("the model"):
            _save(arguments, table, found)
    finish(arguments, cleaned, found.result, outputs)


def _report(arguments: Namespace, table: Table, described: Table | None, found: Clustered) -> None:
    if described and not (table.genes or issparse(table.data)):
        used = found.view.columns
        described = described.of_columns(used) if used else None
    points = found.base.space.transform(found.view.features)
    write_report(arguments, table, found.result, described, points)


def _save(arguments: Namespace, table: Table, found: Clustered) -> None:
    with showing_progress(arguments.quiet, "The model"):
        model = calibrated(*found.model(table), found.result.labels, found.result.confidence)
    id_column = None if table.ids is None else str(table.ids.name)
    read_with = layout_option(given_options(arguments, FileFormat))
    write_model(replace(model, id_column=id_column, read_with=read_with), arguments.save)
    say(arguments, f"Saved the model to {arguments.save}, for `deapclust assign`.")
