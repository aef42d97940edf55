"""Particle swarm optimisation, with path relinking as its velocity."""

from typing import Any, Unpack

from deap.base import Toolbox

from deapclust.algorithms.built_in import ON_LABELS, built_in
from deapclust.algorithms.parameters import Needs, Parameter, chance
from deapclust.algorithms.run import Outcome, Population, Run, RunOptions
from deapclust.algorithms.variation import vary


@built_in(
    ON_LABELS,
    Needs(slots=("swarm", "relink", "improve", "mutate")),
    own_way=chance("a particle goes its own way at first", memetic=0.3, tuning=(0.2, 0.9)),
    personal=Parameter(
        "chance that it heads for its own best at first", 0, 1, tuning=(0.04, 0.09), rival="own_way"
    ),
    own_way_factor=Parameter("multiplies own_way each iteration", 0, 1, tuning=(0.9, 1)),
    personal_factor=Parameter("multiplies personal each iteration", 0, 2, tuning=(1, 1.02)),
    neighbourhood=Parameter("whose best a particle sees", choices=("star", "ring")),
    mutation=chance("a particle that has not relinked is mutated", memetic=1.0),
)
def pso(
    population: Population,
    toolbox: Toolbox,
    *,
    own_way: float = 0.92,
    personal: float = 0.05,
    own_way_factor: float = 0.95,
    personal_factor: float = 1.01,
    neighbourhood: Any = "star",
    mutation: float = 0.0,
    **options: Unpack[RunOptions],
) -> Outcome:
    """Each particle goes its own way, or toward its own best, or toward its neighbours' best.

    `population` holds the particles, at their starts. A particle's own way is the local search,
    and it heads for a best by relinking.

    Parameters
    ----------
    neighbourhood : {"star", "ring"} or pyswarms.backend.topology.Topology, default="star"
        The whole swarm, a particle and the two beside it, or one of pyswarms' topologies.
    """
    run = Run(toolbox, **options)
    particles = run.begin(population)
    swarm = toolbox.swarm(particles, neighbourhood)
    memory = run.remember(swarm=swarm, own_way=own_way, personal=personal)
    swarm = memory.swarm
    if run.iteration:
        swarm.note(particles)  # any that have joined since the checkpoint
    while run.continues():
        particles = [toolbox.clone(particle) for particle in particles]
        for place, particle in enumerate(particles):
            draw = run.rng.random()
            if draw >= memory.own_way + memory.personal:
                particle = vary(toolbox.relink, particle, swarm.neighbourhood_best(place))
            elif draw >= memory.own_way:
                particle = vary(toolbox.relink, particle, swarm.personal_best(place))
            if particle.fitness.valid and run.rng.random() < mutation:
                particle = vary(toolbox.mutate, particle)
            if draw < memory.own_way:
                del particle.fitness.values
                run.develop([particle], toolbox.improve)
            particles[place] = particle
        evaluated = run.develop(particles)
        swarm.update(particles)
        memory.own_way *= own_way_factor
        memory.personal = min(memory.personal * personal_factor, 1)
        run.record(evaluated)
    return run.outcome()
