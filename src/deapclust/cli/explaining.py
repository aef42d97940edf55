"""The summary's lines on what the clusters are, and on what else they go with."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from deapclust._base.errors import listing
from deapclust.api.result import ConsensusResult
from deapclust.assessment.markers import find_markers
from deapclust.tables.table import Table

_CLUSTERS_SHOWN, _MARKERS_SHOWN, _ANNOTATIONS_SHOWN = 12, 3, 8
_LEAST_EFFECT = 0.3
# Ranking a larger table would add over a second to a run that did not ask for markers.
_MOST_CELLS = 10_000_000


def explaining_facts(
    result: ConsensusResult, table: Table, markers: pd.DataFrame | None, truth: str | None
) -> list[tuple[str, str]]:
    """`markers` are those that were already found, if any. `truth` names the true classes."""
    if result.n_clusters == 1:
        return [("Annotation", "Not tested, as there is one cluster.")] * (
            table.annotations is not None
        )
    has_features = result.structure is not None and not table.matrix
    if markers is None and has_features and table.data.size <= _MOST_CELLS:
        markers = find_markers(result.labels, table, _MARKERS_SHOWN)
    facts = [] if markers is None else list(_marker_facts(markers))
    if table.annotations is not None:
        facts += [("Annotation", text) for text in _findings(result, table.annotations, truth)]
    return facts


def _marker_facts(markers: pd.DataFrame) -> Iterator[tuple[str, str]]:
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
