"""`deapclust combine`."""

from argparse import Namespace

import numpy as np

from deapclust._base.errors import naming
from deapclust.api.road import Request, combine_ensemble
from deapclust.cli.common import given_constraints, given_options, read_input, search_settings
from deapclust.cli.consensus_output import finish, votes_as_words, write_report, write_results
from deapclust.cli.progress import showing_progress
from deapclust.io.reading import as_ensemble
from deapclust.io.roles import Roles
from deapclust.search.consensus import ConsensusProblem

_MEMBERS_DESCRIBED = 20


def run(arguments: Namespace) -> None:
    method = ConsensusProblem.method(**search_settings(arguments))
    method.check_truth(arguments.truth)
    table = read_input(arguments, holds_labels=True)
    known = given_constraints(arguments, table)
    with showing_progress(arguments.quiet, "Preparing") as progress, naming(*arguments.data):
        ensemble = as_ensemble(table, given_options(arguments, Roles), dict(arguments.weight))
        request = Request(arguments.k, method, arguments.seed, [progress.search], known)
        result = combine_ensemble(ensemble, request, truth=table.truth, notes=table.notes)

    outputs, _ = write_results(arguments, table, result, holds_labels=True)
    if arguments.report:
        weightiest = np.argsort(-result.member_weights, kind="stable")[:_MEMBERS_DESCRIBED]
        described = weightiest[result.member_weights[weightiest] > 0]
        with outputs.attempt("the report"), showing_progress(arguments.quiet, "The report"):
            write_report(arguments, table, result, votes_as_words(table, result, described))
    finish(arguments, table, result, outputs)
