"""The one source of randomness."""

from numbers import Integral
from typing import TypeAlias

import numpy as np

from deapclust._base.errors import whole_number

Seed: TypeAlias = int | np.random.Generator | np.random.RandomState | None


def make_rng(random_state: Seed) -> np.random.Generator:
    """A Generator from a seed. None takes fresh entropy, not the global state."""
    if isinstance(random_state, np.random.RandomState):
        random_state = int(random_state.randint(2**31 - 1))
    if not isinstance(random_state, np.random.Generator | None):
        random_state = whole_number("the seed", random_state, 0)
    return np.random.default_rng(random_state)


def draw_seed(rng: np.random.Generator) -> int:
    """A seed for a library that cannot take a Generator."""
    return int(rng.integers(2**31 - 1))


def as_number(random_state: Seed) -> int:
    """A seed that can be stored: the number itself, or else one drawn from the source."""
    rng = make_rng(random_state)
    return int(random_state) if isinstance(random_state, Integral) else draw_seed(rng)
