"""The commands and their options."""

from argparse import (
    Action,
    ArgumentParser,
    BooleanOptionalAction,
    RawDescriptionHelpFormatter,
)
from pathlib import Path
from typing import Any, NoReturn

import deapclust
from deapclust.cli import values

EXAMPLES = """examples:
  deapclust cluster sklearn:wine --report wine.html
  deapclust cluster samples.csv -k 4 --truth class --out labels.csv
  deapclust combine clusterings.csv -k 5 --out consensus.csv
  deapclust kmeans samples.csv -k 10
  deapclust tune samples.csv -k 4 --algorithm pso --out params.json
  deapclust study ensembles-quick --out results
"""
CONSENSUS_ALGORITHMS = "ga (default); `deapclust algorithms` lists all, with their parameters"


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see {self.prog} --help)\n")


class _ShowVersion(Action):
    def __call__(self, parser: ArgumentParser, *_: Any, **__: Any) -> None:
        print(f"deapclust {deapclust.__version__}")
        parser.exit()


def build_parser() -> ArgumentParser:
    parser = _Parser(
        prog="deapclust",
        description="Find clusterings by bio-inspired search.",
        epilog=EXAMPLES,
        formatter_class=RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action=_ShowVersion, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> ArgumentParser:
        return commands.add_parser(name, help=summary, description=f"{summary.capitalize()}.")

    cluster = command("cluster", "cluster a table of features many times, and merge the results")
    cluster.add_argument(
        "data",
        metavar="DATA",
        nargs=1,
        help="a file, - for standard input, sklearn:NAME or openml:NAME",
    )
    _add_basics(cluster, **_ANY_K)
    _add_report(cluster)
    _add_jobs(_add_recipe(_add_features(cluster)))
    _add_objective(_add_search(cluster, CONSENSUS_ALGORITHMS))
    _add_file_format(cluster)

    combine = command("combine", "merge a table of existing clusterings into one")
    combine.add_argument(
        "data",
        metavar="LABELS",
        nargs="+",
        help="a row a sample and a column a clustering; several files are joined on their ids",
    )
    _add_basics(combine, **_ANY_K)
    _add_report(combine)
    _add_labels(combine)
    _add_objective(_add_search(combine, CONSENSUS_ALGORITHMS))
    _add_file_format(combine)

    kmeans = command("kmeans", "cluster features with the least sum of squares")
    kmeans.add_argument(
        "data",
        metavar="DATA",
        nargs=1,
        help="a file, - for standard input, sklearn:NAME or openml:NAME",
    )
    _add_basics(kmeans)
    _add_features(kmeans)
    _add_search(kmeans, "memetic (default), mptaco, acodpt, acs, gka or kmeans")
    _add_file_format(kmeans)

    tune = command("tune", "find the settings that reach the best quality at the least cost")
    tune.add_argument(
        "data",
        metavar="DATA",
        nargs=1,
        help="a file, - for standard input, sklearn:NAME or openml:NAME",
    )
    _add_basics(
        tune,
        type=values.k_range,
        required=True,
        help="a number of clusters, or a range such as 2-10",
    )
    _add_tuning(tune)
    _add_recipe(_add_features(tune))
    _add_labels(tune)
    _add_file_format(tune)

    _add_study(command("study", "compare algorithms over datasets, with statistics"))

    algorithms = command("algorithms", "list the algorithms, or one's parameters")
    algorithms.add_argument("name", metavar="NAME", nargs="?", help="an algorithm")
    return parser


def _add_study(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "study",
        metavar="STUDY",
        help="a TOML file, or a shipped study: ensembles, ensembles-quick, mptaco, mptaco-beta, "
        "mptaco-quick",
    )
    add(
        "--out", metavar="DIR", type=Path, required=True, help="for the results; reuse it to resume"
    )
    add("--jobs", metavar="N", type=values.positive, help="worker processes (default: all cores)")
    add("--dask", metavar="ADDRESS", help="use the workers of this Dask scheduler instead")
    add("--data", metavar="DIR", help="read NAME.csv from here in place of OpenML")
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
        "NAME=A,B; repeatable",
    )
    add(
        "--param",
        metavar="NAME=VALUE",
        type=values.assignment,
        **_REPEATABLE,
        help="hold one fixed",
    )
    add("--trials", metavar="N", type=values.positive, default=40, help="in all (default: 40)")
    add(
        "--seeds",
        metavar="N",
        type=int,
        default=6,
        help="runs of a setting for each k (default: 6)",
    )
    add(
        "--tolerance",
        metavar="SHARE",
        type=float,
        default=0.005,
        help="find the cheapest setting this near to the best (default: 0.005)",
    )
    add("--budget", metavar="WORK", type=float, help="instead, find the best within this cost")
    add("--no-racing", dest="racing", action="store_false", help="finish every trial")
    add("--store", metavar="DIR", help="a folder or Optuna URL that keeps the trials, to resume")
    add(
        "--plot",
        metavar="FILE",
        type=Path,
        help="draw history, front and importance (.png, .svg, .pdf)",
    )


def _add_basics(parser: ArgumentParser, **k_options: Any) -> None:
    add = parser.add_argument
    add(
        "-k",
        **(
            k_options
            or {"type": values.positive, "required": True, "help": "the number of clusters"}
        ),
    )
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
    add("--runner-up", action="store_true", help="add each row's second-best cluster to the CSV")


def _add_features(parser: ArgumentParser) -> Any:
    group = parser.add_argument_group("features")
    add = group.add_argument
    add(
        "--scale",
        choices=["minmax", "standard", "none"],
        default="minmax",
        help="to [0, 1] (default), to mean 0 and variance 1, or not at all",
    )
    add("--categorical", metavar="NAMES", **_REPEATABLE, help="treat these columns as words")
    return group


def _add_recipe(group: Any) -> Any:
    add = group.add_argument
    add(
        "--base",
        choices=["default", "published"],
        default="default",
        help="the base partitions: 30 varied ones (default), or the paper's three",
    )
    return group


def _add_jobs(group: Any) -> None:
    group.add_argument(
        "--jobs",
        metavar="N",
        type=values.positive,
        help="workers (default: all cores on large data)",
    )


def _add_labels(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("labels").add_argument
    add("--noise", metavar="LABEL", default="-1", help="the label that is no vote (default: -1)")
    add(
        "--weight",
        metavar="COLUMN=W",
        type=values.assignment,
        **_REPEATABLE,
        help="a clustering's weight (default: 1); repeatable",
    )


def _add_objective(group: Any) -> None:
    add = group.add_argument
    add(
        "--objective",
        metavar="NAME",
        type=values.objectives,
        help="information (default), ari, nmi, vi, binder; on features also davies_bouldin, sse; "
        "with --truth also ari_to_truth, which is supervised. nsga2 takes two, as in ari,vi",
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
    add(
        "--param",
        metavar="NAME=VALUE",
        type=values.assignment,
        **_REPEATABLE,
        help="a parameter of the algorithm, such as population=30; repeatable",
    )
    add("--params", metavar="FILE", type=Path, help="the settings in a file from `deapclust tune`")
    limit = "; any of these four replaces the default limits"
    add("--iterations", metavar="N", type=int, help=f"stop after N iterations{limit}")
    add("--stagnation", metavar="N", type=int, help="stop after N iterations without a gain")
    add("--evaluations", metavar="N", type=int, help="stop after N evaluations")
    add("--seconds", metavar="S", type=float, help="stop after S seconds of search")
    return group


def _add_file_format(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("file format (default: worked out from the file)").add_argument
    add("--header", action=BooleanOptionalAction, help="whether the first row holds names")
    add("--separator", metavar="CHAR", type=values.separator, help="a character, 'tab' or 'space'")
    add("--decimal", metavar="MARK", choices=[".", ","], help="the decimal mark, . or ,")
    add("--sheet", metavar="NAME", help="the sheet of a workbook")
    add("--transpose", action="store_true", help="the samples are in columns")
    add("--encoding", metavar="NAME", help="such as utf-8 or cp1252")


_ANY_K: dict[str, Any] = {
    "type": values.k_choice,
    "default": "auto",
    "help": "the number of clusters, a range such as 2-10, or auto (default)",
}
_REPEATABLE: dict[str, Any] = {"action": "append", "default": []}
