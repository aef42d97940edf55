"""The tuned numbers of the base partitions."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    # If none of this many connected members beats the compact ones, the rest are not made.
    first_tried: int = 5

    # Ward needs all pairwise distances, so above this many rows it joins k-means centres.
    ward_rows: int = 2000
    ward_centres: int = 500
    # Ridges are added to each covariance's diagonal. They are shares of a variance, so that units
    # do not matter. A small one allows flat clusters; a large one is nearer to k-means.
    em_ridge: float = 1e-4
    mixture_ridges: tuple[float, ...] = (1e-3, 1e-1)
    diagonal_share: float = 0.15
    # The start evens out variances by at most this factor: a large one may be that of a far
    # cluster.
    most_evening: int = 10
    # A feature of two values has at least this chance of a tie, even with some gaps filled.
    indicator_ties: float = 0.45
    # A feature's ridge grows by this multiple of this power of its chance of a tie.
    tie_ridge: float = 3.0
    tie_power: float = 1.5
    # For angles, principal components are divided by this power of their spread.
    evening: float = 0.25

    # Partitions are judged on this many neighbours. More would reach across thin gaps.
    judging_neighbours: int = 10
    # A connected member with over this share of the rows in one cluster needs a cleaner cut.
    most_in_one: float = 0.9
    # Some member always finds a somewhat smaller cut. Under this ratio the difference is real.
    cleaner: float = 0.5
    # Steps matter from this share of a neighbourhood's radius.
    wide_step: float = 0.15

    neighbourhoods: tuple[int, ...] = (10, 20, 30)
    wide_neighbourhoods: tuple[int, ...] = (5, 10, 30)
    # Sizes are rounded down to these, so that different values of k share the work.
    ladder: tuple[int, ...] = (3, 5, 10, 20, 30)
    diffusion_steps: tuple[int, ...] = (4, 10)
    # The least size of a cluster, as a share of an even one.
    branch_shares: tuple[float, ...] = (1 / 2, 1 / 4, 1 / 10, 0)
    wide_community_share: float = 1 / 10
    # A larger graph is coarsened before its eigenvectors are sought, and they are then smoothed.
    eigen_nodes: int = 300

    # Members and graphs see at most this many rows, or this many a cluster if that is more.
    fit_rows: int = 4000
    graph_rows: int = 5000
    rows_per_cluster: int = 40
    outlying_places: int = 25


SETTINGS = Settings()
