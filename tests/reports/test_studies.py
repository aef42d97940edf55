import pandas as pd

from deapclust.reports.figures import ACCENT, new_figure
from deapclust.reports.studies import plot_critical_difference


def test_bars_join_the_longest_stretches_that_do_not_differ():
    names = [f"an algorithm with a very long name {number}" for number in range(4)]
    ax = plot_critical_difference(pd.Series([1, 1.5, 2.2, 4], names), 1, new_figure()[1][0])
    bars = [list(line.get_xdata()) for line in ax.lines if line.get_color() == ACCENT]
    assert bars == [[1, 1.5], [1.5, 2.2]]
    assert sorted(text.get_text().strip() for text in ax.texts) == [
        f"an algorithm …ry long name {number} ({rank})"
        for number, rank in enumerate(["1.00", "1.50", "2.20", "4.00"])
    ]
