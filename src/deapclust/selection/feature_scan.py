"""The evidence for each k in a table of features.

Both families testify: the neighbour graph's communities, and Ward's tree for compact clusters.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import ward

from deapclust._base.arrays import Floats
from deapclust._base.errors import OnProgress
from deapclust._base.threads import reproducibly
from deapclust.generation.families import has_wide_steps, links_between, mean_cut
from deapclust.generation.graph_clusterers import communities
from deapclust.generation.rows import Rows
from deapclust.generation.settings import SETTINGS as GENERATION
from deapclust.geometry.neighbours import NeighbourGraph
from deapclust.selection.settings import SETTINGS
from deapclust.selection.structure import gaussian_like


def scan_features(
    rows: Rows, ks: Sequence[int], rng: np.random.Generator, on_progress: OnProgress | None
) -> pd.DataFrame:
    """docs/choosing-k.md defines the columns."""
    if not rows.space.is_wide and has_wide_steps(rows.graphs(ks[-1])[0], rows.profile):
        rows = _with_steps_filled(rows.subset(rows.sample(rows.usable, GENERATION.graph_rows, rng)))
    graphs, is_wide = rows.graphs(ks[-1]), rows.space.is_wide
    with_next = sorted({min(k + step, len(graphs[0])) for k in ks for step in (0, 1)})
    figures: dict[int, Floats] = {}
    with reproducibly():
        for k in with_next:
            if on_progress:
                on_progress("Choosing k", len(figures), len(with_next))
            figures[k] = _measure(
                graphs, SETTINGS.wide_searches if is_wide else SETTINGS.narrow_searches, k, is_wide
            )
        null_cut, null_modularity = _of_null(graphs[0], ks, is_wide, rng)
    cut, modularity = np.transpose([figures[min(k, with_next[-1])] for k in ks])
    next_cut = np.array([figures[min(k + 1, with_next[-1])][0] for k in ks])
    gap, ward_gap = (
        (next_cut + SETTINGS.least_cut) / (cut + SETTINGS.least_cut),
        _ward_gaps(rows, ks, rng),
    )
    gain = modularity - null_modularity * (SETTINGS.wide_null_share if is_wide else 1)
    fit = np.log(np.minimum(gap, SETTINGS.most_gap)) + SETTINGS.modularity_worth * gain
    fit += SETTINGS.ward_worth * np.divide(ks, 2) ** SETTINGS.ward_power * np.log(ward_gap)
    columns = {"fit": fit, "gap": gap, "ward_gap": ward_gap, "modularity_gain": gain}
    return pd.DataFrame(columns | {"cut": cut, "null_cut": null_cut}, pd.Index(ks, name="k"))


def _with_steps_filled(rows: Rows) -> Rows:
    """Spread each discrete value over its step, or every combination would seem a cluster."""
    points = rows.points[np.lexsort(rows.points.T)]
    steps = rows.profile.steps * rows.profile.is_discrete
    widths = SETTINGS.step_filled * np.minimum(steps, 12**0.5 * points.std(axis=0))
    # Multiples of irrational numbers spread evenly, and leave nothing to the seed.
    offsets = np.outer(np.arange(len(points)), np.sqrt(np.arange(len(widths)) + np.pi)) % 1
    rows.points = points + widths * (offsets - 0.5)
    return rows


def _measure(
    graphs: Sequence[NeighbourGraph], searches: Sequence[tuple[int, int]], k: int, is_wide: bool
) -> Floats:
    """The mean cut and modularity of the communities."""
    found = (communities(graph, *search, k, is_wide) for graph in graphs for search in searches)
    figures = [cut_and_modularity(links_between(graphs[0], labels)) for labels in found]
    means: Floats = np.mean(figures, axis=0)
    return means


def _of_null(
    graph: NeighbourGraph, ks: Sequence[int], is_wide: bool, rng: np.random.Generator
) -> Floats:
    """The same in Gaussian data, as smooth curves, so that chance does not pick among the ks."""
    null = gaussian_like(graph.anchors.points)
    grid = np.unique(
        np.geomspace(2, min(max(ks[-1], 12), len(graph)), SETTINGS.null_ks).round().astype(int)
    )
    draws = []
    for _ in range(np.clip(SETTINGS.null_rows // len(graph), 1, SETTINGS.most_null_draws)):
        drawn = NeighbourGraph(null(rng), by_angle=False)
        draws.append([_measure([drawn], [(10, 0)], k, is_wide) for k in grid.tolist()])
    curves = np.polynomial.polynomial.polyfit(
        np.log(grid), np.mean(draws, 0), min(4, len(grid) - 1)
    )
    return np.asarray(np.polynomial.polynomial.polyval(np.log(ks), curves))


def _ward_gaps(rows: Rows, ks: Sequence[int], rng: np.random.Generator) -> Floats:
    """The sum of squares that the k-th cluster saves, over what one more would."""
    chosen = rows.sample(rows.usable, max(SETTINGS.ward_rows, 2 * ks[-1]), rng)
    savings = np.append(ward(rows.points[chosen])[::-1, 2] ** 2, 0)
    savings += 1e-4 * savings.sum()
    gaps: Floats = savings[np.subtract(ks, 2)] / savings[np.subtract(ks, 1)]
    gaps[np.multiply(ks, 2) > len(chosen)] = 1  # among single rows there is little left to save
    return gaps


def cut_and_modularity(links: Floats) -> tuple[float, float]:
    """From the weight between each two clusters. The cut is their mean conductance."""
    shares = links / links.sum()
    return mean_cut(links), float(np.trace(shares) - (shares.sum(1) ** 2).sum())
