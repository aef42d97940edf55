"""The picture of a Pareto front."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from deapclust._base.arrays import Floats
from deapclust._base.errors import InputError
from deapclust.custom_operators import pareto_front
from deapclust.partitions.sequences import same_partition
from deapclust.reports.figures import ACCENT, WARM, axes, plain, plot_entries


@plot_entries
def plot_pareto_front(
    found: Any, ax: Axes | None = None, names: Sequence[str] | None = None
) -> Axes:
    """Draw a front: as points under two objectives, and as parallel coordinates under more.

    Parameters
    ----------
    found : ConsensusResult or sequence of Individual
        A result under several objectives, whose compromise is marked. Or evaluated individuals,
        such as a population or a `ParetoFront`, of which the dominated are left out.
    names : sequence of str, optional
        The objectives' names. A result knows its own.
    """
    is_result = hasattr(found, "front")
    front: Any = found.front if is_result else pareto_front(found)
    scores = np.array([one.scores if is_result else one.fitness.values for one in front])
    if scores.ndim < 2 or scores.shape[1] < 2:
        raise InputError("a front needs two objectives or more; search with nsga2 or nsga3")
    if is_result:
        signs = [sign for _, sign in found.aims]
        names = names or [name for name, _ in found.aims]
    else:
        signs = list(np.sign(front[0].fitness.weights))
        names = names or [f"objective {place + 1}" for place in range(len(signs))]
    if len(names) != len(signs):
        raise InputError(f"{len(names)} names do not fit {len(signs)} objectives")
    is_chosen = np.array([is_result and same_partition(one.labels, found.labels) for one in front])

    ax = axes(ax)
    draw = _draw_points if len(signs) == 2 else _draw_lines
    draw(ax, scores, is_chosen, [plain(name) for name in names], signs)
    if is_chosen.any():
        ax.legend(fontsize=8, loc="lower right", bbox_to_anchor=(1, 1))
    return ax


def _draw_points(ax: Axes, scores: Floats, is_chosen: Any, names: list[str], signs: Any) -> None:
    x, y = scores.T
    ax.scatter(x, y, color=ACCENT, s=22)
    ax.scatter(x[is_chosen], y[is_chosen], color=WARM, s=60, label="compromise")
    across, up = (
        f"{name} ({'higher' if sign > 0 else 'lower'} is better)"
        for name, sign in zip(names, signs, strict=True)
    )
    ax.set(xlabel=across, ylabel=up)
    ax.ticklabel_format(useOffset=False)


def _draw_lines(ax: Axes, scores: Floats, is_chosen: Any, names: list[str], signs: Any) -> None:
    """A line for each partition. Each objective runs from its worst on the front up to its best."""
    signed, places = scores * signs, range(len(names))
    best, worst, span = signed.max(axis=0), signed.min(axis=0), np.ptp(signed, axis=0)
    heights = 1 - (best - signed) / np.where(span > 0, span, 1)
    ax.plot(heights.T, color=ACCENT, alpha=0.5, linewidth=1, marker=".")
    for line in heights[is_chosen]:
        ax.plot(line, color=WARM, linewidth=2.5, marker="o", label="compromise")
    for place, sign in zip(places, signs, strict=True):
        for value, height in ((best[place], 1.07), (worst[place], -0.07)):
            ax.text(place, height, f"{sign * value:.4g}", ha="center", va="center", fontsize=8)
    ax.set_xticks(places, names)
    ax.set_yticks([0, 1], ["worst", "best"])
    ax.set(ylim=(-0.14, 1.14), xlim=(-0.2, len(names) - 0.8))
