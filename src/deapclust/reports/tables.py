"""Tables of results, as text for a page or a paper."""

import numpy as np
import pandas as pd

from deapclust._base.arrays import Mask

# Styler's own escaping skips captions, and leaves < > | [ and * as they are.
_LATEX_ESCAPES = str.maketrans(
    {sign: "\\" + sign for sign in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "[": "{[}",
        "*": "{*}",
        "\n": " ",
    }
)


def cell_text(value: object, digits: str = ".4g") -> str:
    """Format one cell.

    Parameters
    ----------
    value : object
        The cell's value.
    digits : str, default=".4g"
        The format of a float. Those from a thousand to a billion are written out whole.

    Returns
    -------
    str
        The text, not escaped. It is empty for NaN.
    """
    if not isinstance(value, float):
        return str(value)
    if np.isnan(value):
        return ""
    return f"{value:,.0f}" if 1e3 <= abs(value) < 1e9 else f"{value:{digits}}"


def best_cells(means: pd.DataFrame, maximise: bool) -> Mask:
    """Find the best value in each row, and those that tie with it.

    Parameters
    ----------
    means : DataFrame
        A row a dataset, and a column an algorithm.
    maximise : bool
        Whether higher is better.

    Returns
    -------
    ndarray of bool
        Of the same shape as `means`.
    """
    best = means.max(axis=1) if maximise else means.min(axis=1)
    ties: Mask = np.isclose(means.to_numpy(), best.to_numpy()[:, None], rtol=1e-9, atol=1e-12)
    return ties


def to_latex(
    means: pd.DataFrame, maximise: bool, caption: str, ranks: pd.Series | None = None
) -> str:
    r"""Typeset a table of results, with the best value of each row in bold.

    Parameters
    ----------
    means : DataFrame
        A row a dataset, and a column an algorithm.
    maximise : bool
        Whether higher is better.
    caption : str
        Plain text.
    ranks : Series, optional
        Each algorithm's mean rank, for a last row.

    Returns
    -------
    str
        A ``table`` environment. It needs the booktabs package.

    Examples
    --------
    >>> import pandas as pd
    >>> from deapclust.reports.tables import to_latex
    >>> means = pd.DataFrame({"ga": [0.5], "pso": [0.75]}, index=["iris"])
    >>> print(to_latex(means, True, "ARI").splitlines()[7])
    iris & 0.5 & \textbf{0.75} \\
    """
    bold = np.where(best_cells(means, maximise), "textbf:--rwrap", "")
    styler = means.rename_axis(index=None, columns="dataset").style
    styler.format(cell_text).apply(lambda _: bold, axis=None)
    styler.format_index(_escape, axis="index").format_index(_escape, axis="columns")
    if ranks is not None:
        # Styler draws no rule between rows, so the row's name brings its own.
        footer = ranks[means.columns].to_frame("\\midrule\nmean rank").T
        styler.concat(footer.style.format("{:.2f}"))
    return str(styler.to_latex(caption=_escape(caption), position_float="centering", hrules=True))


def _escape(text: object) -> str:
    return str(text).translate(_LATEX_ESCAPES)
