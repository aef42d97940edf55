"""Words that have an order: a declared one, or that of English answers such as never and often."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from deapclust._base.arrays import Floats

# From the least up. Words on one rung are joined by "/".
_LADDERS = (
    "never, rarely/seldom, occasionally, sometimes, often/frequently, usually/very often, always",
    "not at all, slightly/a little, somewhat, moderately, quite a bit, very/very much, extremely",
    "none, mild, moderate, severe, very severe",
    "very poor/very bad, poor/bad, fair/average, good, very good, excellent",
)
_POLES = (
    ("disagree", "agree"),
    ("dissatisfied", "satisfied"),
    ("unlikely", "likely"),
    ("unimportant", "important"),
    ("low", "high"),
    ("small", "large"),
)
_DEGREES = {"slightly ": 1, "somewhat ": 1, "": 2, "very ": 3, "strongly ": 3, "extremely ": 4}


def _scales() -> Iterable[dict[str, int]]:
    for ladder in _LADDERS:
        yield {word: at for at, rung in enumerate(ladder.split(", ")) for word in rung.split("/")}
    for low, high in _POLES:
        middles = ["neutral", "undecided", "medium", "moderate"]
        middles += [f"neither {high} nor {low}", f"neither {low} nor {high}"]
        yield dict.fromkeys(middles, 0) | {
            degree + pole: sign * size
            for degree, size in _DEGREES.items()
            for pole, sign in ((low, -1), (high, 1))
        }


def places_in_order(dtype: pd.CategoricalDtype) -> Floats | None:
    """Each word's place, in even steps from 0 to 1; or None if the words are not on one scale.

    One word may be off the scale, as "don't know" is. It is put in the middle.
    """
    words = dtype.categories
    if dtype.ordered and len(words) > 2:
        return np.linspace(0, 1, len(words))
    keys = [" ".join(str(word).lower().replace("_", " ").split()) for word in words]
    for scale in _scales():
        rungs = sorted({scale[key] for key in keys if key in scale})
        if len(rungs) > 2 and sum(key not in scale for key in keys) <= 1:
            last = len(rungs) - 1
            return np.array(
                [rungs.index(scale[key]) / last if key in scale else 0.5 for key in keys]
            )
    return None
