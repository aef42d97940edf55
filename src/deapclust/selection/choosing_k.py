"""Choosing k among the values that were asked for, or the usual ones."""

from contextlib import nullcontext
from dataclasses import replace

import numpy as np
import pandas as pd

from deapclust._base.errors import InputError, listing
from deapclust._base.threads import reproducibly
from deapclust.ensembles.ensemble import Ensemble
from deapclust.geometry.feature_space import count_distinct_rows
from deapclust.search.tasks import ClusterTask, CombineTask, generated_ensemble
from deapclust.selection.allowed_k import within_constraints
from deapclust.selection.evidence import AnswerEvidence, Evidence, FeatureEvidence, LabelEvidence
from deapclust.selection.ladder import Ladder
from deapclust.selection.scans import KScan
from deapclust.selection.settings import LADDER
from deapclust.selection.structure import Structure


def choose_k(
    task: ClusterTask | CombineTask,
    wanted: list[int] | None,
    structure: Structure | None,
    rng: np.random.Generator,
) -> tuple[KScan, Ladder | None]:
    """Among the `wanted` values, or for None the usual ones. Only features have a `structure`."""
    if isinstance(task, CombineTask):
        ensemble = task.ensemble.without_junk()
    elif task.recipe.follows_k:
        ensemble = None
    else:
        ensemble = generated_ensemble(task.base_partitions(1, rng).labels)
    scan = KScan(1, 1, (), "There are too few distinct rows for clusters.", pd.DataFrame())
    ladder, ks = None, _candidates(task, ensemble, wanted)
    if ks:
        with reproducibly() if ensemble is None else nullcontext():
            ladder = Ladder(_evidence(task, ensemble, ks[-1], rng), ks, rng)
            ladder.climb(is_range=wanted is not None)
            scan = _conclude(ladder, ensemble, structure, wanted)
    if known := task.constraints:
        scan = within_constraints(scan, task, wanted, ladder, rng)
    elif wanted:
        scan = replace(scan, tried=tuple(ks))
    has_one = 1 in (wanted or ()) and not (known and len(known.cannot_link))
    return replace(scan, tried=(*[1] * has_one, *scan.tried)), ladder


def _candidates(
    task: ClusterTask | CombineTask, ensemble: Ensemble | None, wanted: list[int] | None
) -> list[int]:
    """From labels, `auto` goes a little beyond the usual cluster counts of the members."""
    if ensemble is None:
        assert isinstance(task, ClusterTask)
        assert task.rows is not None
        n_rows = len(task.rows.usable)
        top = min(LADDER.most_k, max(n_rows // 3, 4), n_rows - 1)
        most_k = count_distinct_rows(task.rows.points, (wanted or [top])[-1], task.rows.usable)
    else:
        counts = ensemble.n_clusters_of_members[ensemble.reliability.gate > 0]
        top = (_count_names(ensemble) or int(np.quantile(counts, 0.9, method="nearest"))) + 2
        most_k = ensemble.n_distinct_rows
    if wanted and wanted[0] > max(most_k, 1):
        raise InputError(f"k starts at {wanted[0]}, but the distinct rows allow only {most_k}")
    return [k for k in wanted or range(top + 1) if 2 <= k <= most_k]


def _count_names(ensemble: Ensemble | None) -> int:
    names = None if ensemble is None else ensemble.likeliest_names
    return 0 if names is None else len(np.unique(names))


def _evidence(
    task: ClusterTask | CombineTask, ensemble: Ensemble | None, top: int, rng: np.random.Generator
) -> Evidence:
    if ensemble is not None:
        return LabelEvidence(ensemble, top, rng)
    assert isinstance(task, ClusterTask)
    return (FeatureEvidence if task.answers is None else AnswerEvidence)(task, top, rng)


def _conclude(
    ladder: Ladder, ensemble: Ensemble | None, structure: Structure | None, wanted: list[int] | None
) -> KScan:
    def scan(k: int, reason: str, others: tuple[int, ...] = ()) -> KScan:
        table = ladder.table()
        return KScan(k, best, others, reason, table, tuple(table.index.tolist()))

    if (best := _count_names(ensemble)) in ladder.ks:
        ladder.labels(best)
        return scan(best, f"Chose k = {best}, the number of labels that the rows go by.")
    (best, others), ks = ladder.choose(), wanted or ladder.ks
    is_clear = (
        structure.is_clear if structure else not (ensemble and ensemble.reliability.only_chance)
    )
    if not is_clear and (wanted is None or 1 in wanted):
        holds = 2 * ladder.table().at[best, "stable"] > best
        advice = (
            f"If you expect groups that touch, ask for a k{f'; the best is {best}' * int(holds)}."
        )
        return scan(1, f"Chose k = 1, as there are no clear clusters. {advice}")
    ks = [k for k in ks if k <= ladder.ks[-1]]
    tried = f"{ks[0]} to {ks[-1]}" if 0 < ks[-1] - ks[0] < len(ks) else listing(ks)
    reason = f"Chose k = {best} from {tried}."
    if wanted and wanted[-1] > ks[-1]:
        reason += f" The distinct rows are too few for k = {listing(wanted[len(ks) :], 3)}."
    if not is_clear:
        return scan(best, f"{reason} It fits best, but there are no clear clusters.")
    for other in others:
        reason += f" There is also a {'coarser' if other < best else 'finer'} level, k = {other}."
    return scan(best, reason, others)
