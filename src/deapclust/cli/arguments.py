"""The commands and their options."""

from argparse import ArgumentParser, BooleanOptionalAction, RawDescriptionHelpFormatter
from pathlib import Path
from typing import Any, NoReturn

import deapclust
from deapclust.cli import values

EXAMPLES = """examples:
  deapclust cluster sklearn:wine --report wine.html
  deapclust cluster samples.csv -k 4 --truth class --out labels.csv
  deapclust cluster samples.csv --save samples.model --out labels.csv
  deapclust assign samples.model new.csv --out new-labels.csv
  deapclust combine clusterings.csv -k 5 --out consensus.csv
  deapclust kmeans samples.csv -k 10
  deapclust tune samples.csv -k 4 --algorithm pso --out params.json
  deapclust study ensembles-quick --out results
"""
_LISTED = "`deapclust algorithms` lists all, with their parameters"
_CONSENSUS_ALGORITHMS = f"ga (default); {_LISTED}"
_ANY_K: dict[str, Any] = {
    "type": values.k_choice,
    "default": "auto",
    "help": "the number of clusters, a range such as 2-10, or auto (default)",
}
_REPEATABLE: dict[str, Any] = {"action": "append", "default": []}
_ASSIGNMENTS: dict[str, Any] = {"type": values.assignment, **_REPEATABLE}


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see {self.prog} --help)\n")


def build_parser() -> ArgumentParser:
    parser = _Parser(
        prog="deapclust",
        description="Find clusterings by bio-inspired search.",
        epilog=EXAMPLES,
        formatter_class=RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"deapclust {deapclust.__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> ArgumentParser:
        return commands.add_parser(name, help=summary, description=f"{summary.capitalize()}.")

    cluster = command("cluster", "cluster a table of features many times, and merge the results")
    _add_data(cluster, several=True)
    _add_basics(cluster, **_ANY_K)
    _add_report(cluster)
    about = "also write a model, with which `deapclust assign` places new rows"
    cluster.add_argument("--save", metavar="MODEL", type=Path, help=about)
    features = _add_features(cluster, "auto", "auto")
    _add_emphasis(features)
    _add_recipe(features)
    about = "threads for the base partitions (default: all cores)"
    features.add_argument("--jobs", metavar="N", type=values.positive, help=about)
    _add_objective(_add_search(cluster, _CONSENSUS_ALGORITHMS))
    _add_file_format(cluster)

    _add_assign(command("assign", "place new rows in the clusters of a saved model"))

    combine = command("combine", "merge a table of existing clusterings into one")
    combine.add_argument(
        "data",
        metavar="LABELS",
        nargs="+",
        help="a table with one column for each clustering; several files are joined on their ids",
    )
    _add_basics(combine, **_ANY_K)
    _add_report(combine)
    _add_labels(combine)
    _add_objective(_add_search(combine, _CONSENSUS_ALGORITHMS))
    _add_file_format(combine)

    kmeans = command("kmeans", "cluster features with the least sum of squares")
    _add_data(kmeans)
    _add_basics(kmeans, type=values.positive, required=True, help="the number of clusters")
    _add_emphasis(_add_features(kmeans, "minmax", "minmax"))
    _add_search(kmeans, f"memetic (default); {_LISTED}")
    _add_file_format(kmeans)

    tune = command("tune", "find the settings that reach the best quality at the least cost")
    about = "files or named datasets; one setting is tuned across all of them"
    tune.add_argument("data", metavar="DATA", nargs="+", help=about)
    _add_basics(
        tune,
        type=values.k_range_or_true,
        required=True,
        help="a number of clusters, a range such as 2-10, or true: each dataset's classes",
    )
    _add_tuning(tune)
    _add_recipe(_add_features(tune, None, "auto; minmax for the task kmeans"))
    _add_labels(tune)
    _add_file_format(tune)

    study = command("study", "compare algorithms over datasets, with statistics")
    _add_study(study)

    algorithms = command("algorithms", "list the algorithms, or one's parameters")
    algorithms.add_argument("name", metavar="NAME", nargs="?", help="an algorithm")

    about = "run this Python file, which registers algorithms or objectives; repeatable"
    for each in (cluster, combine, kmeans, tune, study, algorithms):
        each.add_argument("--plugin", metavar="FILE", type=Path, **_REPEATABLE, help=about)
    return parser


def _add_assign(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", type=Path, help="a file from `deapclust cluster --save`")
    _add_data(parser, several=True)
    add("--id", metavar="COLUMN", help="the rows' names (default: as when the model was made)")
    about = "under --transpose, the columns that are samples"
    add("--columns", metavar="NAMES", **_REPEATABLE, help=about)
    add("--out", metavar="FILE", type=Path, help="write here (default: standard output)")
    add("--quiet", "-q", action="store_true", help="print no summary, only warnings")
    _add_file_format(parser)
    parser.set_defaults(plugin=[])


def _add_study(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "study",
        metavar="STUDY",
        help="a TOML file, or a shipped study such as ensembles, ensembles-quick, mptaco, "
        "mptaco-beta, mptaco-quick or pools",
    )
    add("--out", metavar="DIR", type=Path, help="for the results; reuse it to resume")
    add("--dry-run", action="store_true", help="only count the runs and estimate their time")
    add("--jobs", metavar="N", type=values.positive, help="worker processes (default: all cores)")
    add("--dask", metavar="ADDRESS", help="use the workers of this Dask scheduler instead")
    add("--data", metavar="DIR", help="the folder of the data; NAME.csv there replaces OpenML")
    add("--runs", metavar="N", type=values.positive, help="in place of the study's own number")
    add("--quiet", "-q", action="store_true", help="print no progress and no summary")


def _add_tuning(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("tuning")
    add = group.add_argument
    add(
        "--task",
        choices=["cluster", "combine", "kmeans"],
        default="cluster",
        help="the command to tune for (default: cluster)",
    )
    add("--algorithm", metavar="NAME", help="one, or several to choose among, as in ga,pso")
    _add_objective(group)
    add(
        "--space",
        metavar="WHAT",
        type=values.tuning_range,
        **_REPEATABLE,
        help="paper (default: population and iterations), all, NAME, NAME=LOW:HIGH or "
        "NAME=A,B, which may be operators; 'NAME if OTHER=A,B' for a condition; repeatable",
    )
    about = "a further dataset, on which the winner is only checked; repeatable"
    add("--held-out", metavar="DATA", **_REPEATABLE, help=about)
    add("--param", metavar="NAME=VALUE", **_ASSIGNMENTS, help="hold one fixed")
    add("--trials", metavar="N", type=values.positive, default=40, help="in all (default: 40)")
    add(
        "--seeds",
        metavar="N",
        type=int,
        default=6,
        help="runs of a setting for each dataset and k (default: 6)",
    )
    add(
        "--tolerance",
        metavar="SHARE",
        type=float,
        default=0.005,
        help="find the cheapest setting this near to the best (default: 0.005)",
    )
    add("--budget", metavar="WORK", type=float, help="instead, find the best within this cost")
    _add_limits(group, "each run ")
    add("--timeout", metavar="S", type=float, help="start no trial after S seconds")
    add("--jobs", metavar="N", type=values.positive, default=1, help="processes (default: 1)")
    add("--no-racing", dest="racing", action="store_false", help="finish every trial")
    add("--report", metavar="FILE", type=Path, help="also write an HTML page about the winner")
    add("--store", metavar="DIR", help="a folder or Optuna URL that keeps the trials, to resume")
    add(
        "--plot",
        metavar="FILE",
        type=Path,
        help="draw history, front and importance (.png, .svg, .pdf)",
    )


def _add_data(parser: ArgumentParser, several: bool = False) -> None:
    sources = "a file, - for standard input, sklearn:NAME or openml:NAME"
    sources += "; several files are joined on their ids" * several
    parser.add_argument("data", metavar="DATA", nargs="+" if several else 1, help=sources)


def _add_basics(parser: ArgumentParser, **k_options: Any) -> None:
    add = parser.add_argument
    add("-k", **k_options)
    add("--truth", metavar="COLUMN", help="the true classes; used only to score the result")
    add("--id", metavar="COLUMN", help="the rows' names (default: a column that looks like them)")
    add("--columns", metavar="NAMES", **_REPEATABLE, help="use only these, as in a,b or 'gene_*'")
    add("--drop", metavar="NAMES", **_REPEATABLE, help="ignore these columns")
    add("--out", metavar="FILE", type=Path, help="write here (default: standard output)")
    add("--seed", type=int, default=0, help="the same seed gives the same result (default: 0)")
    add("--quiet", "-q", action="store_true", help="print no progress and no summary")


def _add_report(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--report", metavar="FILE", type=Path, help="also write an HTML page about the result")
    add("--verbose", "-v", action="store_true", help="add the search's figures to the summary")
    add("--runner-up", action="store_true", help="add each row's second-best cluster to the CSV")
    add = parser.add_argument_group("what you know").add_argument
    about = "pairs that always hold: each line has two ids, and must or cannot"
    add("--constraints", metavar="FILE", help=about)
    add("--min-size", metavar="N", type=values.positive, help="the fewest rows in a cluster")
    add = parser.add_argument_group("explaining the clusters").add_argument
    add("--markers", metavar="FILE", type=Path, help="write what sets each cluster apart")
    add(
        "--all-k",
        metavar="FILE",
        type=Path,
        help="write the labels for each k that was tried",
    )
    about = "test the clusters against these columns, and do not cluster on them"
    add("--describe", metavar="COLUMNS", **_REPEATABLE, help=about)
    about = "the same for the columns of this file, which is joined on the ids"
    add("--annotations", metavar="FILE", help=about)
    about = "compare survival, by these two columns of the data or of the annotations"
    add("--survival", metavar="TIME,EVENT", type=values.time_and_event, help=about)


def _add_features(parser: ArgumentParser, scale: str | None, default: str) -> Any:
    group = parser.add_argument_group("features")
    add = group.add_argument
    add(
        "--scale",
        choices=["auto", "minmax", "standard", "log", "rank", "counts", "rows", "none"],
        default=scale,
        help="as suits the data, to [0, 1], to variance 1, by logs, by ranks, as counts "
        f"with equal totals, each row by itself, or not at all (default: {default})",
    )
    add("--categorical", metavar="NAMES", **_REPEATABLE, help="treat these columns as words")
    kinds = ["distance", "similarity", "features"]
    add("--matrix", choices=kinds, help="what a square table holds (default: worked out from it)")
    return group


def _add_emphasis(group: Any) -> None:
    add = group.add_argument
    about = "multiply a column, or one of several tables, by W once it is scaled; repeatable"
    add("--weight", metavar="NAME=W", **_ASSIGNMENTS, help=about)
    about = "keep only the N most variable columns of numbers"
    add("--top-features", metavar="N", type=values.positive, help=about)


def _add_recipe(group: Any) -> None:
    about = "the base partitions: 30 that suit the data (default), or the paper's three"
    group.add_argument("--base", choices=["default", "published"], default="default", help=about)


def _add_labels(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("labels").add_argument
    add(
        "--noise",
        metavar="LABEL",
        **_REPEATABLE,
        help="is no vote (default: -1, unless it may be an answer), or none; repeatable",
    )
    add("--long", metavar="COLUMNS", help="ITEM,RATER,ANSWER of a table with a row for each answer")
    about = "a clustering's weight (default: 1); repeatable"
    add("--weight", metavar="COLUMN=W", **_ASSIGNMENTS, help=about)


def _add_objective(group: Any) -> None:
    add = group.add_argument
    add(
        "--objective",
        metavar="NAME",
        type=values.objectives,
        help="information (default), ari, nmi, vi, binder; on features also silhouette, "
        "calinski_harabasz, dunn, davies_bouldin, sse, connectivity; with --truth also "
        "ari_to_truth, which is supervised. nsga2 and nsga3 take several, as in ari,vi",
    )
    add(
        "--operators",
        choices=["memetic", "published"],
        help="the strongest (default), or the paper's",
    )


def _add_search(parser: ArgumentParser, algorithms: str) -> Any:
    group = parser.add_argument_group("search")
    add = group.add_argument
    add("--algorithm", metavar="NAME", help=algorithms)
    about = "a parameter or an operator, such as population=30 or mate=none; repeatable"
    add("--param", metavar="NAME=VALUE", **_ASSIGNMENTS, help=about)
    add("--params", metavar="FILE", type=Path, help="the settings in a file from `deapclust tune`")
    add("--iterations", metavar="N", type=int, help="the same as --param iterations=N")
    add(
        "--stagnation",
        metavar="N",
        type=int,
        help="stop after N iterations without a gain; 0: never",
    )
    _add_limits(group)
    return group


def _add_limits(group: Any, whom: str = "") -> None:
    add, after = group.add_argument, f"stop {whom}after {{}}, in place of the default limits".format
    add("--evaluations", metavar="N", type=int, help=after("N evaluations"))
    add("--work", metavar="N", type=int, help=after("work worth N evaluations"))
    add("--seconds", metavar="S", type=float, help=after("S seconds of search"))


def _add_file_format(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("file format (default: worked out from the file)").add_argument
    add("--header", action=BooleanOptionalAction, help="whether the first row holds names")
    about = "how many rows the header has; the first names the columns"
    add("--header-rows", metavar="N", type=values.positive, help=about)
    add("--separator", metavar="CHAR", type=values.separator, help="a character, 'tab' or 'space'")
    add("--decimal", metavar="MARK", choices=[".", ","], help="the decimal mark, . or ,")
    add(
        "--dates", choices=["dmy", "mdy"], help="whether 01/02/2024 has the day first, or the month"
    )
    about = "in an .h5ad file, cluster this entry of .obsm or .layers, or raw, and not X"
    add("--embedding", "--layer", metavar="KEY", help=about)
    add("--missing", metavar="WORD", **_REPEATABLE, help="replaces NA, ? and the like; repeatable")
    add("--sheet", metavar="NAME", help="the sheet of a workbook")
    add("--transpose", action="store_true", help="the samples are in columns")
    add("--encoding", metavar="NAME", help="such as utf-8 or cp1252")
