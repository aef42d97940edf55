"""The tuned numbers of trust and explanation."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    # A batch has at least this many rows, on average. Smaller groups are more likely replicates.
    rows_per_batch: int = 4
    # Numbers or dates with no more values than this may be the codes of groups.
    most_codes: int = 50

    # The chi-squared distribution fits if every cell is expected to hold this many rows.
    least_expected: int = 5
    # A table for a test has at most this many levels. Rarer words, and near numbers, are pooled.
    most_levels: int = 100
    # Shuffling ends once this many tables are as extreme (Besag and Clifford, 1991), or at a
    # budget.
    enough_extreme: int = 50
    shuffles_at_once: int = 250
    shuffled_cells: int = 4_000_000
    least_shuffles: int = 2000
    most_shuffles: int = 20_000

    # The expectation for a row counts as this many repeats.
    expectation_worth: int = 3

    # Shares of a column's variance between the clusters: enough to be repeated, and little.
    much: float = 0.5
    little: float = 0.1
    # In a wider table, no one column can decide the clusters unless the user has made it.
    most_dominated_columns: int = 200

    # Robustness scores every base partition, or an even spread of this many: fewer in a table
    # with many votes.
    members_scored: tuple[int, ...] = (100, 20)
    votes: tuple[int, ...] = (100_000, 1_000_000)

    # Another treatment of the features is tried on about this many rows.
    treated_rows: int = 1000
    # This many columns in one unit may be a curve, whose shape matters more than its level.
    curve: int = 12


SETTINGS = Settings()
