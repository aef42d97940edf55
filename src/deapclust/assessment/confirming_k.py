"""Finding the consensus at the scan's k, and choosing again if it does not bear that k out."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np

from deapclust._base.randomness import draw_seed
from deapclust.assessment.choosing_k import (
    KChoice,
    OnProgress,
    candidate_ks,
    conclude,
    has_only_real_clusters,
    scan_ks,
)
from deapclust.assessment.references import Evidence
from deapclust.assessment.result import ConsensusResult

MOST_STRUCK_OUT = 3


def consensus_at_best_k(
    n_clusters: KChoice,
    gather: Callable[[np.random.Generator], Evidence],
    solve: Callable[[int, np.random.Generator], ConsensusResult],
    rng: np.random.Generator,
    on_progress: OnProgress | None = None,
) -> ConsensusResult:
    """The result is the same as if the chosen k had been asked for.

    The scan is a quick search on a sample, so the full one may spend a cluster on a scrap where
    the scan did not. That k is then struck out.
    """
    wanted = candidate_ks(n_clusters)
    if wanted and len(wanted) == 1:
        return solve(wanted[0], rng)
    start = rng.bit_generator.state

    @cache
    def solution(k: int) -> ConsensusResult:
        rng.bit_generator.state = start
        return solve(k, rng)

    scan_rng = np.random.default_rng(draw_seed(rng))
    evidence = gather(scan_rng)
    scan = scan_ks(evidence, wanted, scan_rng, on_progress)
    for _ in range(MOST_STRUCK_OUT):
        if has_only_real_clusters(solution(scan.k).ensemble, solution(scan.k).genes, scan.k):
            break
        scan.table.loc[scan.k, "real"] = False
        scan = conclude(scan.table, scan.cdf, evidence, wanted)
    result = solution(scan.k)
    return replace(result, k_scan=scan, notes=(scan.reason, *result.notes))
