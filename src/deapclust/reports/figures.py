"""What all plots share."""

import io
from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure

ACCENT, MUTED, WARM = "#1f5fa8", "#9aa3ad", "#c8501e"


def axes(ax: Any = None) -> Any:
    """The given axes, or new ones from pyplot, without the box around them."""
    if ax is None:
        import matplotlib.pyplot as plt  # picks a backend, which a page has no need of

        ax = plt.subplots(layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def new_figure(columns: int = 1, width: float = 4.6, height: float = 3.6) -> tuple[Figure, Any]:
    figure = Figure(figsize=(columns * width, height), layout="constrained")
    return figure, figure.subplots(1, columns, squeeze=False)[0]


def render(figure: Figure, kind: str = "png") -> bytes:
    """The figure's bytes, the same on every run."""
    buffer = io.BytesIO()
    undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(kind)
    with mpl.rc_context({"svg.hashsalt": "deapclust"}):
        figure.savefig(buffer, format=kind, dpi=130, metadata=undated)
    return buffer.getvalue()


def plain(text: object, most: int = 28) -> str:
    """A user's text as a label: short, and not read as mathematics."""
    text = str(text)
    return (text if len(text) <= most else text[: most - 1] + "…").replace("$", r"\$")


def colours(n: int) -> Any:
    palette = mpl.colormaps["tab10" if n <= 10 else "tab20"]
    return palette([place % palette.N for place in range(n)])
