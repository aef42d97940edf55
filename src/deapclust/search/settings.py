"""The tuned numbers of the default searches."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    # So many starts must end alike, on summaries or on clusters that lie far apart.
    n_agreeing: int = 5
    # On other clusters all founders must, and so many generations must then find nothing better.
    n_confirming: int = 5
    # The relative difference within which sums of squares are alike: on all rows, and on a summary.
    sse_tolerance: float = 1e-6
    summary_tolerance: float = 1e-4
    # The rows of a summary.
    summary_rows: int = 1000
    summary_rows_per_cluster: int = 100
    # A table is long if it has so many times the rows of its summary.
    long_table: int = 4
    # A long table's search ends when so many generations together gain less than this share.
    # With fewer, it sometimes ends above the best of ten plain k-means runs.
    n_generations: int = 4
    least_gain: float = 1e-3

    # The search sees about this many distinct rows, or this many a cluster if that is more,
    search_rows: int = 10_000
    rows_per_cluster: int = 50
    # and enough members to cast this many votes a row.
    search_votes: int = 100
    # If most of a few starts on a small sample end alike, a long search has nothing to find.
    pilot_rows: int = 1000
    pilot_starts: int = 6
    pilot_mutations: int = 2
    # A sample of members ranks close rivals unsurely, so this many are finished on all members.
    finalists: int = 4
    # It also misplaces small groups of rows that no single move frees, so the best is mutated
    # there.
    last_mutations: int = 3

    # Scores this close differ by a few rows on a border.
    alike: float = 1e-4
    # So many starts must end at the best score. Three often agree on a partition that can be
    # beaten.
    agreeing: int = 4

    # A light run has this share of one round of a recipe's members.
    light_share: float = 0.55
    # A repeat sees this share of the rows.
    row_share: float = 0.8
    # Repeats are drawn from about this many rows of features, or this many a cluster.
    feature_rows: int = 5000
    repeated_rows_per_cluster: int = 25
    # There are enough repeats to cluster about this many rows in all, within bounds.
    repeated_rows: int = 8000
    least_repeats: int = 6
    most_repeats: int = 16
    # A sample of features has at least this many rows of each cluster that has them.
    least_cluster_rows: int = 5


SETTINGS = Settings()
