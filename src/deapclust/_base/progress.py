"""Telling how far a slow step has come, to whoever listens. Other threads tell no one."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")
# A stage, and its steps done and to do.
OnProgress = Callable[[str, int, int], None]

_listener: ContextVar[OnProgress] = ContextVar("listener", default=lambda *_: None)


@contextmanager
def reporting_to(listener: OnProgress | None) -> Iterator[None]:
    """With None, whoever listened goes on listening."""
    token = _listener.set(listener or _listener.get())
    try:
        yield
    finally:
        _listener.reset(token)


def unreported() -> AbstractContextManager[None]:
    """For work that is one step of another stage."""
    return reporting_to(lambda *_: None)


def report(stage: str, done: int = 0, total: int = 1) -> None:
    _listener.get()(stage, done, total)


def reported(stage: str, steps: Iterable[Item], total: int) -> Iterator[Item]:
    """The steps, each of which counts as done when the next is asked for."""
    report(stage, 0, total)
    for done, step in enumerate(steps, 1):
        yield step
        report(stage, done, total)
