"""Telling junk base partitions from real ones, by their agreement with the judges."""

import numpy as np

from deapclust._base.arrays import Floats, Ints, Mask
from deapclust.ensembles.settings import SETTINGS
from deapclust.partitions.comparing import Comparison


def pair_weights(comparison: Comparison, judges: Ints) -> Floats:
    """The pairs of rows behind each comparison; 0 for one that is no evidence."""
    rows = comparison.rows
    could_differ = (rows > 2) & (comparison.chance_deviation > 1e-9)
    pairs = np.where(could_differ, rows * (rows - 1) / 2, 0)
    pairs[judges, np.arange(len(judges))] = 0
    return pairs


def is_only_chance(comparison: Comparison, pairs: Floats) -> bool:
    """Whether the members as a whole agree no more than shuffled ones would."""
    compared = pairs > 0
    ari, deviation = comparison.ari[compared], comparison.chance_deviation[compared]
    if (ari > 0.999).all():
        return False
    weights = pairs[compared]
    # Under shuffling, different pairs of members are uncorrelated; each pair is listed twice.
    return bool((weights * ari).sum() <= 3 * np.sqrt(2 * ((weights * deviation) ** 2).sum()))


def gate_members(
    comparison: Comparison, judges: Ints, is_copy: Mask, member_weights: Floats
) -> Floats:
    """Each member's weight: the user's, lowered or 0 if it hardly agrees with the judges.

    `is_copy` tells which members are the same partition as which judges.
    """
    all_pairs = pair_weights(comparison, judges)
    if is_only_chance(comparison, all_pairs):
        return member_weights
    ari = np.nan_to_num(comparison.ari)
    deviation = np.nan_to_num(comparison.chance_deviation)
    n_copies = _minority_copies(comparison, all_pairs, is_copy, member_weights[judges], judges)
    is_repeated = n_copies > 1
    is_own_copy = is_copy & is_repeated[:, None]
    pairs = all_pairs * ~is_own_copy / n_copies[judges]

    agreement = _mean(ari, pairs)
    by_chance = SETTINGS.chance_deviations * _deviation_of_mean(deviation, pairs, agreement.max())
    is_significant = agreement > by_chance
    typical = np.median(agreement[is_significant]) if is_significant.any() else 0
    # A member with too few rows to tell has the benefit of the doubt, unless it is repeated.
    is_tested = ((SETTINGS.test_margin * by_chance < typical) | is_repeated) & pairs.any(axis=1)

    trust = _trust(agreement, is_tested)
    is_junk = (trust < 1) & ~is_significant
    gate = member_weights * np.where(is_junk, 0, trust)
    is_outvoted = _outvoted(ari, deviation, all_pairs, gate[judges], judges)
    gate[is_tested & is_outvoted] = 0
    if (gate[judges] == 0).any():  # junk must not affect how the rest are judged
        pairs = pairs * (gate[judges] > 0)
        agreement = (gate > 0) * _mean(ari, pairs)
        gate = (gate > 0) * member_weights * _trust(agreement, is_tested & pairs.any(axis=1))
    return gate


def _minority_copies(
    comparison: Comparison, pairs: Floats, is_copy: Mask, judge_weights: Floats, judges: Ints
) -> Ints:
    """For each member, how many judges are its copies and so are no evidence for it; at least 1.

    Copies do count as agreement if they are no minority, or if nothing else agrees.
    """
    is_minority = (is_copy * judge_weights).sum(axis=1) < SETTINGS.minority * judge_weights.sum()
    n_copies = np.where(is_minority, np.maximum(is_copy.sum(axis=1), 1), 1)
    among_single = pairs * (n_copies[:, None] == 1) * (n_copies[judges] == 1)
    if not among_single.any() or is_only_chance(comparison, among_single):
        return np.ones(len(is_copy), np.int64)
    return n_copies


def _mean(values: Floats, weights: Floats) -> Floats:
    means: Floats = (values * weights).sum(axis=1) / np.maximum(weights.sum(axis=1), 1e-300)
    return means


def _deviation_of_mean(deviation: Floats, pairs: Floats, correlation: float) -> Floats:
    """How far a shuffled member's mean ARI strays. Judges that agree do not average out."""
    n_judges = np.maximum(np.count_nonzero(pairs, axis=1), 1)
    share: Floats = np.sqrt(np.clip(1 / n_judges + correlation, 0, 1))
    return share * _mean(deviation, pairs)


def _trust(agreement: Floats, is_tested: Mask) -> Floats:
    best = agreement.max()
    if best <= 0:
        return np.ones(len(agreement))
    return np.where(is_tested, np.clip(agreement / (SETTINGS.full_trust * best), 0, 1), 1)


def _outvoted(
    ari: Floats, deviation: Floats, pairs: Floats, judge_weights: Floats, judges: Ints
) -> Mask:
    """Members that only a minority agrees with, where others have a majority behind them.

    Near copies of one junk column agree with each other, and so pass the first test.
    """
    itself = judges, np.arange(len(judges))
    agrees = (ari > SETTINGS.chance_deviations * deviation) | (ari > 0.5)
    agrees[itself] = True
    pairs = pairs.copy()
    pairs[itself] = pairs[judges].max(axis=1)
    agreeing_share = _mean(agrees.astype(np.float64), pairs * judge_weights)
    is_compared = np.count_nonzero(pairs, axis=1) > 2
    is_minority = (agreeing_share < SETTINGS.minority) & is_compared
    is_majority = agreeing_share[judges] > 1 - SETTINGS.minority
    if 2 * judge_weights[is_majority].sum() <= judge_weights.sum():
        return np.zeros(len(ari), np.bool_)
    # Few rows make real agreement insignificant too, but then it is not close to zero.
    is_unrelated = _mean(ari - deviation, pairs * is_majority) < 0
    outvoted: Mask = is_minority & is_unrelated
    return outvoted
