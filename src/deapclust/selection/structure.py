"""Whether features can be told from noise."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from deapclust.generation.rows import Rows
from deapclust.generation.settings import SETTINGS as GENERATION
from deapclust.geometry.nulls import TEST, spreads_against_nulls
from deapclust.search.tasks import generated_ensemble
from deapclust.selection.answers import has_classes
from deapclust.views.view import View


@dataclass(frozen=True, eq=False)
class Structure:
    """`table` has, for each k tested, the data's `spread` over a null's, and the `limit` for it."""

    table: pd.DataFrame
    has_latent_classes: bool = False

    @property
    def is_clear(self) -> bool:
        return self.has_latent_classes or bool((self.table["spread"] < self.table["limit"]).any())


def find_structure(rows: Rows, view: View, rng: np.random.Generator) -> Structure:
    """Compare k-means on the data and on every null, until some k splits the data more tightly.

    No null can mimic the grid of words, so their association tells instead.
    """
    chosen = rng.choice(rows.usable, min(TEST.tested_rows, len(rows.usable)), replace=False)
    chosen = chosen[np.unique(rows.subset(chosen).originals())]
    depths = None if view.depths is None else view.depths[chosen] - view.depths.mean()
    # On ordered scales, one smooth trait would pass for latent classes.
    are_nominal = (
        view.answers is not None and np.median(rows.profile.ties) > GENERATION.indicator_ties
    )
    tested = {}
    if not (view.is_unrelated_words or are_nominal):
        tested = spreads_against_nulls(
            rows.points[chosen], rows.profile.has_few_values, depths, rng
        )
    table = pd.DataFrame.from_dict(tested, "index", float, ["spread", "limit"])
    is_latent = are_nominal and has_classes(
        generated_ensemble(view.answers, keep_trivial=True), rng
    )
    return Structure(table.rename_axis("k"), bool(is_latent))
