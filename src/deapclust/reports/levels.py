"""The values of k that a report offers, and what it says of the clusters at each."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from deapclust._base.arrays import Labels
from deapclust._base.errors import InputError
from deapclust.api.result import ConsensusResult
from deapclust.assessment.annotations import SIGNIFICANT, check_annotations
from deapclust.assessment.markers import chance_effect, naming_markers
from deapclust.assessment.survival import Survival, compare_survival
from deapclust.reports.shown import placed_markers
from deapclust.reports.wording import contrast, percent
from deapclust.tables.annotations import units_of
from deapclust.tables.table import Table, typed_table

# A marker with a smaller effect is not said to set its cluster apart.
LEAST_EFFECT = 0.2
MOST_CLUSTERS = 200
# An annotation is shown value by value if it has no more than this many.
MOST_WORDS = 12
_ANNOTATIONS_SHOWN = 8
_CHANCE_DEVIATIONS = 2
_SHORT_RANGE = 10
# Each k costs about one fit, and a fit's time grows with the rows times k.
_SMALL_FIT, _KS_IF_SMALL, _KS_IF_LARGE = 50_000, 6, 3
_MARKERS_LISTED, _MARKERS_A_CLUSTER = 300, 15


@dataclass(frozen=True, eq=False)
class Level:
    """The clusters at one k."""

    k: int
    labels: Labels
    role: str
    # Indexed by the cluster: its `name` and `rows`, and at the chosen k how far to trust it.
    clusters: pd.DataFrame
    # As `find_markers` gives them, with each feature's `place` and the words to print.
    markers: pd.DataFrame
    # As `check_annotations` gives them, from the largest effect down, and whether it `differs`. The
    # index is each annotation's place.
    tests: pd.DataFrame | None
    # As `markers`, for the annotations that differ between the clusters.
    traits: pd.DataFrame
    survival: Survival | None

    def leading(self, annotations: pd.DataFrame | None) -> pd.DataFrame:
        """The annotations that go most with the clusters. Any that only names rows is left out."""
        if annotations is None or self.tests is None:
            return pd.DataFrame()
        return annotations.iloc[:, self.tests.index[self.tests["p"].notna()][:_ANNOTATIONS_SHOWN]]

    def strongest(self, cluster: int, most: int, of_annotations: bool = False) -> list[Any]:
        """The markers that set a cluster apart, with what it has before what it lacks."""
        found = self.traits if of_annotations else self.markers
        return naming_markers(found[found["cluster"] == cluster], most, LEAST_EFFECT)


def are_groups(column: pd.Series) -> bool:
    """Whether an annotation is shown as groups. A few repeated whole numbers may be batches."""
    n_values = column.nunique()
    if column.dtype.kind not in "fmM" or n_values <= 2:
        return True
    is_few = n_values <= min(MOST_WORDS, column.count() / 2)
    return bool(is_few and column.dtype.kind == "f" and (column.dropna() % 1 == 0).all())


def offered_ks(result: ConsensusResult) -> list[int]:
    """All of a short range; otherwise the real levels, and the nearest values to the best."""
    scan = result.k_scan
    if scan is None:
        return [result.n_clusters]
    tried, needed = result.ks, {scan.k, scan.best_k, *scan.other_ks}
    if len(tried) <= _SHORT_RANGE:
        return tried
    is_small = len(result.labels) * scan.best_k <= _SMALL_FIT
    nearest = sorted(set(tried) - needed - {1}, key=lambda k: (abs(k - scan.best_k), k))
    room = (_KS_IF_SMALL if is_small else _KS_IF_LARGE) - len(needed)
    return sorted({*needed, *nearest[: max(room, 0)]})


def describe_levels(
    result: ConsensusResult,
    features: Table | None,
    annotations: pd.DataFrame | None,
    follow_up: pd.DataFrame | None = None,
) -> tuple[list[Level], list[str]]:
    """The clusters at each k on offer, and a note for any k that cannot be solved."""
    solved, notes = [], []
    for k in offered_ks(result):
        try:
            result.partitions_at([k])
            solved.append(k)
        except InputError as error:
            notes.append(f"The report leaves out k = {k}: {error}.")
    columns = result.partitions_at(solved).items()  # together, so that their numbers agree
    known = features, annotations, follow_up
    return [_level(result, k, one.to_numpy(), *known) for k, one in columns], notes


def _level(
    result: ConsensusResult,
    k: int,
    labels: Labels,
    features: Table | None,
    annotations: pd.DataFrame | None,
    follow_up: pd.DataFrame | None,
) -> Level:
    if k == result.n_clusters:
        clusters = result.clusters()
    else:
        sizes = pd.Series(labels[labels >= 0], name="cluster").value_counts()
        clusters = sizes.sort_index().to_frame("rows")
    clusters["share"] = clusters["rows"] / len(labels)
    clusters["name"] = clusters.index.astype(str)
    if "label" in clusters:
        clusters["name"] += [f" ({label})" for label in clusters.pop("label")]
    clusters = clusters.head(MOST_CLUSTERS)

    tests, traits = None, _markers(labels, None, clusters)
    if annotations is not None and k > 1:
        tests = check_annotations(labels, annotations, result.clustered_on)
        tests = tests.sort_values("effect", ascending=False, kind="stable")
        tests["differs"] = tests["p_adjusted"] < SIGNIFICANT
        if tests["differs"].any():
            differing = annotations.iloc[:, tests.index[tests["differs"]]]
            traits = _traits(labels, differing, clusters)
    markers = _markers(labels, features, clusters)
    survival = None if follow_up is None else compare_survival(labels, follow_up)
    return Level(k, labels, _role(result, k), clusters, markers, tests, traits, survival)


def _traits(labels: Labels, annotations: pd.DataFrame, clusters: pd.DataFrame) -> pd.DataFrame:
    """An annotation may differ between the clusters, and yet only by chance in a small one."""
    units, shown = [units_of(annotations).get(name, "") for name in annotations], annotations.copy()
    for place, (_, column) in enumerate(annotations.items()):
        is_coded = column.dtype.kind == "f" and are_groups(column) and not units[place]
        if is_coded and set(column.dropna()) != {0, 1}:
            shown.isetitem(place, column.astype("category"))
    traits = _markers(labels, typed_table(shown), clusters, units)
    sizes = np.bincount(labels + 1)[1:]
    by_chance = chance_effect(sizes[traits["cluster"].to_numpy(np.int64)], sizes.sum())
    return traits[traits["effect"].abs() >= _CHANCE_DEVIATIONS * by_chance]


def _role(result: ConsensusResult, k: int) -> str:
    scan = result.k_scan
    if scan is None or k == scan.k:
        return "chosen"
    if k == scan.best_k:
        return "best split"
    return "also holds" if k in scan.other_ks else ""


def _markers(
    labels: Labels, table: Table | None, clusters: pd.DataFrame, units: Sequence[str] = ()
) -> pd.DataFrame:
    if table is None:
        return pd.DataFrame(columns=["cluster", "effect", "place", "value"])
    top = int(np.clip(_MARKERS_LISTED // len(clusters), 3, _MARKERS_A_CLUSTER))
    found = placed_markers(labels, table, top)
    found = found[found["cluster"].isin(clusters.index)]
    units = units or [one.unit for _, one in table.types] or [""] * table.data.shape[1]
    texts = [_in_words(marker, units[marker.place]) for marker in found.itertuples()]
    return found.join(pd.DataFrame(texts, found.index, ["direction", "here", "elsewhere"]))


def _in_words(marker: Any, unit: str) -> tuple[str, str, str]:
    if marker.kind == "word":
        return "", percent(marker.inside), percent(marker.outside)
    if marker.is_flag:
        direction = "More often" if marker.effect > 0 else "Less often"
        return direction, percent(marker.inside), percent(marker.outside)
    is_date = isinstance(marker.inside, pd.Timestamp)
    less, more = ("Earlier", "Later") if is_date else ("Lower", "Higher")
    return more if marker.effect > 0 else less, *contrast(marker.inside, marker.outside, unit)
