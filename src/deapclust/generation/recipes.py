"""Recipes for the base partitions of a feature table."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any

from deapclust._base.errors import InputError, choose, whole_number
from deapclust.generation.clusterers import CLUSTERERS
from deapclust.generation.graph_clusterers import GRAPH_CLUSTERERS
from deapclust.tables.profile import MOST_NARROW_COLUMNS
from deapclust.views.view import View


@dataclass(frozen=True)
class Recipe:
    """Which base partitions to make, and what makes them differ.

    Parameters
    ----------
    clusterers : sequence
        One entry a base partition. It may be a name: "kmeans", "em", "mixture" or
        "hierarchical"; or, on the neighbour graph, "modularity", "spectral", "diffusion" or
        "spanning_tree", which ignore the shares of rows and features. Or it is a scikit-learn
        clusterer, which keeps its own settings and gets a seed if it has none.
    repeats : int
        How many times to run the whole list.
    k_range : (float, float)
        A named clusterer draws its number of clusters between these multiples of k.
    exact_share : float
        The share of them that take k itself instead.
    row_share : float
        The share of rows that each is fitted on. It labels the others if it can predict, and
        casts no vote on them if not.
    replace : bool
        Whether to draw those rows with replacement.
    feature_share : float
        The share of features in a subset.
    subset_share : float
        The chance that a base partition sees a subset, not all features.
    plain : bool
        Whether every word counts in full and a gap takes the mean or mode, as in the paper.

    Examples
    --------
    >>> from deapclust import Recipe
    >>> Recipe(["kmeans", "hierarchical"], repeats=5, k_range=(1, 3)).repeats
    5
    """

    clusterers: Sequence[Any] = ("kmeans", "em", "hierarchical")
    repeats: int = 1
    k_range: tuple[float, float] = (1, 1)
    exact_share: float = 0.0
    row_share: float = 1.0
    replace: bool = False
    feature_share: float = 1.0
    subset_share: float = 1.0
    plain: bool = field(default=False, repr=False)  # stores know it by the features that it gives

    def __post_init__(self) -> None:
        if isinstance(self.clusterers, str) or not len(self.clusterers):
            raise InputError(f"clusterers must be a list of one or more, not {self.clusterers!r}")
        for clusterer in self.clusterers:
            if isinstance(clusterer, type) or not hasattr(clusterer, "fit_predict"):
                what = "clusterer (a name, or an instance with fit_predict)"
                choose(what, clusterer, {**CLUSTERERS, **GRAPH_CLUSTERERS})
        whole_number("repeats", self.repeats, 1)
        if len(self.k_range) != 2 or not 0 < self.k_range[0] <= self.k_range[1]:
            raise InputError(f"k_range must be (low, high) with 0 < low <= high: {self.k_range!r}")
        if not (isinstance(self.exact_share, Real) and 0 <= float(self.exact_share) <= 1):
            raise InputError(f"exact_share must be from 0 to 1, not {self.exact_share!r}")
        for name in ("row_share", "feature_share", "subset_share"):
            share = getattr(self, name)
            if not (isinstance(share, Real) and 0 < float(share) <= 1):
                raise InputError(f"{name} must be above 0 and at most 1, not {share!r}")

    def k_bounds(self, n_clusters: int) -> tuple[int, int]:
        low, high = (max(1, round(multiple * n_clusters)) for multiple in self.k_range)
        return low, high

    @property
    def follows_k(self) -> bool:
        """Whether the base partitions depend on k. A user's own clusterers set theirs."""
        return any(isinstance(clusterer, str) for clusterer in self.clusterers)


@dataclass(frozen=True)
class Families:
    """Recipes that the data choose among."""

    # For compact clusters, in few columns or in many.
    narrow: Recipe
    wide: Recipe
    # For clusters of any shape. It takes over if it cuts the neighbour graph far less.
    connected: Recipe
    follows_k, plain = True, False

    def thinned(self, share: float = 1) -> "Families":
        """With a share of one round of members, which agree on much the same."""
        families = self.narrow, self.wide, self.connected
        kept = (replace(one, clusterers=_spaced(one.clusterers, share)) for one in families)
        return Families(*(replace(one, repeats=1) for one in kept))


Base = Recipe | Families

# Logs and the correction for totals are the same for all members: varying them gained nothing.
RECIPES: dict[str, Base] = {
    "default": Families(
        narrow=Recipe(
            ("kmeans", "hierarchical", *["mixture"] * 13),
            repeats=2,
            k_range=(1, 2.5),
            exact_share=0.9,
            feature_share=0.8,
            subset_share=0.5,
        ),
        wide=Recipe(
            (*["diffusion"] * 9, *["modularity"] * 6),
            repeats=2,
            k_range=(1, 2),
            exact_share=0.85,
        ),
        connected=Recipe(
            ("modularity", *["spanning_tree"] * 4, *["modularity"] * 4, "spectral"), repeats=3
        ),
    ),
    "published": Recipe(plain=True),
}


def as_recipe(base: Any) -> Base:
    """A recipe from itself, its name, a clusterer or a list of clusterers."""
    if isinstance(base, Base):
        return base
    if isinstance(base, str):
        return choose("recipe", base, RECIPES)
    return Recipe(base if isinstance(base, list | tuple) else [base])


def suited_to(view: View, base: Base) -> Base:
    """A view of wide tables is wide, though it has already been reduced."""
    return (
        replace(base, narrow=base.wide) if view.reduction and isinstance(base, Families) else base
    )


def compact_recipe(base: Base, n_columns: int) -> Recipe:
    """Wide members replace narrow ones by degrees, so that one more column changes little."""
    if isinstance(base, Recipe):
        return base
    share = n_columns / MOST_NARROW_COLUMNS - 1
    if not 0 < share < 1:
        return base.wide if share > 0 else base.narrow
    mixed = [*_spaced(base.narrow.clusterers, 1 - share), *_spaced(base.wide.clusterers, share)]
    return replace(base.narrow, clusterers=mixed)


def _spaced(clusterers: Sequence[Any], share: float) -> list[Any]:
    n_kept = round(share * len(clusterers))
    return [clusterers[place * len(clusterers) // n_kept] for place in range(n_kept)]
