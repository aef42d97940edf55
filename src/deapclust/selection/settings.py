"""The tuned numbers of the choice of k."""

from dataclasses import dataclass


@dataclass(frozen=True)
class LadderSettings:
    # Each rung has this many times the clusters of the last. `auto` goes up to `most_k`,
    widening: float = 1.25
    most_k: int = 110
    # or until this share of a usual cluster's links leave it.
    most_cut: float = 0.4
    # The sample of features has this many rows for each cluster of the highest k.
    rows_per_cluster: int = 20
    n_repeats: int = 3
    # More runs at once would mostly be of rungs that are never reached.
    most_threads: int = 4
    # What the log of the gap, and stability, count for beside the agreement with the other rungs.
    gap_worth: float = 0.15
    stability_worth: float = 0.35
    # Cuts under this share of one link are alike: whether it crosses, or not, is chance.
    least_cut: float = 0.25
    # Another k is named as a level only if it has a gap this wide.
    clear_gap: float = 1.7


@dataclass(frozen=True)
class Settings:
    """Of the constraints' say in k."""

    # Another k is taken only if its consensus breaks this many fewer pairs.
    least_mended: int = 3
    # The pairs judge this many of the best fits, and then at most this many steps from the winner.
    fits_judged: int = 4
    most_pair_steps: int = 8


LADDER, SETTINGS = LadderSettings(), Settings()


def above(k: int) -> int:
    """The next rung."""
    return max(k + 1, round(LADDER.widening * k))
