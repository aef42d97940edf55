"""`deapclust combine`."""

from argparse import Namespace

import numpy as np

from deapclust._base.errors import naming
from deapclust.api.consensus import consensus
from deapclust.cli.common import read_input, search_settings
from deapclust.cli.consensus_output import deliver
from deapclust.cli.progress import showing_progress
from deapclust.search.method import check_settings

_MEMBERS_DESCRIBED = 20


def run(arguments: Namespace) -> None:
    settings = search_settings(arguments)
    check_settings(**settings, has_truth=arguments.truth is not None)
    samples = read_input(arguments, holds_labels=True)
    with showing_progress(arguments.quiet) as progress, naming(*arguments.data):
        result = consensus(
            samples.data,
            arguments.k,
            **settings,
            truth=samples.truth,
            member_weights=dict(arguments.weight),
            noise=arguments.noise,
            random_state=arguments.seed,
            callbacks=[progress.search],
            on_progress=progress.show,
        )
    weightiest = np.argsort(-result.member_weights, kind="stable")[:_MEMBERS_DESCRIBED]
    described = weightiest[result.member_weights[weightiest] > 0]
    deliver(
        arguments, samples, result, lambda: {"data": samples.data.iloc[:, described].astype(object)}
    )
