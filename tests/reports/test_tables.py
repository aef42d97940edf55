import numpy as np
import pandas as pd

from deapclust.reports.tables import to_latex

EXPECTED = r"""\begin{table}
\centering
\caption{100\% of ari\_to\_truth}
\begin{tabular}{lrr}
\toprule
dataset & a\_b & \textless{}c\textgreater{} \\
\midrule
{[}1] \& \textbackslash{}x & \textbf{0.3} & \textbf{0.3} \\
mean rank & 2,000 & \textbf{1.5} \\
gap &  & \textbf{7} \\
failed &  &  \\
\midrule
mean rank & 1.75 & 1.25 \\
\bottomrule
\end{tabular}
\end{table}
"""


def test_latex_is_escaped_and_the_best_cells_are_bold():
    means = pd.DataFrame(
        {"a_b": [0.3, 2000, np.nan, np.nan], "<c>": [0.1 + 0.2, 1.5, 7, np.nan]},
        index=["[1] & \\x", "mean rank", "gap", "failed"],
    )
    ranks = pd.Series({"<c>": 1.25, "a_b": 1.75})
    assert to_latex(means, False, "100% of ari_to_truth", ranks) == EXPECTED
    assert r"\textbf{2,000} & 1.5" in to_latex(means, True, "caption")
