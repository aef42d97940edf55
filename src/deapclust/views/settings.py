"""The tuned numbers of the views."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    # Numbers are cut into this many bins of equal size, and words beyond this many are pooled.
    bins: int = 4
    most_words: int = 20
    # The chance that a column which is unrelated to all the others is taken for related.
    false_alarm: float = 0.005

    # In a table of more columns than this, no discrete one can take over.
    most_partners: int = 200
    # Answers repeat their patterns if at most this many items are this share of the columns.
    most_items: int = 12
    item_share: float = 0.8
    # Whole numbers may be codes if they are no more than this.
    most_codes: int = 6
    # Discrete columns with this much association say one thing twice, as city and country do.
    repeating: float = 0.9
    # A mixture must gain this much log-likelihood a parameter. AIC's 1 sees clusters in one cloud,
    # and BIC's misses rings.
    parameter_cost: float = 2.0
    # A discrete column's variance is at most this multiple of a usual column's.
    most_variance: float = 1.5

    most_dimensions: int = 50
    # A direction with under this share of the first one's variance is rounding, or not Euclidean.
    least_variance: float = 1e-3

    # A gap takes the mean of this many similar rows.
    donors: int = 5
    # They are sought among enough rows to make about this many pairs with the gaps, within bounds.
    donor_pairs: int = 100_000_000
    least_candidates: int = 100
    most_candidates: int = 1000

    # Logs are taken of values with more skew than this, if they at least halve it.
    skewed: float = 1.0
    # Before logs, values with zeros among them are raised by this quantile of the positive ones.
    lift_quantile: float = 0.05
    # Values on both sides of zero get arcsinh, which is linear to this many median negative ones.
    cofactor: float = 3.0
    # It hardly bends a cloud around zero, so chance would decide but for this gain in likelihood.
    least_gain: float = 8.0
    # A wide table is always raised, and by more: its low intensities are mostly noise.
    wide_lift_quantile: float = 0.25

    # Columns share a unit if the widest range is under this many narrow ones, times the root of
    # their number. A column much wider than that would outweigh all the others together.
    same_unit: float = 2.5

    # One of several tables counts from this many deviations beyond noise, and in full from twice.
    deviations: float = 3.0


SETTINGS = Settings()
