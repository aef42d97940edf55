"""Each search must gain on its start, and each parameter must change its search."""

import pytest

from deapclust import InputError, Stop
from tests.algorithms.cases import CASES

SHORT = {"population": 6, "iterations": 25, "stagnation": 0}
PARAMETERS = [
    pytest.param(case, name, id=f"{case}-{name}")
    for case in CASES
    for name in case.algorithm.parameters
]


@pytest.mark.parametrize("operators", ["memetic", "published"])
@pytest.mark.parametrize("case", CASES, ids=str)
def test_a_search_gains_on_its_start(case, operators, rng):
    toolbox = case.toolbox(operators)
    # Copies of one shuffled start, so that neither a lucky founder nor `refine` earns the gain.
    toolbox.register("refine", toolbox.repair)
    (start,) = toolbox.population(1)
    rng.shuffle(start.genes)
    population = [toolbox.clone(start) for _ in range(8)]
    before = toolbox.evaluate(population[0])[0]
    sign = population[0].fitness.weights[0]

    options = {"stop": Stop(iterations=40), **case.settings(operators)}
    population, logbook = case.algorithm.function(population, toolbox, **options)
    assert logbook[0]["best"] == before
    assert max(sign * (toolbox.evaluate(one)[0] - before) for one in population) > 0.01 * abs(
        before
    )


def values_to_try(case, name, operators):
    parameter, defaults = case.algorithm.parameters[name], case.algorithm.defaults(operators)
    if parameter.choices:
        return parameter.choices
    if isinstance(defaults[name], int):
        return [int(parameter.low) + step for step in (0, 1, 3)]
    rivals = [key for key, other in case.algorithm.parameters.items() if other.rival == name]
    taken = sum(defaults[key] for key in [*rivals, parameter.rival] if key)
    return [parameter.low, min(parameter.high, 10) - taken]


def changes_the_search(case, name, operators):
    first, *others = values_to_try(case, name, operators)
    trace = case.trace(SHORT | {name: first}, operators)
    assert trace == case.trace(SHORT | {name: first}, operators)
    return any(case.trace(SHORT | {name: value}, operators) != trace for value in others)


@pytest.mark.parametrize(("case", "name"), PARAMETERS)
def test_a_parameter_changes_the_search(case, name):
    # Some act only beside another that is on under one set of operators.
    assert any(changes_the_search(case, name, operators) for operators in ("published", "memetic"))


@pytest.mark.parametrize(("case", "name"), PARAMETERS)
def test_a_parameter_is_checked(case, name):
    parameter = case.algorithm.parameters[name]
    with pytest.raises(InputError, match=f"{name} .* must be {parameter.valid_values}"):
        case.trace({name: -5}, "memetic")
    for end in parameter.tuning or ():
        assert parameter.checked(name, end) == end
