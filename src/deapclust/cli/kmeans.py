"""`deapclust kmeans`."""

from argparse import Namespace

import numpy as np

from deapclust._base.errors import counted, naming
from deapclust.api.kmeans import EvolutionaryKMeans
from deapclust.cli.common import read_input, say, search_settings, write_rows
from deapclust.cli.progress import showing_progress
from deapclust.cli.summary import layout, list_sizes
from deapclust.generation.views import FeatureCoder
from deapclust.partitions.comparing import adjusted_rand
from deapclust.partitions.encoding import encode_classes

_UNITS = {
    "minmax": "features scaled to [0, 1]",
    "standard": "standardised features",
    "none": "raw features",
}


def run(arguments: Namespace) -> None:
    samples = read_input(arguments, holds_labels=False)
    model = EvolutionaryKMeans(
        arguments.k, random_state=arguments.seed, **search_settings(arguments)
    )
    coder = FeatureCoder(arguments.scale)
    with showing_progress(arguments.quiet) as progress, naming(*arguments.data):
        X = coder.fit_transform(samples.data)
        labels = model.fit(X, callbacks=[progress.search]).labels_
        confidence = model.confidence(X) * (model.predict(X) == labels) * ~coder.empty_rows
    write_rows(arguments, samples, cluster=labels, confidence=confidence)

    facts = {
        "Sizes": list_sizes(np.bincount(labels)),
        "SSE": f"{model.inertia_:.8g}, on {_UNITS[arguments.scale]}",
    }
    if samples.truth is not None:
        ari = adjusted_rand(encode_classes(samples.truth, len(labels)), labels)
        facts["Truth"] = f"ARI {ari:.3f} against the true classes"
    headline = (
        f"{counted(arguments.k, 'cluster')} in {counted(len(X), 'row')}, by {model.algorithm}"
    )
    say(arguments, layout(headline, facts, [*samples.notes, *coder.notes]))
