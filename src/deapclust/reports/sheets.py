"""The report's tables, as cells that show one thing and sort or download as another."""

import json
import zlib
from base64 import b64encode
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from deapclust._base.arrays import Data
from deapclust._base.progress import reported
from deapclust.api.result import ConsensusResult
from deapclust.assessment.annotations import LARGE_EFFECT
from deapclust.assessment.survival import Survival
from deapclust.reports.consensus import follow_up_times
from deapclust.reports.levels import MOST_WORDS, Level
from deapclust.reports.wording import p_value_text, percent, value_text
from deapclust.tables.annotations import units_of

MOST_MEMBERS = 200


class Cell(NamedTuple):
    text: str
    number: float | None = None


@dataclass(frozen=True, eq=False)
class Sheet:
    heads: list[str]
    rows: Sequence[tuple[Cell, ...]]

    def holds_numbers(self, column: int) -> bool:
        return any(row[column].number is not None for row in self.rows)


def cluster_sheet(level: Level) -> Sheet:
    table = level.clusters.reset_index().rename(columns={"rows": "samples"})
    if not table["name"].str.isdigit().all():
        table["cluster"] = table["name"]
    shown = table.filter(["cluster", "samples", "share", "stability", "confidence"])
    formats = {"samples": "{:,}".format, "share": percent}
    return _sheet(shown, formats | {"stability": _two_places, "confidence": _two_places})


def marker_sheet(level: Level) -> Sheet:
    rows = [
        (
            _cell(marker.cluster),
            Cell(marker.feature),
            Cell(_figure(marker)),
            _cell(marker.effect, "{:+z.2f}".format),
            _cell(marker.fold_change, lambda fold: value_text(fold).replace("inf", "∞")),
            _cell(marker.inside)._replace(text=marker.here),
            _cell(marker.outside)._replace(text=marker.elsewhere),
        )
        for marker in level.markers.itertuples()
    ]
    heads = ["cluster", "feature", "figure", "effect", "fold change", "in the cluster", "elsewhere"]
    return Sheet(heads, rows)


def _figure(marker: Any) -> str:
    if marker.kind == "word":
        return f"share of {marker.value}"
    return "share" if marker.is_flag else str(marker.statistic)


def survival_sheet(survival: Survival) -> Sheet:
    table = survival.clusters.rename(columns={"rows": "samples"})
    table["median"] = table["median"].astype(object).where(table["median"].notna(), "not reached")
    return _sheet(table.reset_index(), {})


def risk_sheet(survival: Survival) -> Sheet:
    table = survival.at_risk(follow_up_times(survival))
    return _sheet(table.rename(columns="{:g}".format).reset_index(), {})


def association_sheet(tests: pd.DataFrame) -> Sheet:
    cases = {
        "largely matches the clusters": tests["explains"],
        "differs between clusters": tests["differs"],
        "seems to match, on too few samples": tests["effect"] >= LARGE_EFFECT,
        "no clear difference": tests["p"].notna(),
    }
    columns = {
        "annotation": tests["annotation"].astype(str),
        "finding": np.select(list(cases.values()), list(cases), "not tested"),
        "strength": tests["effect"],
        "adjusted p": tests["p_adjusted"],
        "test": tests["test"],
        "samples": tests["rows"],
    }
    formats = {"strength": _two_places, "adjusted p": p_value_text, "samples": "{:,}".format}
    return _sheet(pd.DataFrame(columns), formats)


def breakdown_sheet(level: Level, column: pd.Series) -> Sheet:
    """One annotation in each cluster: how many have each word, or the quartiles."""
    known, clusters = column.notna().to_numpy(), level.clusters.index
    write, formats = partial(value_text, unit=units_of(column).get(column.name, "")), {}
    labels, values = level.labels[known], column[known]
    if column.dtype.kind in "iufmM" and column.nunique() > MOST_WORDS:
        shares = {"lower quartile": 0.25, "median": 0.5, "upper quartile": 0.75}
        groups = values.groupby(labels)
        table = pd.DataFrame({name: groups.quantile(share) for name, share in shares.items()})
        table, formats = table.reindex(clusters), dict.fromkeys(shares, write)
    else:
        codes, words = pd.factorize(values, sort=True)
        commonest = np.sort(np.argsort(-np.bincount(codes), kind="stable")[:MOST_WORDS])
        codes = np.where(np.isin(codes, commonest), codes, len(words))
        table = pd.crosstab(labels, codes).reindex(clusters, fill_value=0)
        table.columns = [write(words[at], 6) if at < len(words) else "other" for at in table]
    return _sheet(table.reset_index(allow_duplicates=True), formats)


def scan_sheet(result: ConsensusResult) -> Sheet:
    assert result.k_scan is not None
    table = result.k_scan.table
    formats = dict.fromkeys(table.columns.difference(["stable"]), "{:.3f}".format)
    return _sheet(table.reset_index(), formats)


def member_sheet(result: ConsensusResult, level: Level | None = None) -> Sheet:
    """By agreement with the clusters, at the chosen k or another. Of very many, the two ends."""
    members = result.members()
    if level and level.k != result.n_clusters:
        members["agreement"] = result.ensemble.table.agreement(
            np.arange(len(members)), level.labels
        )
    members = members.sort_values("agreement", ascending=False, kind="stable")
    if len(members) > MOST_MEMBERS:
        members = pd.concat([members.head(MOST_MEMBERS // 2), members.tail(MOST_MEMBERS // 2)])
    table = members.rename(index=str).reset_index(names="clustering" if level else None)
    return _sheet(table, dict.fromkeys(members, "{:z.3f}".format))


def table_sheet(result: ConsensusResult) -> Sheet:
    assert result.tables is not None
    table = result.tables.drop(columns="chance").rename(columns={"rows": "samples"})
    return _sheet(table.reset_index(), {"agreement": percent})


def _sheet(table: pd.DataFrame, formats: Mapping[str, Callable[[Any], str]]) -> Sheet:
    columns = [
        [_cell(value, formats.get(name, value_text)) for value in column.tolist()]
        for name, column in table.items()
    ]
    return Sheet(list(table.columns), list(zip(*columns, strict=True)))


def _cell(value: Any, write: Callable[[Any], str] = value_text) -> Cell:
    if pd.isna(value):
        return Cell("")
    is_number = isinstance(value, int | float | np.number) and not isinstance(value, bool)
    return Cell(write(value), float(f"{value:.12g}") if is_number and np.isfinite(value) else None)


def _two_places(value: float) -> str:
    return f"{value:z.2f}"


@dataclass(frozen=True, eq=False)
class Samples:
    """The columns' names, the k of each, and their cells as deflated JSON, to fit in the page."""

    columns: list[tuple[str, int | None]]
    packed: str
    n_rows: int


def pack_samples(
    result: ConsensusResult, levels: Sequence[Level], ids: Data, id_name: str, room: int
) -> Samples:
    """All the rows if they fit in `room` bytes; otherwise a random sample, of every cluster."""
    k = result.n_clusters
    columns: dict[tuple[str, int | None], Any] = {(id_name, None): ids}
    for level in levels:
        is_chosen = level.k == k
        columns["cluster", level.k] = level.labels
        if is_chosen and result.cluster_names is not None:
            names = np.array([*map(str, result.cluster_names), ""], object)
            columns["label", k] = names[result.labels]
        if is_chosen and k > 1:
            columns["confidence", k] = result.confidence.round(4)
            columns["runner-up", k] = result.runner_up

    turns = np.argsort(np.random.default_rng(0).permutation(len(ids)))
    turns[np.unique(result.labels, return_index=True)[1]] = -1
    n_rows = min(len(ids), room // 2)  # hardly any row takes less
    rows = np.flatnonzero(turns < n_rows)
    while len(packed := _pack([cells[rows] for cells in columns.values()])) > room and n_rows:
        n_rows = int(0.97 * n_rows * room / len(packed))
        rows = np.flatnonzero(turns < n_rows)
    return Samples(list(columns), packed, len(rows))


def _pack(columns: list[Any]) -> str:
    texts = (json.dumps(cells.tolist(), separators=(",", ":")) for cells in columns)
    packer = zlib.compressobj(strategy=zlib.Z_FILTERED)  # a little better on random ids
    parts = [
        packer.compress(f"{',' if place else '['}{text}".encode())
        for place, text in enumerate(reported("The report's samples", texts, len(columns)))
    ]
    return b64encode(b"".join([*parts, packer.compress(b"]"), packer.flush()])).decode()
