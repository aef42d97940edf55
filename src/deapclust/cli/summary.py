"""The few lines that tell a user what a consensus found, and what its clusters are."""

import textwrap
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from deapclust._base.errors import counted, listing
from deapclust.api.result import ConsensusResult
from deapclust.assessment.markers import LEAST_EFFECT, naming_markers, rank_markers
from deapclust.assessment.survival import compare_survival
from deapclust.assessment.verdict import COMES_BACK
from deapclust.cli.common import Fact, layout, short_list
from deapclust.search.repeats import are_stable
from deapclust.selection.scans import KScan
from deapclust.tables.follow_up import possible_follow_up
from deapclust.tables.table import Table

_CLUSTERS_SHOWN, _MARKERS_SHOWN, _ANNOTATIONS_SHOWN = 12, 3, 8


def summarise_consensus(
    result: ConsensusResult,
    more_notes: Iterable[str] = (),
    more_facts: Iterable[Fact] = (),
    verbose: bool = False,
) -> str:
    facts = [("Verdict", result.verdict), ("Sizes", short_list(result.sizes))]
    if result.cluster_names is not None:
        facts.append(("Labels", short_list(result.cluster_names)))
    facts += _table_facts(result)
    facts += more_facts
    if result.truth_ari is not None:
        supervised = "; supervised" if result.supervised else ""
        facts.append(("Truth", f"ARI {result.truth_ari:.3f} against the true classes{supervised}"))
    if result.front:
        ends = [", ".join(f"{score:.4g}" for score in result.front[end].scores) for end in (0, -1)]
        span = f"from ({ends[0]}) to ({ends[1]})"
        facts.append(("Front", f"the compromise of {len(result.front)}, {span}"))
    facts += _search_facts(result) if verbose else []
    n_used, n_given = int(np.sum(result.member_weights > 0)), len(result.member_weights)
    members = counted(n_used, "base partition")
    if result.structure is None and n_used < n_given:
        members = f"{n_used:,} of {n_given:,} base partitions"
    headline = (
        f"{counted(len(result.sizes), 'cluster')} in {counted(len(result.labels), 'row')}, "
        f"from {members}"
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


def _table_facts(result: ConsensusResult) -> Iterator[Fact]:
    for one in (
        () if result.tables is None or result.n_clusters == 1 else result.tables.itertuples()
    ):
        share = f"{one.agreement:.0%} of a row's nearest neighbours are in its cluster"
        yield "Table", f"In {one.Index!r} alone, {share} (by chance, {one.chance:.0%})."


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


def explaining_facts(result: ConsensusResult, table: Table, features: Table | None) -> list[Fact]:
    """The clusters are named by the `features`, if any."""
    if result.n_clusters == 1:
        asked = {"Survival": table.follow_up, "Annotation": table.annotations}
        untested = "Not tested, as there is one cluster."
        return [(label, untested) for label, given in asked.items() if given is not None]
    facts = [] if features is None else list(_marker_facts(result, features))
    if table.follow_up is not None:
        facts += [("Survival", text) for text in _survival(result, table.follow_up)]
    if table.annotations is not None:
        facts += [("Annotation", text) for text in _findings(result, table.annotations)]
    return facts


def _marker_facts(result: ConsensusResult, features: Table) -> Iterator[Fact]:
    markers = rank_markers(result.labels, features, _MARKERS_SHOWN, to_name=True)
    for cluster, own in markers[markers["cluster"] < _CLUSTERS_SHOWN].groupby("cluster"):
        phrases = map(_phrase, naming_markers(own, _MARKERS_SHOWN))
        yield f"Cluster {cluster}", ", ".join(phrases) or "no one feature stands out"


def _phrase(marker: Any) -> str:
    if marker.kind == "word":
        return f"{marker.feature!r} is {marker.value!r} in {marker.inside:.0%}"
    if marker.is_flag:
        return f"{marker.feature!r} in {'only ' * (marker.effect < 0)}{marker.inside:.0%}"
    is_date = isinstance(marker.inside, pd.Timestamp)
    low, high = ("early", "late") if is_date else ("low", "high")
    return f"{high if marker.effect > 0 else low} {marker.feature!r}"


def _p_text(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def _survival(result: ConsensusResult, follow_up: pd.DataFrame) -> Iterator[str]:
    from deapclust.assessment.annotations import SIGNIFICANT  # slow to import

    found = compare_survival(result.labels, follow_up)
    n_rows, n_events = found.clusters[["rows", "events"]].sum()
    basis = f"{counted(n_events, 'event')} in {counted(n_rows, 'row')}"
    if n_lacking := int(result.sizes.sum() - n_rows):
        basis += f"; left out {n_lacking:,} with no time or no status"
    if np.isnan(found.p):
        yield f"Not tested, as no event tells two clusters apart ({basis})."
        return
    finding = "The" if found.p < SIGNIFICANT else "No evidence that the"
    yield f"{finding} clusters differ in survival (log-rank {_p_text(found.p)}; {basis})."
    medians = (
        f"{'not reached' if np.isnan(median) else f'{median:g}'} in cluster {cluster}"
        for cluster, median in found.clusters["median"].items()
    )
    yield f"Median {follow_up.columns[0]!r}: {short_list(medians)}."


def _findings(result: ConsensusResult, annotations: pd.DataFrame) -> Iterator[str]:
    from deapclust.assessment import annotations as tests  # slow to import

    found = tests.check_annotations(result.labels, annotations)
    found = found.sort_values(["explains", "effect"], ascending=False, kind="stable")
    linked = found[found["p_adjusted"] < tests.SIGNIFICANT]
    times, events = possible_follow_up(annotations)
    for one in linked.head(_ANNOTATIONS_SHOWN).itertuples():
        name = repr(one.annotation)
        figures = f"(effect {one.effect:.2f}, adjusted {_p_text(one.p_adjusted)})"
        if one.annotation in times:
            status = events[0] if len(events) == 1 else "EVENT"
            yield (
                f"{name} differs between the clusters as an amount {figures}. If it is a follow-up "
                f"time, that says nothing of survival: use --survival {one.annotation},{status}."
            )
        elif one.explains:
            yield f"{name} explains the clusters {figures}."
        else:
            slightly = " slightly" * (one.effect < LEAST_EFFECT)
            yield f"{name} differs{slightly} between the clusters {figures}."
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
