"""How large the tables of a search may grow. docs/output.md lists the limits for users."""

from deapclust._base.errors import InputError

# Cells take 8 bytes, and a search holds a few tables of a kind at once.
MAX_TABLE_CELLS = 200_000_000
# A vote takes 4 bytes, and so does a gene.
MAX_FULL_CELLS = 300_000_000
MAX_POPULATION_GENES = 1_000_000_000
# So does a distance between two rows.
MAX_DISTANCE_ROWS = 20_000
# Joining and scaling a table takes a few copies of it.
MAX_JOINED_CELLS = 100_000_000


def check_table(n_rows: int, rows: str, n_clusters: int, remedy: str) -> None:
    """Refuse a table with a column for each cluster, if it is too large. `rows` names its rows."""
    if n_rows * int(n_clusters) > MAX_TABLE_CELLS:
        raise InputError(
            f"{n_rows:,} {rows} times {n_clusters:,} clusters is over the limit of "
            f"{MAX_TABLE_CELLS:,}; {remedy}"
        )


def check_cluster_pairs(n_clusters: int) -> None:
    """Every search compares each cluster with each other."""
    most = int(MAX_TABLE_CELLS**0.5)
    if n_clusters > most:
        raise InputError(f"{n_clusters:,} clusters is over the limit of {most:,}; ask for fewer")


def check_row_table(n_rows: int, n_clusters: int) -> None:
    """For the methods that weigh every cluster for every row, as the ants do."""
    remedy = "ask for fewer clusters, or use the default algorithm, operators and objective"
    check_table(n_rows, "rows", n_clusters, remedy)


def check_full_table(n_rows: int, n_members: int) -> None:
    """For what needs a cell for each row and base partition, even where there is no vote."""
    if n_rows * n_members > MAX_FULL_CELLS:
        raise InputError(
            f"{n_rows:,} rows times {n_members:,} base partitions is over the limit of "
            f"{MAX_FULL_CELLS:,} for a full table of votes; the default search needs none"
        )


def check_population(size: int, n_genes: int) -> None:
    if int(size) * n_genes > MAX_POPULATION_GENES:
        raise InputError(
            f"a population of {size:,} times {n_genes:,} rows is over the limit of "
            f"{MAX_POPULATION_GENES:,}; use a smaller population"
        )
