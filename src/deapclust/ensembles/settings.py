"""The tuned numbers of the members' weights."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    # Members with under this share of the weight are a minority.
    minority: float = 0.45
    # A member is fully trusted from this share of the best member's agreement.
    full_trust: float = 0.25
    # Below that, it must agree by this many standard deviations more than a shuffled copy would.
    chance_deviations: float = 4.0
    # A member is tested only if, on its rows, a typical one would pass that mark this many times
    # over.
    test_margin: float = 3.0

    em_steps: int = 100
    # EM ends when a step raises the mean log-likelihood of a row by less than this.
    em_tolerance: float = 1e-4
    # The tables are fitted to an even spread of rows that holds about this many votes, or more
    # if a base cluster would get under this many.
    fitted_votes: int = 500_000
    votes_per_cluster: int = 100
    # Each class of a confusion table starts with this many pseudo-counts, so that a column that
    # labels few rows is taken to be a usual one.
    prior_rows: float = 3.0

    # Before any pair is seen, the log odds of a row whose base clusters all agree, and their
    # variance.
    prior_odds: float = 6.0
    prior_variance: float = 8.0
    # The share of pairs that the base partitions cannot account for.
    pair_noise: float = 0.01
    pair_steps: int = 30

    # With over twice this many votes a row, enough members to cast this many judge the rest,
    judges_per_row: int = 30
    # as far as this many comparisons allow.
    most_comparisons: int = 300_000
    # Bits of disagreement that cut a base cluster's reliability to 1/e, after Huang et al. (2018).
    entropy_scale: float = 0.2
    # The power of a base cluster's own reliability in its weight,
    cluster_power: float = 0.45
    # and of its member's: if no two members have the same k, and if all have.
    member_powers: tuple[float, ...] = (0.7, 4.5)
    # Reliability that rests on this many shared rows counts half.
    half_trust_rows: int = 250

    # The test reads an even spread of rows that holds about this many votes.
    sample_votes: int = 50_000
    # Evidence counts from this many standard deviations.
    name_deviations: float = 3.0
    # Agreement with other names may reach this share of the agreement with the same name.
    most_contradiction: float = 0.15
    # A column lacks a label if it never gives it, where so many such votes would be usual.
    lacking_votes: int = 5
    # Columns differ in k if those that lack a label cast over this share of the votes.
    most_lacking: float = 0.25
    # The model of how members confuse the names has a cell for each base cluster and name.
    most_name_cells: int = 50_000_000

    # The rough partition is fitted to about this many votes, in at most this many steps.
    rough_votes: int = 20_000
    rough_steps: int = 20
    # Past this many base clusters times classes, it is not fitted, and slips count as shared.
    rough_cells: int = 10_000_000
    # A member needs about this many rows to show how it groups them, and a class this many.
    rows_per_member: int = 100
    rows_per_class: int = 20
    # Pairs are taken from at most this many rows.
    paired_rows: int = 1000
    # The correlation up to which slips are independent, and from which they are shared.
    slip_correlations: tuple[float, ...] = (0.03, 0.12)
    # The variance of the classes' log sizes up to which they are equal, and from which they are
    # not.
    size_variances: tuple[float, ...] = (0.05, 0.2)


SETTINGS = Settings()
