"""How many clusters a recipe can be asked for."""

import math
from bisect import bisect_left
from typing import Any

from deapclust._base.errors import InputError
from deapclust._base.limits import MAX_TABLE_CELLS, check_cluster_pairs
from deapclust.generation.clusterers import TABLE_CELLS
from deapclust.generation.recipes import Base, Recipe, compact_recipe
from deapclust.generation.rows import most_fit_rows
from deapclust.geometry.feature_space import count_distinct_rows
from deapclust.tables.profile import MOST_NARROW_COLUMNS

# A mixture holds several tables of components by rows at once, in every thread.
MAX_FIT_CELLS = 100_000_000


def check_base_partitions(X: Any, n_clusters: int, base: Base) -> int:
    """Refuse, without making them, base partitions that would be too large to fit or to merge.

    Returns the number of distinct rows, or more than any base partition needs.
    """
    recipe = compact_recipe(base, X.shape[1] > MOST_NARROW_COLUMNS)
    n_distinct = count_distinct_rows(X, recipe.k_bounds(n_clusters)[1] + n_clusters)
    _check_size(X.shape[0], n_distinct, min(n_clusters, n_distinct), recipe)
    return n_distinct


def _check_size(n_rows: int, n_distinct: int, n_clusters: int, recipe: Recipe) -> None:
    def excess(k: int) -> str | None:
        return _excess(n_rows, n_distinct, k, recipe)

    if reason := excess(n_clusters):
        most = bisect_left(range(1, n_clusters), True, key=lambda k: bool(excess(k)))
        raise InputError(
            f"{n_clusters:,} clusters are too many: {reason}. Ask for at most {most:,}, "
            "or use k-means (`deapclust kmeans`, EvolutionaryKMeans)"
        )
    check_cluster_pairs(n_clusters)


def _excess(n_rows: int, n_distinct: int, k: int, recipe: Recipe) -> str | None:
    """The limit that the named clusterers would pass at this k, if any."""
    named = [clusterer for clusterer in recipe.clusterers if isinstance(clusterer, str)]
    low, high = (min(bound, n_distinct) for bound in recipe.k_bounds(k))
    usual = recipe.exact_share * k + (1 - recipe.exact_share) * (low + high) / 2
    n_base_clusters = round(len(named) * recipe.repeats * usual)
    if n_base_clusters * k > MAX_TABLE_CELLS:
        return f"about {n_base_clusters:,} base clusters times k is over {MAX_TABLE_CELLS:,}"
    finest = max(high if recipe.exact_share < 1 else 0, k if recipe.exact_share > 0 else 0)
    n_fitted = min(math.ceil(recipe.row_share * n_rows), most_fit_rows(finest))
    for name in named:
        if name in TABLE_CELLS and TABLE_CELLS[name](n_fitted, finest) > MAX_FIT_CELLS:
            return (
                f"the base algorithm {name!r} would fit {finest:,} clusters to {n_fitted:,} rows, "
                f"in a table of over {MAX_FIT_CELLS:,} cells"
            )
    return None
