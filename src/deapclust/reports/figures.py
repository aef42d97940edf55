"""What all plots share."""

import io
from collections.abc import Callable, Sequence
from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure

ACCENT, MUTED, WARM = "#1f5fa8", "#9aa3ad", "#c8501e"
LEGEND_BESIDE = {"frameon": False, "fontsize": 8, "loc": "center left", "bbox_to_anchor": (1, 0.5)}


def axes(ax: Any = None) -> Any:
    """Prepare axes for a plot, without the box around them.

    Parameters
    ----------
    ax : matplotlib Axes, optional
        Where to draw. By default, a new pyplot figure.

    Returns
    -------
    matplotlib Axes
        The given axes, or the new ones.
    """
    if ax is None:
        import matplotlib.pyplot as plt  # picks a backend, which a page has no need of

        ax = plt.subplots(layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def new_figure(columns: int = 1, width: float = 4.6, height: float = 3.6) -> tuple[Figure, Any]:
    """Make a figure that pyplot does not know of.

    Parameters
    ----------
    columns : int, default=1
        The number of panels, side by side.
    width, height : float
        The size of each panel, in inches.

    Returns
    -------
    figure : matplotlib Figure
        The figure.
    panels : ndarray of matplotlib Axes
        Its axes, from left to right.
    """
    figure = Figure(figsize=(columns * width, height), layout="constrained")
    return figure, figure.subplots(1, columns, squeeze=False)[0]


def render(figure: Figure, kind: str = "png") -> bytes:
    """Turn a figure into a file's content, which is the same on every run.

    Parameters
    ----------
    figure : matplotlib Figure
        The figure.
    kind : str, default="png"
        The file format, such as "png", "svg" or "pdf".

    Returns
    -------
    bytes
        The content.
    """
    buffer = io.BytesIO()
    undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(kind)
    # Many publishers refuse matplotlib's default, Type 3 fonts.
    with mpl.rc_context({"svg.hashsalt": "deapclust", "pdf.fonttype": 42}):
        figure.savefig(buffer, format=kind, dpi=130, metadata=undated)
    return buffer.getvalue()


def draw(
    plot: Callable[..., Any], data: Sequence[Any], size: tuple[float, float], kind: str = "png"
) -> bytes:
    """Draw one plot on a figure of its own, and render it.

    Parameters
    ----------
    plot : callable
        Called as ``plot(*data, ax=ax)``.
    data : sequence
        The plot's arguments.
    size : tuple of float
        The width and the height, in inches.
    kind : str, default="png"
        The file format.

    Returns
    -------
    bytes
        The file's content.
    """
    figure, (ax,) = new_figure(1, *size)
    plot(*data, ax=ax)
    return render(figure, kind)


def draw_svg(plot: Callable[..., Any], data: Sequence[Any], size: tuple[float, float]) -> bytes:
    """As `draw`, for a page: the text stays text, and the browser picks its font."""
    with mpl.rc_context({"svg.fonttype": "none"}):
        return draw(plot, data, size, "svg")


def plain(text: object, max_length: int = 28) -> str:
    """Make a user's text fit for a label: short, and not read as mathematics.

    Parameters
    ----------
    text : object
        Any name.
    max_length : int, default=28
        Longer text is cut, and ends in an ellipsis.

    Returns
    -------
    str
        The label.
    """
    label = str(text)
    if len(label) > max_length:
        label = label[: max_length - 1] + "…"
    return label.replace("$", r"\$")


def colours(n: int) -> Any:
    """Pick colours for categories. They repeat after 20.

    Parameters
    ----------
    n : int
        The number of categories.

    Returns
    -------
    ndarray of shape (n, 4)
        Red, green, blue and opacity.
    """
    palette = mpl.colormaps["tab10" if n <= 10 else "tab20"]
    return palette([place % palette.N for place in range(n)])
