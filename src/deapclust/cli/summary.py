"""The few lines that tell a user what a consensus found, and what its clusters are."""

import textwrap
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from deapclust._base.errors import counted, listing
from deapclust.api.result import ConsensusResult
from deapclust.assessment.markers import find_markers
from deapclust.assessment.verdict import COMES_BACK
from deapclust.cli.common import Fact, layout, short_list
from deapclust.search.repeats import are_stable
from deapclust.selection.scans import KScan
from deapclust.tables.table import Table

_CLUSTERS_SHOWN, _MARKERS_SHOWN, _ANNOTATIONS_SHOWN = 12, 3, 8
_LEAST_EFFECT = 0.3
# Ranking a larger table would add over a second to a run that did not ask for markers.
_MOST_CELLS = 10_000_000


def summarise_consensus(
    result: ConsensusResult,
    more_notes: Iterable[str] = (),
    more_facts: Iterable[Fact] = (),
    verbose: bool = False,
) -> str:
    facts = [("Verdict", result.verdict), ("Sizes", short_list(result.sizes))]
    if result.cluster_names is not None:
        facts.append(("Labels", short_list(result.cluster_names)))
    facts += more_facts
    if result.truth_ari is not None:
        supervised = "; supervised" if result.supervised else ""
        facts.append(("Truth", f"ARI {result.truth_ari:.3f} against the true classes{supervised}"))
    if result.front:
        ends = [", ".join(f"{score:.4g}" for score in result.front[end].scores) for end in (0, -1)]
        span = f"from ({ends[0]}) to ({ends[1]})"
        facts.append(("Front", f"the compromise of {len(result.front)}, {span}"))
    facts += _search_facts(result) if verbose else []
    headline = (
        f"{counted(len(result.sizes), 'cluster')} in {counted(len(result.labels), 'row')}, "
        f"from {counted(int(np.sum(result.member_weights > 0)), 'base partition')}"
    )
    summary = layout(headline, facts, [*result.notes, *more_notes])
    if result.k_scan is None or result.n_clusters == 1:
        return summary
    if verbose or "stable" not in result.k_scan.table:
        table = result.k_scan.table.reset_index()
        lines = table.to_string(index=False, float_format="%.3g", na_rep="")
    else:
        lines = "\n".join(_stable_counts(result, result.k_scan))
    return f"{summary}\n\n{textwrap.indent(lines, '  ')}"


def _search_facts(result: ConsensusResult) -> Iterator[Fact]:
    direction = "higher" if result.maximised else "lower"
    supervised = "; supervised" if result.supervised else ""
    yield "Score", f"{result.score:.6g} ({result.objective}; {direction} is better{supervised})"
    if result.n_clusters == 1:
        return
    agreement = result.members()["agreement"][result.member_weights > 0]
    least = f"{agreement.min():.3f} ({agreement.idxmin()!r})"
    most = f"{agreement.max():.3f} ({agreement.idxmax()!r})"
    mean = f"mean ARI {agreement.mean():.3f} with the base partitions"
    yield "Agreement", f"{mean}, from {least} to {most}"
    confidence = result.confidence[result.labels >= 0]
    doubtful = counted(int((confidence < COMES_BACK).sum()), "row")
    yield "Confidence", f"mean {confidence.mean():.2f}; {doubtful} below {COMES_BACK}"
    yield "Stability", short_list(f"{value:.2f}" for value in result.cluster_stability)
    yield "Robustness", f"{result.robustness:+.3g} on the mean base partition's score"
    yield "Novelty", f"{result.novelty:.0%} of rows differ from a base partition, on average"


def _stable_counts(result: ConsensusResult, scan: KScan) -> Iterator[str]:
    """For the best values of k. The chosen one's count is the verdict's, from more repeats."""
    counts = scan.stable_counts()
    counts[scan.k] = int(are_stable(result.sizes, result.cluster_stability).sum())
    marks = dict.fromkeys(scan.other_ks, "also holds") | {scan.k: "chosen"}
    yield "  k  stable clusters"
    for k, count in sorted(counts.items()):
        yield f"{k:>3}  {f'{count} of {k}':<17}{marks.get(k, '')}".rstrip()


def explaining_facts(
    result: ConsensusResult, table: Table, markers: pd.DataFrame | None, truth: str | None
) -> list[Fact]:
    """`markers` are those that were already found, if any. `truth` names the true classes."""
    if result.n_clusters == 1:
        untested = ("Annotation", "Not tested, as there is one cluster.")
        return [] if table.annotations is None else [untested]
    has_features = result.structure is not None and not table.matrix
    if markers is None and has_features and table.data.size <= _MOST_CELLS:
        markers = find_markers(result.labels, table, _MARKERS_SHOWN)
    facts = [] if markers is None else list(_marker_facts(markers))
    if table.annotations is not None:
        facts += [("Annotation", text) for text in _findings(result, table.annotations, truth)]
    return facts


def _marker_facts(markers: pd.DataFrame) -> Iterator[Fact]:
    for cluster, own in markers[markers["cluster"] < _CLUSTERS_SHOWN].groupby("cluster"):
        strong = own[own["effect"].abs() >= _LEAST_EFFECT].head(_MARKERS_SHOWN)
        phrases = [_phrase(marker) for marker in strong.itertuples()]
        yield f"Cluster {cluster}", ", ".join(phrases) or "no one feature stands out"


def _phrase(marker: Any) -> str:
    if marker.kind == "word":
        return f"{marker.feature!r} is {marker.value!r} in {marker.inside:.0%}"
    is_date = isinstance(marker.inside, pd.Timestamp)
    low, high = ("early", "late") if is_date else ("low", "high")
    return f"{high if marker.effect > 0 else low} {marker.feature!r}"


def _findings(
    result: ConsensusResult, annotations: pd.DataFrame, truth: str | None
) -> Iterator[str]:
    from deapclust.assessment import annotations as tests  # slow to import

    found = tests.check_annotations(result.labels, annotations)
    found = found.sort_values(["explains", "effect"], ascending=False, kind="stable")
    linked = found[found["p_adjusted"] < tests.SIGNIFICANT]
    for one in linked.head(_ANNOTATIONS_SHOWN).itertuples():
        p = "< 0.001" if one.p_adjusted < 0.001 else f"= {one.p_adjusted:.3f}"
        name, figures = repr(one.annotation), f"(effect {one.effect:.2f}, adjusted p {p})"
        if not one.explains:
            slightly = " slightly" * (one.effect < _LEAST_EFFECT)
            yield f"{name} differs{slightly} between the clusters {figures}."
        elif truth and one.annotation.lower() == truth.lower():
            yield f"{name} explains the clusters {figures}."
        else:
            yield (
                f"{name} explains the clusters {figures}. If it records how the data were "
                "collected, they may be a batch effect."
            )
    if len(more := linked["annotation"].iloc[_ANNOTATIONS_SHOWN:]):
        yield f"The clusters also differ in {listing(more)}."
    unproven = found[found["p_adjusted"] >= tests.SIGNIFICANT]
    is_large = unproven["effect"] >= tests.LARGE_EFFECT
    if is_large.any():
        names = listing(unproven["annotation"][is_large])
        yield f"The clusters seem to follow {names}, but the rows are too few to rule out chance."
    if not is_large.all():
        names = listing(unproven["annotation"][~is_large])
        yield f"No evidence that the clusters differ in {names}."
    for test, untested in found[found["p"].isna()].groupby("test"):
        yield f"Did not test {listing(untested['annotation'])} ({test.removeprefix('none: ')})."
