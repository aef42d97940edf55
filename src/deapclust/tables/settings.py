"""The tuned numbers of the Profile."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    # A wide table is judged on about this many cells, but on no fewer rows than this.
    judged_cells: int = 2_000_000
    least_rows: int = 200
    # A few cells are the root of their number, over this: under a group of 0.1% in a long table.
    few_divisor: float = 8.0
    # They are wild beyond a gap of this many times the others' range.
    wild_gap: float = 4.0
    # Counts have a mean of this many medians, and this share of columns rises with the totals.
    long_tail: float = 1.5
    rising_share: float = 0.75
    # A value is rare if the commonest has this many times its rows.
    rare: float = 10.0
    # A column is discrete if this share of its rows have a value that is not rare, and two rows
    # tie with this chance.
    usual_share: float = 0.67
    heaped_ties: float = 0.05
    # A scale has at most this many points, this many rows for each, and steps within this ratio.
    most_points: int = 12
    rows_a_point: int = 5
    most_unevenness: float = 10.0


SETTINGS = Settings()
