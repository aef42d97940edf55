"""`deapclust kmeans`."""

from argparse import Namespace

import numpy as np

from deapclust._base.errors import counted, naming
from deapclust.api.kmeans import EvolutionaryKMeans
from deapclust.assessment.result import truth_ari
from deapclust.cli.common import layout, read_input, say, search_settings, short_list, write_out
from deapclust.cli.progress import showing_progress
from deapclust.search.kmeans import dense_features
from deapclust.views.view import Coding, make_view

_UNITS = {
    "auto": "features scaled as noted",
    "counts": "features scaled as counts",
    "rows": "standardised rows",
    "log": "logs of the features",
    "rank": "ranks of the features",
    "minmax": "features scaled to [0, 1]",
    "standard": "standardised features",
    "none": "raw features",
}


def run(arguments: Namespace) -> None:
    table = read_input(arguments, holds_labels=False)
    model = EvolutionaryKMeans(
        arguments.k, random_state=arguments.seed, **search_settings(arguments)
    )
    with showing_progress(arguments.quiet, "Preparing") as progress, naming(*arguments.data):
        weights = dict(arguments.weight) or None
        coding = Coding(arguments.scale, weights, arguments.top_features, plain=True)
        view = make_view(table, coding)
        X = dense_features(view.features)
        labels = model.fit(X, callbacks=[progress.search]).labels_
        confidence = model.confidence(X) * (model.predict(X) == labels) * ~view.empty_rows
    notes = write_out(arguments, table, {"cluster": labels, "confidence": confidence})

    facts = {
        "Sizes": short_list(np.bincount(labels)),
        "SSE": f"{model.inertia_:.8g}, on {_UNITS[arguments.scale]}",
    }
    if (ari := truth_ari(table.truth, labels)) is not None:
        facts["Truth"] = f"ARI {ari:.3f} against the true classes"
    headline = (
        f"{counted(arguments.k, 'cluster')} in {counted(len(X), 'row')}, by {model.algorithm}"
    )
    say(arguments, layout(headline, facts.items(), [*table.notes, *view.notes, *notes]))
