"""`deapclust combine`."""

from argparse import Namespace

from deapclust.cli.common import read_input, say, search_settings, write_rows
from deapclust.cli.progress import showing_progress
from deapclust.cli.summary import summarise_consensus
from deapclust.clustering.consensus import consensus
from deapclust.clustering.settings import check_settings
from deapclust.errors import naming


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
        )
    write_rows(arguments, samples, cluster=result.labels, confidence=result.confidence)
    say(arguments, summarise_consensus(result, samples.notes))
