"""A study's [tuning], and what it means for each algorithm."""

from typing import Any, NamedTuple

from deapclust._base.errors import InputError, choose
from deapclust.search.method import Method
from deapclust.tuning.goal import Goal
from deapclust.tuning.space import Space, as_table, check_names, is_free, names_to_tune
from deapclust.tuning.trials import Plan

_KEYS = dict.fromkeys(["trials", "seeds", "tolerance", "budget", "space", "across_datasets"])


class Tuning(NamedTuple):
    """One method's part of [tuning], and the plan that follows from it."""

    settings: dict[str, Any]
    plan: Plan


def check_tuning(tuning: dict[str, Any], methods: list[Method]) -> None:
    """Each name in the space must be tuned for some method."""
    for name in tuning:
        choose("key under [tuning]", name, _KEYS)
    if not isinstance(tuning.get("across_datasets", False), bool):
        raise InputError("across_datasets must be true or false")
    if not methods:  # baselines and outside entrants are never tuned
        return
    space = as_table(tuning.get("space", "paper"))
    if "algorithm" in space:
        raise InputError(
            "a study tunes each algorithm by itself; take `algorithm` out of the space"
        )
    check_names(space, methods)
    for name, values in space.items():
        # TOML has no tuples.
        if (
            isinstance(values, list)
            and [type(each) in (int, float) for each in values] == [True] * 2
        ):
            raise InputError(
                f"{name} = {values} may be a range or two choices; write "
                f"{{low = {min(values)}, high = {max(values)}}} or {{choices = {values}}}"
            )
    if not any(names_to_tune(space, method) for method in methods):
        raise InputError("there is no parameter left to tune")


def tuning_for(tuning: dict[str, Any], method: Method) -> Tuning | None:
    """With only the method's own part of the space; None if that leaves nothing to tune.

    A parameter that is named for another algorithm then reruns none of this one's cells.
    """
    space = as_table(tuning.get("space", "paper"))
    own = {name: values for name, values in space.items() if is_free(name, method)}
    if not names_to_tune(own, method):
        return None
    if len(own) < len(space):
        tuning = tuning | {"space": own if isinstance(tuning["space"], dict) else list(own)}
    goal = Goal.under(method.stop, tuning.get("tolerance", Goal.tolerance), tuning.get("budget"))
    effort = {name: tuning[name] for name in ("trials", "seeds") if name in tuning}
    return Tuning(tuning, Plan(Space(own, [method]), goal, **effort))
