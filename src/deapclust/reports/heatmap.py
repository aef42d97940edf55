"""The cells of the heatmap: some samples, under their clusters, annotations and markers."""

from dataclasses import dataclass, field

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.colors import LinearSegmentedColormap, to_hex, to_rgba_array

from deapclust._base.arrays import Data, Floats, Ints, Labels
from deapclust.reports.figures import MISSING, cluster_colour, word_colours
from deapclust.reports.levels import LEAST_EFFECT, Level, are_groups
from deapclust.reports.shown import even_rows, in_turns, marker_values
from deapclust.reports.wording import contrast, shortened, value_text
from deapclust.tables.annotations import units_of
from deapclust.tables.table import Table

_COLUMNS, _MOST_MARKERS = 300, 40
# The colours end this many standard deviations from the mean.
_REACH = 2.0
_VALUES = mpl.colormaps["RdBu_r"].with_extremes(bad=MISSING)
_AMOUNTS = LinearSegmentedColormap.from_list("", ["#f4f9e9", "#14532d"]).with_extremes(bad=MISSING)


@dataclass(frozen=True, eq=False)
class Line:
    """One line of cells. `key` pairs texts with their colours; `is_scale` if they are two ends."""

    name: str
    colours: Floats
    key: list[tuple[str, str]] = field(default_factory=list)
    is_scale: bool = False


@dataclass(frozen=True, eq=False)
class Heatmap:
    """A column for each of `rows`, with its cluster and the text to show under the pointer."""

    rows: Ints
    clusters: Labels
    tips: list[str]
    lines: list[Line]
    has_markers: bool


def make_heatmap(
    level: Level, features: Table | None, annotations: pd.DataFrame | None, ids: Data
) -> Heatmap | None:
    """None if there are neither markers nor annotations to show."""
    markers = in_turns(level.markers[level.markers["effect"].abs() >= LEAST_EFFECT], _MOST_MARKERS)
    tracks = level.leading(annotations)
    if len(level.clusters) < 2 or (markers.empty and tracks.empty):
        return None
    labels = np.where(np.isin(level.labels, level.clusters.index), level.labels, -1)
    least = int(np.clip(_COLUMNS // (2 * len(level.clusters)), 2, 12))
    rows = even_rows(labels, _order_in_clusters(level, tracks), _COLUMNS, least)
    clusters = labels[rows]

    lines = [Line("cluster", to_rgba_array([cluster_colour(cluster) for cluster in clusters]))]
    names = level.clusters["name"][clusters]
    tips = [
        [shortened(ids[row]), f"cluster {shortened(name)}"]
        for row, name in zip(rows, names, strict=True)
    ]
    for place, (name, column) in enumerate(tracks.items()):
        unit = units_of(tracks).get(name, "")
        lines.append(_track(str(name), column, unit, rows, 3 * place))
        for tip, value in zip(tips, column.iloc[rows], strict=True):
            tip.append(f"{shortened(name, 30)}: {shortened(value_text(value, 6, unit), 30)}")
    if features is not None and len(markers):
        lines.append(Line("", np.ones((len(rows), 4))))
        lines += _marker_lines(markers, features, rows, clusters)
    return Heatmap(rows, clusters, ["\n".join(tip) for tip in tips], lines, not markers.empty)


def _order_in_clusters(level: Level, tracks: pd.DataFrame) -> Ints:
    """By the leading annotation, if it differs: its make-up in each cluster then shows."""
    order: Ints = np.random.default_rng(0).permutation(len(level.labels))
    if level.tests is None or not level.tests["differs"].iloc[0]:
        return order
    codes = pd.factorize(tracks.iloc[:, 0], sort=True)[0]
    return order[np.argsort(codes[order], kind="stable")]


def _track(name: str, column: pd.Series, unit: str, rows: Ints, first_colour: int) -> Line:
    gaps = [("unknown", MISSING)] if column.isna().any() else []
    if not are_groups(column):
        low, high = column.quantile([0.02, 0.98], interpolation="nearest")
        low, high = (low, high) if low < high else (column.min(), column.max())
        shares = ((column.iloc[rows] - low) / (high - low)).to_numpy(float, na_value=np.nan)
        shades = [to_hex(_AMOUNTS(end)) for end in (0.0, 1.0)]
        ends = zip(contrast(low, high, unit), shades, strict=True)
        return Line(name, _AMOUNTS(shares), list(ends), is_scale=True)
    counts, palette = column.value_counts(), word_colours(first_colour)
    words = sorted(counts[counts > 0].index[: len(palette)])
    colours = dict(zip(words, palette, strict=False))
    key = [(value_text(word, 6, unit), colour) for word, colour in colours.items()]
    if column.nunique() > len(words):
        gaps = [("other or unknown" if gaps else "other", MISSING)]
    cells = [colours.get(word, MISSING) for word in column.iloc[rows]]
    return Line(name, to_rgba_array(cells), key + gaps)


def _marker_lines(
    markers: pd.DataFrame, features: Table, rows: Ints, clusters: Labels
) -> list[Line]:
    """They are ordered by the cluster in which each is highest, so that blocks form a diagonal."""
    values = marker_values(markers, features, rows)
    scores = [
        0.75 * _REACH * column.to_numpy() if kind == "word" else _standard_scores(column)
        for kind, (_, column) in zip(markers["kind"], values.items(), strict=True)
    ]
    means = pd.DataFrame(np.transpose(scores)).groupby(clusters).mean().fillna(-np.inf).to_numpy()
    order = np.lexsort((-means.max(axis=0), means.argmax(axis=0)))
    return [Line(values.columns[at], _VALUES(0.5 + 0.45 * scores[at] / _REACH)) for at in order]


def _standard_scores(values: pd.Series) -> Floats:
    if values.min() >= 0 and values.skew() > 1:  # or a few large counts would take all the colour
        values = np.log1p(values / values[values > 0].quantile(0.1))
    scores = (values - values.mean()) / (values.std() or 1)
    return np.asarray(scores.clip(-_REACH, _REACH))
