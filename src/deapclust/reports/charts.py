"""The report's interactive charts, as the JSON that BokehJS draws.

A user's text is only ever a cell of a data source. Bokeh would read `$$x$$` in an axis label as
mathematics and `@x` in a tooltip's template as a field, so labels and legends are left to the page.
A part that is tagged with a k shows only at that k.
"""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from bokeh.embed import json_item
from bokeh.models import BasicTickFormatter, ColumnDataSource, HoverTool, LinearColorMapper, Range1d
from bokeh.palettes import Blues256
from bokeh.plotting import figure
from bokeh.resources import Resources
from bokeh.transform import linear_cmap

from deapclust._base.arrays import Data, Floats, Labels
from deapclust._base.errors import counted
from deapclust.api.result import ConsensusResult
from deapclust.reports.figures import MISSING, cluster_colour
from deapclust.reports.heatmap import Heatmap
from deapclust.reports.levels import Level
from deapclust.reports.maps import Map
from deapclust.reports.shown import consensus_matrix
from deapclust.reports.wording import shortened

_MOST_NUMBERED = 40
_TIP = '<div style="white-space: pre-line; unicode-bidi: plaintext; max-width: 14rem">{}</div>'
_NUMBER = {
    "text_align": "center",
    "text_baseline": "middle",
    "text_font_size": "12px",
    "text_font_style": "bold",
    "text_color": "#1d2329",
}
_BADGE = _NUMBER | {
    "background_fill_color": "white",
    "background_fill_alpha": 0.9,
    "padding": 2,
}
# The gaps between one k's clusters take at most this share of the height.
_ALL_GAPS, _ONE_GAP = 0.2, 0.03
_MOST_FLOWS_A_STEP = 250


def library_script() -> str:
    """BokehJS, from the installed package."""
    return "\n".join(Resources(mode="inline", components=["bokeh"], log_level="warn").js_raw)


def map_chart(found: Map, levels: Sequence[Level], confidence: Floats, ids: Data) -> Any:
    x, y = found.points.T if found.axes else found.points.T.astype(np.float32)
    has_one_unit = found.axes is None or (len(found.axes) == 2 and _are_alike(np.ptp(x), np.ptp(y)))
    plot = _figure(tools="box_zoom,reset", toolbar_location="above", match_aspect=has_one_unit)
    plot.toolbar.logo = None
    if found.axes:
        plot.xaxis.visible, plot.yaxis.visible = True, len(found.axes) == 2
        plot.min_border = 12
        plot.axis.formatter = BasicTickFormatter(power_limit_high=10, power_limit_low=-5)
    plot.toolbar.active_drag = None  # or a finger could not scroll past the map
    names = [shortened(name) for name in ids[found.rows]]
    source = ColumnDataSource({"x": x, "y": y, "name": names})
    size = float(np.clip(220 / np.sqrt(len(x)), 4.5, 11))
    for level in levels:
        labels, column = level.labels[found.rows].astype(np.int32), f"k{level.k}"
        source.data[column] = labels
        tip = f"@name\ncluster @{column}"
        alpha: float | str = 0.8
        if level.role == "chosen" and level.k > 1:
            sure = confidence[found.rows].round(2).astype(np.float32)
            source.data.update(confidence=sure, alpha=0.2 + 0.7 * sure**2)
            tip, alpha = tip + "\nconfidence @confidence{0.00}", "alpha"
        palette = [cluster_colour(cluster) for cluster in range(labels.max() + 1)]
        colour = linear_cmap(column, palette, -0.5, len(palette) - 0.5)
        dots = plot.scatter(
            "x", "y", source=source, size=size, color=colour, alpha=alpha, line_width=0
        )
        dots.tags = [level.k]
        _add_tips(plot, dots, tip)
        if 1 < level.k <= _MOST_NUMBERED:
            centres = _central_rows(found.points, labels)
            texts = labels[centres].astype(str).tolist()
            look = _BADGE | {"padding": 3, "border_line_color": "#56616c", "y_offset": -12}
            plot.text(x[centres], y[centres], texts, **look).tags = [level.k]
    return _as_json(plot)


def _are_alike(width: float, height: float) -> bool:
    return width < 4 * height and height < 4 * width


def _central_rows(points: Floats, labels: Data) -> Any:
    """A row of each cluster, since the centre of a ring lies outside it."""
    frame = pd.DataFrame(points / np.maximum(np.ptp(points, axis=0), 1e-300))
    offsets = frame - frame.groupby(labels).transform("median")
    return (offsets**2).sum(axis=1).groupby(labels).idxmin().to_numpy()


def heatmap_chart(heatmap: Heatmap) -> Any:
    width, height = len(heatmap.rows), len(heatmap.lines)
    plot = _figure(x_range=Range1d(0, width), y_range=Range1d(0, height))
    cells = np.stack([line.colours for line in reversed(heatmap.lines)])
    image = (255 * cells).round().astype(np.uint8).view(np.uint32)[:, :, 0]
    plot.image_rgba([image], x=0, y=0, dw=width, dh=height)
    plot.hspan(y=list(range(1, height)), color="white", line_width=1)
    _mark_clusters(plot, heatmap.clusters, height - 0.5)
    source = ColumnDataSource({"x": np.arange(width, dtype=np.float32) + 0.5, "tip": heatmap.tips})
    columns = plot.vbar("x", 1, height, source=source, alpha=0, color="black", hover_alpha=0.25)
    _add_tips(plot, columns, "@tip")
    return _as_json(plot)


def matrix_chart(result: ConsensusResult) -> Any:
    rows, shares = consensus_matrix(result)
    size, clusters = len(rows), result.labels[rows]
    band = 0.05 * size
    plot = _figure(x_range=Range1d(0, size), y_range=Range1d(0, size + band))
    blues = LinearColorMapper(Blues256[::-1], low=0, high=1, nan_color=MISSING)
    image = shares[::-1].round(2).astype(np.float32)
    plot.image([image], x=0, y=0, dw=size, dh=size, color_mapper=blues)
    numbers, starts, sizes = np.unique(clusters, return_index=True, return_counts=True)
    colours = [cluster_colour(cluster) for cluster in numbers]
    source = ColumnDataSource({"start": starts, "end": starts + sizes, "colour": colours})
    plot.quad("start", "end", size + band, size, source=source, color="colour")
    _mark_clusters(plot, clusters, size + band / 2)
    return _as_json(plot)


def _mark_clusters(plot: Any, clusters: Labels, y: float) -> None:
    """Part the clusters' columns, and number those that are wide enough."""
    numbers, starts, sizes = np.unique(clusters, return_index=True, return_counts=True)
    plot.vspan(x=starts[1:], color="white", line_width=2 if len(numbers) <= _MOST_NUMBERED else 0.5)
    wide = sizes >= len(clusters) / _MOST_NUMBERED
    texts = numbers[wide].astype(str).tolist()
    plot.text((starts + sizes / 2)[wide], y, texts, **_BADGE)


def splits_chart(levels: Sequence[Level]) -> Any:
    bars, bands = split_shapes({level.k: level.labels for level in levels})
    ks, half = [level.k for level in levels], 0.022 * (len(levels) - 1)
    plot = _figure(x_range=Range1d(-4 * half, len(ks) - 1 + 4 * half), y_range=Range1d(1.02, -0.09))
    for step, k in enumerate(ks):
        plot.vstrip([step - 3 * half], [step + 3 * half], color="#e6ecf3").tags = [k]
    plot.text(list(range(len(ks))), -0.05, [f"k={k}" for k in ks], **_NUMBER)

    along = np.linspace(0, 1, 12)
    rise = along**2 * (3 - 2 * along)
    xs = bands["step"].to_numpy()[:, None] + half + (1 - 2 * half) * along
    tops = np.outer(bands["start"], 1 - rise) + np.outer(bands["end"], rise)
    bottoms = tops + bands["height"].to_numpy()[:, None]
    flows = {
        "xs": np.hstack([xs, xs[:, ::-1]]).round(2).tolist(),
        "ys": np.hstack([tops, bottoms[:, ::-1]]).round(4).tolist(),
        "colour": [cluster_colour(cluster) for cluster in bands["target"]],
        "tip": [
            f"{counted(band.rows, 'sample')}\nfrom cluster {band.source} at k = {ks[band.step]}\n"
            f"to cluster {band.target} at k = {ks[band.step + 1]}"
            for band in bands.itertuples()
        ],
    }
    look = {"color": "colour", "alpha": 0.35, "line_width": 0}
    _add_tips(plot, plot.patches("xs", "ys", source=ColumnDataSource(flows), **look), "@tip")

    bars["colour"] = [cluster_colour(cluster) for cluster in bars["cluster"]]
    bars["tip"] = [
        f"cluster {bar.cluster} at k = {ks[bar.step]}\n{counted(bar.rows, 'sample')}"
        for bar in bars.itertuples()
    ]
    source = ColumnDataSource(bars.to_dict("list"))
    drawn = plot.vbar("step", 2 * half, "top", "bottom", source=source, color="colour")
    _add_tips(plot, drawn, "@tip")
    tall = bars[(bars["bottom"] - bars["top"] > 0.02) | (max(ks) <= 12)]
    middles = (tall["top"] + tall["bottom"]) / 2
    texts = tall["cluster"].astype(str).tolist()
    plot.text(tall["step"].tolist(), middles.tolist(), texts, **_BADGE)
    return _as_json(plot)


def _figure(**options: Any) -> Any:
    """Bare axes that fill their box in the page."""
    plain = {"tools": "", "toolbar_location": None, "outline_line_color": None, "min_border": 0}
    plot: Any = figure(sizing_mode="stretch_both", **plain | options)
    plot.axis.visible = plot.grid.visible = False
    return plot


def _add_tips(plot: Any, glyphs: Any, template: str) -> None:
    options = {"limit": 3, "visible": False, "point_policy": "follow_mouse"}
    plot.add_tools(HoverTool(renderers=[glyphs], tooltips=_TIP.format(template), **options))


def _as_json(plot: Any) -> Any:
    """Bokeh numbers its models through the whole process. Here the same chart has the same ids."""
    ids: dict[str, str] = {}

    def renumbered(value: Any, key: str = "") -> Any:
        if isinstance(value, dict):
            return {name: renumbered(part, name) for name, part in value.items()}
        if isinstance(value, list | tuple):
            return [renumbered(part) for part in value]
        return ids.setdefault(value, f"m{len(ids)}") if key in ("id", "root_id") else value

    return renumbered(json_item(plot))


def split_shapes(partitions: Mapping[int, Labels]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A bar for each cluster at each k, and a band for the rows that two clusters share.

    Heights run from 0 to 1. `step` is a k's place, and for a band that of the k at its start.
    """
    table = pd.DataFrame(dict(enumerate(partitions.values())))
    table = table[(table >= 0).all(axis=1)]
    unit = (1 - _ALL_GAPS) / len(table)
    columns = [_stack(table[0].value_counts().sort_index(), unit)]
    bands = []
    for step, following in pairwise(table.columns):
        pairs = table[[step, following]].set_axis(["source", "target"], axis=1)
        flows = pairs.value_counts().rename("rows").reset_index()
        flows["start"] = columns[-1]["top"][flows["source"]].to_numpy()
        # A cluster stands level with where its rows come from, so that few bands cross.
        sizes = flows.groupby("target")["rows"].sum()
        origins = (flows["start"] * flows["rows"]).groupby(flows["target"]).sum() / sizes
        columns.append(_stack(sizes[origins.round(9).sort_values(kind="stable").index], unit))
        flows["end"] = columns[-1]["top"][flows["target"]].to_numpy()
        flows = flows.sort_values(["start", "end"]).assign(step=step, height=flows["rows"] * unit)
        for edge, cluster in (("start", "source"), ("end", "target")):
            flows[edge] += flows.groupby(cluster)["height"].cumsum() - flows["height"]
        bands.append(flows.nlargest(_MOST_FLOWS_A_STEP, "rows"))
    bars = pd.concat(columns, keys=table.columns, names=["step", "cluster"])
    return bars.reset_index(), pd.concat(bands, ignore_index=True)


def _stack(sizes: pd.Series, unit: float) -> pd.DataFrame:
    n_gaps = len(sizes) - 1
    gap = min(_ONE_GAP, _ALL_GAPS / max(n_gaps, 1))
    bottoms = (_ALL_GAPS - n_gaps * gap) / 2 + unit * sizes.cumsum() + gap * np.arange(len(sizes))
    return pd.DataFrame({"rows": sizes, "top": bottoms - unit * sizes, "bottom": bottoms})
