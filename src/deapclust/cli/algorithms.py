"""`deapclust algorithms`."""

from argparse import Namespace
from inspect import getdoc

from deapclust.algorithms import Algorithm
from deapclust.clustering.registry import ALGORITHMS
from deapclust.errors import choose


def run(arguments: Namespace) -> None:
    if arguments.name:
        print(describe(choose("algorithm", arguments.name, ALGORITHMS)))
    else:
        for name, algorithm in ALGORITHMS.items():
            print(f"{name:<10} {', '.join(algorithm.parameters)}")


def describe(algorithm: Algorithm) -> str:
    summary = getdoc(getattr(algorithm.function, "func", algorithm.function)) or ""
    lines = [
        summary.partition("\n")[0],
        "",
        f"{'--param':<20}{'memetic':<9}{'published':<11}meaning",
    ]
    for name, parameter in algorithm.parameters.items():
        memetic, published = parameter.default_under("memetic"), parameter.default
        meaning = f"{parameter.meaning}: {parameter.valid_values}"
        lines.append(f"{name:<20}{memetic!s:<9}{published!s:<11}{meaning}")
    return "\n".join(lines)
