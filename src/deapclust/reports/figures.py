"""What all plots and charts share: axes, colours, labels and files."""

import io
from collections.abc import Callable, Sequence
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

from deapclust._base.docstrings import shared_entries
from deapclust.reports.wording import shortened

ACCENT, MUTED, WARM = "#1f5fa8", "#9aa3ad", "#c8501e"
MISSING = "#c9ced4"
LEGEND_BESIDE = {"frameon": False, "fontsize": 8, "loc": "center left", "bbox_to_anchor": (1, 0.5)}
_PAIRS, _FOURS = (
    [to_hex(colour) for colour in mpl.color_sequences[name]] for name in ("tab20", "tab20b")
)
# Strong colours come first, since a pale dot on the map means doubt.
_CLUSTERS = [*_PAIRS[::2], *_FOURS[::4], *_FOURS[2::4], *_PAIRS[1::2]]
_WORDS = [
    *("#332288", "#ddcc77", "#44aa99", "#882255", "#88ccee"),
    *("#999933", "#cc6677", "#117733", "#aa4499", "#f2a97e", "#5b3a1a", "#bbaaee"),
]

plot_entries = shared_entries("""
    Parameters
    ----------
    result : ConsensusResult
        The consensus.
    trials : DataFrame
        The `trials` of a `TuningResult`.
    ax : matplotlib Axes, optional
        Where to draw. By default, a new pyplot figure.

    Returns
    -------
    matplotlib Axes
        The axes drawn on.
    """)


def axes(ax: Axes | None = None) -> Axes:
    """The given axes, or those of a new pyplot figure, without the box around them."""
    if ax is None:
        import matplotlib.pyplot as plt  # picks a backend, which a page has no need of

        ax = plt.subplots(layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def new_figure(columns: int = 1, width: float = 4.6, height: float = 3.6) -> tuple[Figure, Any]:
    """A figure that pyplot does not know of, and its panels. Each has this size, in inches."""
    figure = Figure(figsize=(columns * width, height), layout="constrained")
    return figure, figure.subplots(1, columns, squeeze=False)[0]


def render(figure: Figure, kind: str = "png") -> bytes:
    """A figure as the content of a file of that kind, which is the same on every run."""
    buffer = io.BytesIO()
    undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(kind)
    # Many publishers refuse matplotlib's default, Type 3 fonts.
    with mpl.rc_context({"svg.hashsalt": "deapclust", "pdf.fonttype": 42}):
        figure.savefig(buffer, format=kind, dpi=130, metadata=undated)
    return buffer.getvalue()


def draw(
    plot: Callable[..., Any], data: Sequence[Any], size: tuple[float, float], kind: str = "png"
) -> bytes:
    """Call `plot(*data, ax=ax)` on a figure of its own, of `size` inches, and render it."""
    figure, (ax,) = new_figure(1, *size)
    plot(*data, ax=ax)
    return render(figure, kind)


def draw_svg(plot: Callable[..., Any], data: Sequence[Any], size: tuple[float, float]) -> bytes:
    """As `draw`, for a page: the text stays text, and the browser picks its font."""
    with mpl.rc_context({"svg.fonttype": "none"}):
        return draw(plot, data, size, "svg")


def plain(text: object, max_length: int = 28) -> str:
    """Make a user's text fit for a label: short, and not read as mathematics."""
    return shortened(text, max_length).replace("$", r"\$")


def colours(n: int) -> Any:
    """Red, green, blue and opacity for `n` categories. They repeat after 20."""
    palette = mpl.colormaps["tab10" if n <= 10 else "tab20"]
    return palette([place % palette.N for place in range(n)])


def cluster_colour(cluster: int) -> str:
    """The same in every chart of a report, and at every k."""
    return _CLUSTERS[cluster % len(_CLUSTERS)]


def word_colours(first: int) -> list[str]:
    """Colours for an annotation's words, unlike the clusters', from the `first` on."""
    first %= len(_WORDS)
    return [*_WORDS[first:], *_WORDS[:first]]
