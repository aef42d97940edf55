"""The tuned numbers of the choice of k."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    # Another k is taken only if its consensus breaks this many fewer pairs.
    least_mended: int = 3
    # The pairs judge this many of the best fits, and then at most this many steps from the winner.
    fits_judged: int = 4
    most_pair_steps: int = 8

    # `auto` tries up to this many clusters in features, and leaves each about this many rows.
    most_usual_k: int = 110
    least_cluster_rows: int = 3
    # Another k is real too if it has a gap this wide, and a cut under this share of the null's.
    clear_gap: float = 3.5
    clean_cut: float = 0.5

    # The neighbours and the order of each search for communities: in one graph, and in each of two.
    narrow_searches: tuple[tuple[int, int], ...] = ((5, 0), (10, 0), (10, 1), (20, 0), (30, 0))
    wide_searches: tuple[tuple[int, int], ...] = ((5, 0), (10, 0), (30, 0))
    # Cuts under this are alike: whether one edge crosses, or none, is chance.
    least_cut: float = 3e-4
    # What Ward's gap and modularity count for in the fit, beside the gap in the cut.
    ward_worth: float = 0.2
    modularity_worth: float = 4.0
    # Chance makes smaller gaps among many clusters, so Ward's counts more by this power of k / 2.
    ward_power: float = 0.35
    # A Gaussian with the covariance of wide data has much of its clusters' modularity.
    wide_null_share: float = 0.7
    ward_rows: int = 2000
    step_filled: float = 0.85
    # The null is drawn often enough to make about this many rows, and cut at this many values of k.
    null_rows: int = 3000
    most_null_draws: int = 8
    null_ks: int = 12

    # Cuts under this are alike.
    least_label_cut: float = 0.002
    # What the explained entropy counts for in the fit, beside the gap in the cut.
    explained_worth: float = 15.0
    # The power of the entropy in that. Without it, merging true clusters would cost nothing.
    fineness_worth: float = 0.08
    # A cluster is real if its rows' share of the votes is this much of the usual one.
    real: float = 0.4
    # The scan goes down by merging clusters, but starts afresh across a longer step than this.
    most_merges: int = 5

    # With fewer rows than this for each feature, the only null is Gaussian.
    rows_per_feature: int = 5

    # A wider gap than this counts no more, so that a coarse level does not hide a real finer one.
    most_gap: float = 5.0

    tested_rows: int = 1000
    tested_features: int = 50
    tested_ks: tuple[int, ...] = (2, 3, 4, 6, 10, 16, 30, 60, 100)
    # The nulls are drawn often enough to make about this many rows in all, within bounds for each.
    drawn_rows: int = 3000
    least_draws: int = 6
    most_draws: int = 40
    # The chance, at one k, that structureless data passes for clustered.
    false_alarm: float = 0.002
    # No null fits exactly, so on many rows the data must also be tighter by this share.
    least_gain: float = 0.05


SETTINGS = Settings()
