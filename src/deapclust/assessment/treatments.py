"""Whether another reasonable treatment of the features gives other clusters."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import issparse

from deapclust._base.arrays import Labels
from deapclust._base.threads import reproducibly
from deapclust.assessment.settings import SETTINGS
from deapclust.generation.recipes import RECIPES
from deapclust.generation.rows import Rows
from deapclust.partitions.comparing import adjusted_rand
from deapclust.search.repeats import STABLE
from deapclust.search.samples import FeatureSample, light_sample, rows_of_each_cluster
from deapclust.search.tasks import ClusterTask
from deapclust.tables.profile import spread_of_rows
from deapclust.views.scales import are_alike
from deapclust.views.steps import Step
from deapclust.views.view import View


def other_treatments(view: View) -> Iterator[tuple[str, Step]]:
    """What an analyst might as well have done to the features, in words and as a further step."""
    steps = {step.name: step for step in view.coder.scaler.steps}
    if "tf_idf" in steps:
        if np.ptp(rarity := steps["tf_idf"].values):
            yield "no more weight for rare features", Step("divide", rarity)
    elif not issparse(view.features):
        spreads = spread_of_rows(view.features).std(axis=0)
        is_number = ~np.isin(view.coder.sources, list(view.coder.indicators)) & (spreads > 0)
        if is_number.sum() > 1:
            factors = np.where(is_number, spreads / np.median(spreads[is_number]), 1)
            yield "each column scaled to equal variance", Step("divide", factors)
        is_curve = len(spreads) >= SETTINGS.curve and not view.coder.indicators
        if is_curve and view.profile and are_alike(view.profile.spreads):
            yield "each row standardised (the scale 'rows')", Step("rows", np.ones(1))


def disagreements(
    sample: FeatureSample,
    labels: Labels,
    treatments: dict[str, Step],
    stability: float,
    rng: np.random.Generator,
) -> dict[str, float]:
    """The treatments whose clusters are stable too, but differ; each with its ARI to `labels`."""
    found, labels, k = {}, labels[sample.rows], int(labels.max()) + 1
    chosen = rows_of_each_cluster(labels, SETTINGS.treated_rows, rng)
    for name, step in treatments.items():
        rows = Rows(step(sample.features.features[chosen]), rng)
        task = ClusterTask(recipe=RECIPES["default"], rows=rows, n_jobs=sample.n_threads)
        other = light_sample(task, rows.usable)
        with reproducibly():
            theirs = other.solve(k, rng)
            ari = adjusted_rand(labels[chosen], theirs)
            if ari >= STABLE * stability:
                continue
            if adjusted_rand(theirs, other.resampled(rng)(k, rng)) > STABLE:
                found[name] = ari
    return found
