import numpy as np
import pytest
from hypothesis import given

import deapclust as dc
from deapclust.algorithms.nsga import reference_points
from deapclust.custom_operators import pareto_front
from deapclust.reports.figures import new_figure
from deapclust.reports.front import plot_pareto_front
from tests.algorithms.habits import created
from tests.helpers import PAIRWISE, mean_over_members, planted, seeds

LABELS, _ = planted(n=30, members=4, noise=0.7)
NAMES, SIGNS = ("ari", "vi", "nmi", "binder"), np.array([1, -1, 1, -1])


def undominated(points):
    return {
        tuple(one)
        for one in points
        if not any((other >= one).all() and (other > one).any() for other in points)
    }


@given(seeds)
def test_the_front_is_all_that_nothing_dominates(seed):
    rng = np.random.default_rng(seed)
    weights = rng.choice([-2.0, 1.0], rng.integers(1, 5))
    cls, values = created("list", tuple(weights)), rng.integers(4, size=(12, len(weights)))
    population = [cls(np.arange(13) > place) for place in range(12)]
    for individual, own in zip(population, values, strict=True):
        individual.fitness.values = own
    front = [one.fitness.wvalues for one in pareto_front(population)]
    assert front == sorted(undominated(values * weights), reverse=True)


@pytest.mark.parametrize("n", [2, 3, 4])
@pytest.mark.parametrize("name", ["nsga2", "nsga3"])
def test_any_number_of_objectives_gives_a_front_that_can_be_drawn(name, n):
    result = dc.consensus(LABELS, 3, name, NAMES[:n], stop=dc.Stop(iterations=6))
    scores = np.array([point.scores for point in result.front])
    assert len(undominated(scores * SIGNS[:n])) == len(scores) > 1
    for point in (result.front[0], result.front[-1]):
        true = [mean_over_members(PAIRWISE[each], LABELS, point.labels) for each in NAMES[:n]]
        assert point.scores == pytest.approx(true)

    ax = plot_pareto_front(result, new_figure()[1][0])
    if n == 2:
        assert np.array_equal(ax.collections[0].get_offsets(), scores)
        assert (len(ax.collections[1].get_offsets()), ax.get_ylabel()) == (
            1,
            "vi (lower is better)",
        )
    else:
        assert [label.get_text() for label in ax.get_xticklabels()] == list(NAMES[:n])
        assert len(ax.lines) == len(scores) + 1
        assert ax.lines[0].get_ydata()[0] == 1


def test_nsga3_repeats_whatever_numpys_global_state():
    def logbook(outer):
        with dc.seeded(outer):
            return dc.consensus(LABELS, 3, "nsga3", NAMES, "published", {"population": 8}).logbook

    assert logbook(1) == logbook(2)


@pytest.mark.parametrize(("n", "size", "n_points"), [(2, 16, 16), (3, 92, 91), (5, 3, 5)])
def test_reference_points_suit_the_population(n, size, n_points):
    assert reference_points(n, 0, size).shape == (n_points, n)


def test_one_objective_has_no_front():
    with pytest.raises(dc.InputError, match="two objectives or more"):
        plot_pareto_front(dc.consensus(LABELS, 3))
    toolbox = dc.make_toolbox(dc.Ensemble(LABELS), 3)
    with pytest.raises(dc.InputError, match="two objectives or more"):
        dc.algorithms.nsga3(toolbox.population(4), toolbox)
