"""What a user should be told about a consensus, in sentences."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from deapclust._base.arrays import Floats, Labels, Mask, Matrix
from deapclust._base.errors import counted, listing
from deapclust._base.notes import notes_on
from deapclust.assessment.settings import SETTINGS
from deapclust.constraints.constraints import Constraints
from deapclust.ensembles.ensemble import Ensemble
from deapclust.ensembles.unanimity import unanimous_groups
from deapclust.search.analysis import Found
from deapclust.tables.profile import COUNT, as_counts, as_values, rising_share, spread_of_rows
from deapclust.views.view import View

NO_STRUCTURE = (
    "Structureless noise with the same covariance splits as cleanly as these data, "
    "so the clusters may be arbitrary."
)


def consensus_notes(found: Found, shares: Floats, agreement: Floats) -> Iterator[str]:
    """`shares` and `agreement` hold each member's weight, and its ARI with the consensus."""
    ensemble, genes = found.search.objective.ensemble, found.search.best.genes

    def names(members: Mask) -> str:
        return listing(ensemble.names[column] for column in ensemble.columns[members])

    are_usual = found.base and found.base.are_usual  # then their names mean nothing to the user
    yield from () if are_usual else ensemble.notes
    if ensemble.rules:
        yield from _constraint_notes(ensemble.rules.constraints, genes)
    if unvoted := np.count_nonzero(found.labels < 0):
        yield f"{counted(int(unvoted), 'row')} had no vote: cluster -1, confidence 0."
    if ensemble.reliability.only_chance:
        yield "The base partitions agree no more than chance would, so a consensus means little."
    yield from _merger_notes(ensemble, genes, shares)
    if are_usual:
        return
    if (is_junk := shares == 0).any():
        who = "Base partition {} agrees" if is_junk.sum() == 1 else "Base partitions {} agree"
        yield f"{who.format(names(is_junk))} with the rest only by chance, and got no weight."
    is_complete = np.bincount(ensemble.member_of, ensemble.cluster_sizes) == ensemble.counts.sum()
    if genes.max() > 0 and (equal := is_complete & (agreement > 1 - 1e-12)).any():
        yield f"The consensus equals {counted(int(equal.sum()), 'base partition')}: {names(equal)}."


def transposing_notes(ensemble: Ensemble, agreement: Floats) -> Iterator[str]:
    """Samples in columns would be many, and only those of one cluster would agree."""
    is_wide = 2 * ensemble.n_samples < len(ensemble.names)
    if is_wide and ensemble.shared_names is None and agreement.mean() < 0.5:
        yield (
            f"The table has {counted(ensemble.n_samples, 'sample')} and {len(ensemble.names):,} "
            "base partitions, which agree little. "
            "If its rows are the clusterings, transpose it (.T or --transpose)."
        )


def _constraint_notes(constraints: Constraints, genes: Labels) -> Iterator[str]:
    if constraints.has_pairs:
        n_must, n_cannot = len(constraints.must_link), len(constraints.cannot_link)
        yield f"Kept {counted(n_must, 'must-link')} and {counted(n_cannot, 'cannot-link')}."
    at_least = np.flatnonzero(np.bincount(genes) == constraints.min_size).tolist()
    if constraints.min_size > 1 and at_least:
        who = "Cluster {} has" if len(at_least) == 1 else "Clusters {} have"
        yield (
            f"{who.format(listing(at_least))} just the least size, {constraints.min_size:,} rows. "
            "Some may be there only to fill it; a smaller k may suit better."
        )


def _merger_notes(ensemble: Ensemble, genes: Labels, shares: Floats) -> list[str]:
    groups = unanimous_groups(ensemble, shares > 0)
    if not (grouped := groups >= 0).any():
        return []
    n_clusters = int(genes.max()) + 1
    places, place_of = np.unique(
        groups[grouped].astype(np.int64) * n_clusters + genes[grouped], return_inverse=True
    )
    sizes = np.bincount(place_of, ensemble.counts[grouped]).astype(np.int64)
    group_sizes = np.bincount(groups[grouped], ensemble.counts[grouped])[places // n_clusters]
    hosts = places % n_clusters
    merged = np.flatnonzero(
        (2 * sizes > group_sizes) & (2 * sizes <= np.bincount(genes, ensemble.counts)[hosts])
    )
    if not len(merged) or n_clusters == 1:
        return []
    largest = merged[sizes[merged].argmax()]
    more = f", and so for {counted(len(merged) - 1, 'more such group')}" if len(merged) > 1 else ""
    return [
        f"A group of {counted(sizes[largest], 'row')} that every base partition keeps apart was "
        f"merged into cluster {hosts[largest]}{more}. A larger k would make room."
    ]


def doubts_about(data: Matrix, view: View, labels: Labels) -> Iterator[str]:
    """Signs that the clusters follow something slight."""
    if not view.blocks:
        yield from dominance_notes(data, view, labels)
        yield from totals_notes(data, view, labels)
    for one in view.blocks:
        own = data.iloc[one.rows, one.columns]
        yield from notes_on(one.name, totals_notes(own, one.view, labels[one.rows]))


def totals_notes(data: Matrix, view: View, labels: Labels) -> Iterator[str]:
    """If the columns are counts, and the clusters differ in their sum."""
    are_equalised = any(step.name == "totals" for step in view.coder.scaler.steps)
    is_count = np.zeros(0, bool) if view.profile is None else view.profile.kinds == COUNT
    if not are_equalised and is_count.sum() <= max(len(is_count) / 2, 2):
        return
    sample = spread_of_rows(data)
    sample = sample if issparse(data) else as_values(sample.iloc[:, view.inputs[is_count]])
    depths = pd.Series(np.log1p(as_counts(sample)[1]))
    if _explained(depths, spread_of_rows(labels)) <= SETTINGS.much:
        return
    if are_equalised:
        yield "The clusters follow the rows' totals, although those were made equal."
    elif rising_share(sample) == 1:
        yield "The clusters follow the rows' totals. The scale 'counts' makes those equal."


def dominance_notes(data: pd.DataFrame, view: View, labels: Labels) -> Iterator[str]:
    if view.profile is None or not 2 < len(view.inputs) <= SETTINGS.most_dominated_columns:
        return
    sample, labels = spread_of_rows(data).iloc[:, view.inputs], spread_of_rows(labels)
    shares = np.array([_explained(column, labels) for _, column in sample.items()])
    repeated = sample.loc[:, shares > SETTINGS.little]
    # Two columns of measurements may well hold real clusters between them.
    most = 2 if view.profile.has_few_values[shares > SETTINGS.little].any() else 1
    if repeated.shape[1] <= most and shares.max() > SETTINGS.much:
        yield (
            f"The clusters only repeat {listing(repeated)}, and hardly differ in any other column. "
            f"Drop {'it' if repeated.shape[1] == 1 else 'them'} to see what else there is."
        )


def _explained(column: pd.Series, labels: Labels) -> float:
    """The share of the variance that lies between the clusters, less its value by chance."""
    known = column.notna().to_numpy()
    values, groups = column[known], np.unique(labels[known], return_inverse=True)[1]
    sizes = np.bincount(groups)
    if len(values) <= len(sizes):
        return 0.0
    if isinstance(column.dtype, pd.CategoricalDtype):  # the variance of its indicators
        counts = pd.crosstab(groups, values.cat.codes.to_numpy()).to_numpy()
        within = len(values) - (counts**2 / sizes[:, None]).sum()
        total = len(values) - (counts.sum(axis=0) ** 2).sum() / len(values)
    else:
        offsets = values.to_numpy() - values.mean()
        total = (offsets**2).sum()
        within = total - (np.bincount(groups, offsets) ** 2 / sizes).sum()
    return (
        float(1 - within / total * (len(values) - 1) / (len(values) - len(sizes))) if total else 0.0
    )
