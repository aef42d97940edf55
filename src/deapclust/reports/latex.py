"""Result tables for a paper. They need the booktabs package."""

import pandas as pd

from deapclust.reports.page import cell_text, ties

_ESCAPES = str.maketrans(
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


def to_latex(
    means: pd.DataFrame, maximise: bool, caption: str, ranks: pd.Series | None = None
) -> str:
    """A row a dataset, with its best value in bold."""

    def line(name: object, cells: list[str]) -> str:
        return " & ".join([_escape(name), *cells]) + r" \\"

    lines = [
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{_escape(caption)}}}",
        rf"\begin{{tabular}}{{l{'r' * means.shape[1]}}}",
        r"\toprule",
        line("dataset", [_escape(name) for name in means]),
        r"\midrule",
    ]
    for name, row in means.iterrows():
        winner = row.max() if maximise else row.min()
        lines.append(
            line(
                name,
                [rf"\textbf{{{cell_text(v)}}}" if ties(v, winner) else cell_text(v) for v in row],
            )
        )
    if ranks is not None:
        lines += [r"\midrule", line("mean rank", [f"{ranks[name]:.2f}" for name in means])]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", r"\end{table}", ""])


def _escape(text: object) -> str:
    return str(text).translate(_ESCAPES)
