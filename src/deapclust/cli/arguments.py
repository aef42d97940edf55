"""The commands and their options."""

from argparse import (
    Action,
    ArgumentParser,
    ArgumentTypeError,
    BooleanOptionalAction,
    RawDescriptionHelpFormatter,
)
from pathlib import Path
from typing import Any, NoReturn

import deapclust

EXAMPLES = """examples:
  deapclust cluster sklearn:wine -k 3
  deapclust cluster samples.csv -k 4 --truth class --out labels.csv
  deapclust combine clusterings.csv -k 5 --out consensus.csv
"""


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
    cluster.add_argument("data", metavar="DATA", help="a file, sklearn:NAME or openml:NAME")
    _add_basics(cluster)
    _add_base_partitions(_add_features(cluster))
    _add_search(cluster)
    _add_file_format(cluster)

    combine = command("combine", "merge a table of existing clusterings into one")
    combine.add_argument(
        "data", metavar="LABELS", help="a file with one row a sample and one column a clustering"
    )
    _add_basics(combine)
    _add_labels(combine)
    _add_search(combine)
    _add_file_format(combine)

    algorithms = command("algorithms", "list the algorithms, or one's parameters")
    algorithms.add_argument("name", metavar="NAME", nargs="?", help="an algorithm")
    return parser


def _add_basics(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("-k", type=int, required=True, help="the number of clusters")
    add("--truth", metavar="COLUMN", help="the true classes; used only to score the result")
    add("--id", metavar="COLUMN", help="the rows' names (default: a column that looks like them)")
    add("--drop", metavar="COLUMN", **_REPEATABLE, help="ignore a column; repeatable")
    add("--out", metavar="FILE", type=Path, help="write here (default: standard output)")
    add("--seed", type=int, default=0, help="the same seed gives the same result (default: 0)")
    add("--quiet", "-q", action="store_true", help="print no progress and no summary")


def _add_features(parser: ArgumentParser) -> Any:
    group = parser.add_argument_group("features")
    add = group.add_argument
    add(
        "--scale",
        choices=["minmax", "standard", "none"],
        default="minmax",
        help="to [0, 1] (default), to mean 0 and variance 1, or not at all",
    )
    add("--categorical", metavar="COLUMN", **_REPEATABLE, help="treat as words; repeatable")
    return group


def _add_base_partitions(group: Any) -> None:
    add = group.add_argument
    add(
        "--base",
        choices=["default", "published"],
        default="default",
        help="the base partitions: 30 varied ones (default), or the paper's three",
    )
    add("--jobs", metavar="N", type=_positive, help="workers (default: all cores on large data)")


def _add_labels(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("labels").add_argument
    add("--noise", metavar="LABEL", default="-1", help="the label that is no vote (default: -1)")
    add(
        "--weight",
        metavar="COLUMN=W",
        type=_assignment,
        **_REPEATABLE,
        help="a clustering's weight (default: 1); repeatable",
    )


def _add_search(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("search").add_argument
    add(
        "--algorithm",
        metavar="NAME",
        default="ga",
        help="ga (default); `deapclust algorithms` lists all, with their parameters",
    )
    add(
        "--objective",
        metavar="NAME",
        type=_objectives,
        help="information (default), ari, nmi, vi, binder; on features also davies_bouldin, sse; "
        "with --truth also ari_to_truth, which is supervised. nsga2 takes two, as in ari,vi",
    )
    add(
        "--operators",
        choices=["memetic", "published"],
        default="memetic",
        help="the strongest (default), or the paper's",
    )
    add(
        "--param",
        metavar="NAME=VALUE",
        type=_assignment,
        **_REPEATABLE,
        help="a parameter of the algorithm, such as population=30; repeatable",
    )
    limit = "; any of these four replaces the default limits"
    add("--iterations", metavar="N", type=int, help=f"stop after N iterations{limit}")
    add("--stagnation", metavar="N", type=int, help="stop after N iterations without a gain")
    add("--evaluations", metavar="N", type=int, help="stop after N evaluations")
    add("--seconds", metavar="S", type=float, help="stop after S seconds of search")


def _add_file_format(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("file format (default: worked out from the file)").add_argument
    add("--header", action=BooleanOptionalAction, help="whether the first row holds names")
    add("--separator", metavar="CHAR", type=_separator, help="a character, 'tab' or 'space'")
    add("--decimal", metavar="MARK", choices=[".", ","], help="the decimal mark, . or ,")
    add("--encoding", metavar="NAME", help="such as utf-8 or cp1252")


_REPEATABLE: dict[str, Any] = {"action": "append", "default": []}


def _assignment(text: str) -> tuple[str, Any]:
    name, _, value = text.rpartition("=")
    if not name or not value:
        raise ArgumentTypeError(f"{text!r} is not of the form NAME=VALUE")
    try:
        number = float(value)
    except ValueError:
        return name, {"true": True, "false": False}.get(value.lower(), value)
    return name, int(number) if number.is_integer() else number


def _objectives(text: str) -> str | list[str]:
    return text.split(",") if "," in text else text


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"{text!r} is not a whole number of at least 1")
    return int(text)


def _separator(text: str) -> str:
    separator = {"tab": "\t", "\\t": "\t", "space": " "}.get(text, text)
    if len(separator) != 1 or separator in '"\r\n':
        raise ArgumentTypeError(f"{text!r} is not one character, 'tab' or 'space'")
    return separator
