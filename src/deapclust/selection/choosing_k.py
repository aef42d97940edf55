"""Scanning a range of k, and choosing one."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from deapclust._base.errors import InputError, OnProgress, listing
from deapclust.ensembles.ensemble import Ensemble
from deapclust.generation.rows import Rows
from deapclust.geometry.feature_space import count_distinct_rows
from deapclust.search.tasks import ClusterTask, CombineTask, generated_ensemble
from deapclust.selection.allowed_k import within_constraints
from deapclust.selection.feature_scan import scan_features
from deapclust.selection.label_scan import scan_labels
from deapclust.selection.scans import MOST_KS, KScan
from deapclust.selection.settings import SETTINGS
from deapclust.selection.structure import Structure


def choose_k(
    task: ClusterTask | CombineTask,
    wanted: list[int] | None,
    structure: Structure | None,
    rng: np.random.Generator,
    on_progress: OnProgress | None,
) -> KScan:
    """Among the `wanted` values, or for None the usual ones. Only features have a `structure`."""
    is_clear = structure is not None and structure.is_clear
    if isinstance(task, CombineTask):
        clean = task.ensemble.without_junk()
        scan = _from_labels(clean, wanted, not clean.reliability.only_chance, rng, on_progress)
    elif task.recipe.follows_k:
        assert task.rows is not None
        scan = _from_features(task.rows, wanted, is_clear, rng, on_progress)
    else:
        ensemble = generated_ensemble(task.base_partitions(1, rng).labels)
        scan = _from_labels(ensemble, wanted, is_clear, rng, on_progress)
    if known := task.constraints:
        scan = within_constraints(scan, task, wanted, rng)
    has_one = 1 in (wanted or ()) and not (known and len(known.cannot_link))
    return replace(scan, tried=(*[1] * has_one, *scan.table.index.tolist()))


def _from_features(
    rows: Rows,
    wanted: list[int] | None,
    is_clear: bool,
    rng: np.random.Generator,
    on_progress: OnProgress | None,
) -> KScan:
    n_rows = len(rows.usable)
    usual = range(
        2, min(SETTINGS.most_usual_k, max(n_rows // SETTINGS.least_cluster_rows, 4), n_rows - 1) + 1
    )
    n_distinct = count_distinct_rows(rows.points, wanted[-1] if wanted else usual.stop, rows.usable)
    if not (ks := _possible(wanted, usual, n_distinct)):
        return _TOO_FEW
    table = scan_features(rows, ks, rng, on_progress)
    has_gap = table[["gap", "ward_gap"]].max(axis=1) >= SETTINGS.clear_gap
    is_level = has_gap & (table["cut"] < SETTINGS.clean_cut * table["null_cut"])
    return _conclude(table, table["fit"], is_level, wanted, is_clear)


def _from_labels(
    ensemble: Ensemble,
    wanted: list[int] | None,
    is_clear: bool,
    rng: np.random.Generator,
    on_progress: OnProgress | None,
) -> KScan:
    """`auto` goes a little beyond the usual cluster counts of the members."""
    counts = ensemble.n_clusters_of_members[ensemble.reliability.gate > 0]
    names = ensemble.likeliest_names
    n_names = 0 if names is None else len(np.unique(names))
    low, high = (n_names or int(np.quantile(counts, q, method="nearest")) for q in (0.1, 0.9))
    usual = sorted(
        {*range(2, min(high + 3, SETTINGS.most_usual_k)), *range(max(low - 2, 2), high + 3)}
    )
    if not (ks := _possible(wanted, usual[:MOST_KS], ensemble.n_distinct_rows)):
        return _TOO_FEW
    table = scan_labels(ensemble, ks, rng, on_progress)
    if n_names in ks:
        reason = f"Chose k = {n_names}, the number of labels that the rows go by."
        return KScan(n_names, n_names, (), reason, table)
    fits = table["fit"][table["real"]] if table["real"].any() else table["fit"]
    return _conclude(table, fits, table["gap"] >= SETTINGS.clear_gap, wanted, is_clear)


_TOO_FEW = KScan(1, 1, (), "There are too few distinct rows for clusters.", pd.DataFrame())


def _possible(wanted: list[int] | None, usual: Iterable[int], most_k: int) -> list[int]:
    if wanted and wanted[0] > max(most_k, 1):
        raise InputError(f"k starts at {wanted[0]}, but the distinct rows allow only {most_k}")
    return [k for k in wanted or usual if 2 <= k <= most_k]


def _conclude(
    table: pd.DataFrame,
    fits: pd.Series,
    is_level: pd.Series,
    wanted: list[int] | None,
    is_clear: bool,
) -> KScan:
    best, ks = int(fits.idxmax()), table.index.tolist()
    if not is_clear and (wanted is None or 1 in wanted):
        advice = f"If you expect groups that touch, ask for a k; the best is {best}."
        return KScan(1, best, (), f"Chose k = 1, as there are no clear clusters. {advice}", table)
    ks = [1, *ks] if wanted and 1 in wanted else ks
    is_range = ks[-1] - ks[0] < len(ks) or wanted is None
    tried = f"{ks[0]} to {ks[-1]}" if is_range else listing(ks)
    reason = f"Chose k = {best} from {tried}."
    if not is_clear:
        return KScan(
            best, best, (), f"{reason} It fits best, but there are no clear clusters.", table
        )
    others = tuple(fits[is_level].drop(best, errors="ignore").nlargest(2).index.tolist())
    for other in others:
        reason += f" There is also a {'coarser' if other < best else 'finer'} level, k = {other}."
    return KScan(best, best, others, reason, table)
