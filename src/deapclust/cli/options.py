"""The options that several commands share."""

from argparse import ArgumentParser, BooleanOptionalAction
from pathlib import Path
from typing import Any

from deapclust.cli import values

REPEATABLE: dict[str, Any] = {"action": "append", "default": []}


def add_data(parser: ArgumentParser) -> None:
    sources = "a file, - for standard input, sklearn:NAME or openml:NAME"
    parser.add_argument("data", metavar="DATA", nargs=1, help=sources)


def add_basics(parser: ArgumentParser, **k_options: Any) -> None:
    add = parser.add_argument
    add("-k", **k_options)
    add("--truth", metavar="COLUMN", help="the true classes; used only to score the result")
    add("--id", metavar="COLUMN", help="the rows' names (default: a column that looks like them)")
    add("--columns", metavar="NAMES", **REPEATABLE, help="use only these, as in a,b or 'gene_*'")
    add("--drop", metavar="NAMES", **REPEATABLE, help="ignore these columns")
    add("--out", metavar="FILE", type=Path, help="write here (default: standard output)")
    add("--seed", type=int, default=0, help="the same seed gives the same result (default: 0)")
    add("--quiet", "-q", action="store_true", help="print no progress and no summary")


def add_report(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--report", metavar="FILE", type=Path, help="also write an HTML page about the result")
    add("--runner-up", action="store_true", help="add each row's second-best cluster to the CSV")
    add = parser.add_argument_group("what you know").add_argument
    about = "pairs that always hold: each line has two ids, and must or cannot"
    add("--constraints", metavar="FILE", help=about)
    add("--min-size", metavar="N", type=values.positive, help="the fewest rows in a cluster")
    add = parser.add_argument_group("explaining the clusters").add_argument
    add("--markers", metavar="FILE", type=Path, help="write what sets each cluster apart")
    add("--all-k", metavar="FILE", type=Path, help="write the labels for each k that was tried")
    about = "test the clusters against these columns, and do not cluster on them"
    add("--describe", metavar="COLUMNS", **REPEATABLE, help=about)
    about = "the same for the columns of this file, which is joined on the ids"
    add("--annotations", metavar="FILE", help=about)


def add_features(parser: ArgumentParser, scale: str | None, default: str) -> Any:
    group = parser.add_argument_group("features")
    add = group.add_argument
    add(
        "--scale",
        choices=["auto", "minmax", "standard", "log", "rank", "none"],
        default=scale,
        help="as suits the data, to [0, 1], to variance 1, by logs, by ranks, or not at all "
        f"(default: {default})",
    )
    add("--categorical", metavar="NAMES", **REPEATABLE, help="treat these columns as words")
    kinds = ["distance", "similarity", "features"]
    add("--matrix", choices=kinds, help="what a square table holds (default: worked out from it)")
    return group


def add_emphasis(group: Any) -> None:
    add = group.add_argument
    add(
        "--weight",
        metavar="COLUMN=W",
        type=values.assignment,
        **REPEATABLE,
        help="multiply a column by W, once it is scaled; repeatable",
    )
    about = "keep only the N most variable columns of numbers"
    add("--top-features", metavar="N", type=values.positive, help=about)


def add_recipe(group: Any) -> None:
    about = "the base partitions: 30 that suit the data (default), or the paper's three"
    group.add_argument("--base", choices=["default", "published"], default="default", help=about)


def add_labels(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("labels").add_argument
    add(
        "--noise",
        metavar="LABEL",
        **REPEATABLE,
        help="is no vote (default: -1, unless it may be an answer), or none; repeatable",
    )
    add("--long", metavar="COLUMNS", help="ITEM,RATER,ANSWER of a table with a row for each answer")
    add(
        "--weight",
        metavar="COLUMN=W",
        type=values.assignment,
        **REPEATABLE,
        help="a clustering's weight (default: 1); repeatable",
    )


def add_objective(group: Any) -> None:
    add = group.add_argument
    add(
        "--objective",
        metavar="NAME",
        type=values.objectives,
        help="information (default), ari, nmi, vi, binder; on features also davies_bouldin, sse, "
        "connectivity; with --truth also ari_to_truth, which is supervised. "
        "nsga2 and nsga3 take several, as in ari,vi",
    )
    add(
        "--operators",
        choices=["memetic", "published"],
        help="the strongest (default), or the paper's",
    )


def add_search(parser: ArgumentParser, algorithms: str) -> Any:
    group = parser.add_argument_group("search")
    add = group.add_argument
    add("--algorithm", metavar="NAME", help=algorithms)
    add(
        "--param",
        metavar="NAME=VALUE",
        type=values.assignment,
        **REPEATABLE,
        help="a parameter of the algorithm, such as population=30; repeatable",
    )
    add("--params", metavar="FILE", type=Path, help="the settings in a file from `deapclust tune`")
    add("--iterations", metavar="N", type=int, help="the same as --param iterations=N")
    add(
        "--stagnation",
        metavar="N",
        type=int,
        help="stop after N iterations without a gain; 0: never",
    )
    add_limits(group)
    return group


def add_limits(group: Any, whom: str = "") -> None:
    add, after = group.add_argument, f"stop {whom}after {{}}, in place of the default limits".format
    add("--evaluations", metavar="N", type=int, help=after("N evaluations"))
    add("--work", metavar="N", type=int, help=after("work worth N evaluations"))
    add("--seconds", metavar="S", type=float, help=after("S seconds of search"))


def add_plugin(parser: ArgumentParser) -> None:
    about = "run this Python file, which registers algorithms or objectives; repeatable"
    parser.add_argument("--plugin", metavar="FILE", type=Path, **REPEATABLE, help=about)


def add_file_format(parser: ArgumentParser) -> None:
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
    add("--missing", metavar="WORD", **REPEATABLE, help="replaces NA, ? and the like; repeatable")
    add("--sheet", metavar="NAME", help="the sheet of a workbook")
    add("--transpose", action="store_true", help="the samples are in columns")
    add("--encoding", metavar="NAME", help="such as utf-8 or cp1252")
