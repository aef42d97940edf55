import doctest
from inspect import isfunction, signature

import pytest

from deapclust.algorithms.registry import ALGORITHMS, KMEANS_ALGORITHMS

FUNCTIONS = [each.function for each in (ALGORITHMS | KMEANS_ALGORITHMS).values()]


@pytest.mark.parametrize("function", list(filter(isfunction, FUNCTIONS)))
def test_a_completed_docstring_has_every_parameter_and_an_example_that_holds(function):
    described = [line.split(" : ")[0].lstrip("*") for line in function.__doc__.splitlines()]
    assert set(signature(function).parameters) <= set(described)
    (example,) = doctest.DocTestFinder().find(function)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted
    assert not failed
