"""`deapclust cluster`."""

import warnings
from argparse import Namespace

from deapclust._base.errors import naming
from deapclust.api.estimators import BaseAlgorithmWarning, EnsembleClustering
from deapclust.cli.common import read_input, search_settings
from deapclust.cli.consensus_output import deliver
from deapclust.cli.progress import showing_progress

# Below this many cells times clusters, starting the workers takes longer than the work.
_WORK_WORTH_WORKERS = 400_000


def run(arguments: Namespace) -> None:
    samples = read_input(arguments, holds_labels=False)
    is_large = (
        samples.data.size * (arguments.k if isinstance(arguments.k, int) else 5)
        > _WORK_WORTH_WORKERS
    )
    model = EnsembleClustering(
        arguments.k,
        base=arguments.base,
        scale=arguments.scale,
        n_jobs=arguments.jobs or (-1 if is_large else 1),
        random_state=arguments.seed,
        **search_settings(arguments),
    )
    with (
        showing_progress(arguments.quiet) as progress,
        naming(*arguments.data),
        warnings.catch_warnings(action="ignore", category=BaseAlgorithmWarning),  # in the summary
    ):
        model.fit(
            samples.data,
            samples.truth,
            callbacks=[progress.search],
            on_progress=progress.show,
        )
    result = model.result_.scored_against(samples.truth)
    deliver(
        arguments,
        samples,
        result,
        lambda: {
            "data": samples.data.iloc[:, model.features_used_],
            "X": model.embed(samples.data),
        },
    )
