"""Tables of results, as text for a page or a paper."""

import numpy as np
import pandas as pd

from deapclust._base.arrays import Mask

MARKS = {"better": "+", "no difference": "", "worse": "-"}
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


def best_cells(means: pd.DataFrame, maximise: bool) -> Mask:
    """Where the best value of each row stands, and those that tie with it."""
    best = means.max(axis=1) if maximise else means.min(axis=1)
    ties: Mask = np.isclose(means.to_numpy(), best.to_numpy()[:, None], rtol=1e-9, atol=1e-12)
    return ties


def result_cells(
    means: pd.DataFrame,
    deviations: pd.DataFrame | None = None,
    verdicts: pd.DataFrame | None = None,
) -> list[list[tuple[str, str, str]]]:
    """Each cell's mean, deviation and mark, as text that is empty for what is missing.

    All numbers have the same decimals. The three tables have the same shape.
    """
    decimals, nothing = _decimals(means), means * np.nan

    def text(value: float) -> str:
        return "" if np.isnan(value) else f"{value:z,.{decimals}f}"

    tables = (nothing if each is None else each for each in (means, deviations, verdicts))
    return [
        [
            (text(mean), text(sd), MARKS.get(verdict, ""))
            for mean, sd, verdict in zip(*row, strict=True)
        ]
        for row in zip(*(table.to_numpy() for table in tables), strict=True)
    ]


def _decimals(means: pd.DataFrame) -> int:
    """Enough for four digits in the middling row, and for two in the smallest."""
    sizes = means.abs().max(axis=1)
    powers = np.floor(np.log10(sizes[sizes > 0]))
    return int(np.clip(max(3 - powers.median(), 1 - powers.min()), 0, 10)) if len(powers) else 0


def to_latex(
    means: pd.DataFrame,
    maximise: bool,
    caption: str,
    footer: pd.DataFrame | None = None,
    deviations: pd.DataFrame | None = None,
    verdicts: pd.DataFrame | None = None,
) -> str:
    """A `table` environment for booktabs, with the best value of each row in bold.

    `caption` and the further rows in `footer` are plain text.
    """

    def typeset(mean: str, deviation: str, mark: str, is_best: bool) -> str:
        mean = mean.replace("-", "$-$")
        text = rf"\textbf{{{mean}}}" if is_best else mean
        text += rf" $\pm$ {deviation}" if deviation else ""
        if verdicts is None or not mean:
            return text
        return text + (f"$^{{{mark}}}$" if mark else r"$^{\phantom{+}}$")  # keeps digits in line

    cells = zip(result_cells(means, deviations, verdicts), best_cells(means, maximise), strict=True)
    texts = [[typeset(*cell, best) for cell, best in zip(*row, strict=True)] for row in cells]
    table = pd.DataFrame(texts, list(map(_escape, means.index)), means.columns)
    if footer is not None and len(footer):
        # Styler draws no rule between rows, so the row's name brings its own.
        first, *others = map(_escape, footer.index)
        table = pd.concat([table, footer.map(_escape).set_axis([f"\\midrule\n{first}", *others])])
    styler = table.rename(columns=_escape).rename_axis(columns="dataset").style
    layout = {"column_format": "l" + "r" * means.shape[1], "position_float": "centering"}
    return str(styler.to_latex(caption=_escape(caption), hrules=True, **layout))


def _escape(text: object) -> str:
    return str(text).translate(_LATEX_ESCAPES)
