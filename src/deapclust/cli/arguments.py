"""The commands and their options."""

from argparse import ArgumentParser, RawDescriptionHelpFormatter
from pathlib import Path
from typing import Any, NoReturn

import deapclust
from deapclust.cli import options, values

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
CONSENSUS_ALGORITHMS = f"ga (default); {_LISTED}"
_ANY_K: dict[str, Any] = {
    "type": values.k_choice,
    "default": "auto",
    "help": "the number of clusters, a range such as 2-10, or auto (default)",
}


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
    options.add_data(cluster)
    options.add_basics(cluster, **_ANY_K)
    options.add_report(cluster)
    about = "also write a model, with which `deapclust assign` places new rows"
    cluster.add_argument("--save", metavar="MODEL", type=Path, help=about)
    features = options.add_features(cluster, "auto", "auto")
    options.add_emphasis(features)
    options.add_recipe(features)
    about = "threads for the base partitions (default: all cores)"
    features.add_argument("--jobs", metavar="N", type=values.positive, help=about)
    options.add_objective(options.add_search(cluster, CONSENSUS_ALGORITHMS))
    options.add_file_format(cluster)

    _add_assign(command("assign", "place new rows in the clusters of a saved model"))

    combine = command("combine", "merge a table of existing clusterings into one")
    combine.add_argument(
        "data",
        metavar="LABELS",
        nargs="+",
        help="a table with one column for each clustering; several files are joined on their ids",
    )
    options.add_basics(combine, **_ANY_K)
    options.add_report(combine)
    options.add_labels(combine)
    options.add_objective(options.add_search(combine, CONSENSUS_ALGORITHMS))
    options.add_file_format(combine)

    kmeans = command("kmeans", "cluster features with the least sum of squares")
    options.add_data(kmeans)
    options.add_basics(kmeans, type=values.positive, required=True, help="the number of clusters")
    options.add_emphasis(options.add_features(kmeans, "minmax", "minmax"))
    options.add_search(kmeans, f"memetic (default); {_LISTED}")
    options.add_file_format(kmeans)

    tune = command("tune", "find the settings that reach the best quality at the least cost")
    about = "files or named datasets; one setting is tuned across all of them"
    tune.add_argument("data", metavar="DATA", nargs="+", help=about)
    options.add_basics(
        tune,
        type=values.k_range_or_true,
        required=True,
        help="a number of clusters, a range such as 2-10, or true: each dataset's classes",
    )
    _add_tuning(tune)
    options.add_recipe(options.add_features(tune, None, "auto; minmax for the task kmeans"))
    options.add_labels(tune)
    options.add_file_format(tune)

    study = command("study", "compare algorithms over datasets, with statistics")
    _add_study(study)

    algorithms = command("algorithms", "list the algorithms, or one's parameters")
    algorithms.add_argument("name", metavar="NAME", nargs="?", help="an algorithm")

    for each in (cluster, combine, kmeans, tune, study, algorithms):
        options.add_plugin(each)
    return parser


def _add_assign(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", type=Path, help="a file from `deapclust cluster --save`")
    options.add_data(parser)
    add("--id", metavar="COLUMN", help="the rows' names (default: as when the model was made)")
    about = "under --transpose, the columns that are samples"
    add("--columns", metavar="NAMES", **options.REPEATABLE, help=about)
    add("--out", metavar="FILE", type=Path, help="write here (default: standard output)")
    add("--quiet", "-q", action="store_true", help="print no summary, only warnings")
    options.add_file_format(parser)
    parser.set_defaults(plugin=[])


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
    options.add_objective(group)
    add(
        "--space",
        metavar="WHAT",
        type=values.tuning_range,
        **options.REPEATABLE,
        help="paper (default: population and iterations), all, NAME, NAME=LOW:HIGH or "
        "NAME=A,B; repeatable",
    )
    add(
        "--param",
        metavar="NAME=VALUE",
        type=values.assignment,
        **options.REPEATABLE,
        help="hold one fixed",
    )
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
    options.add_limits(group, "each run ")
    add("--timeout", metavar="S", type=float, help="start no trial after S seconds")
    add("--jobs", metavar="N", type=values.positive, default=1, help="processes (default: 1)")
    add("--no-racing", dest="racing", action="store_false", help="finish every trial")
    add("--store", metavar="DIR", help="a folder or Optuna URL that keeps the trials, to resume")
    add(
        "--plot",
        metavar="FILE",
        type=Path,
        help="draw history, front and importance (.png, .svg, .pdf)",
    )
