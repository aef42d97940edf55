"""Changing what belongs to the whole process, in blocks that may overlap in threads."""

import gc
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import cast

Block = Callable[[], Iterator[None]]


def shared(context: Block) -> Block:
    """Goes under `contextmanager`. The first block to start enters, and the last to end leaves."""
    lock, stack, n_blocks = threading.Lock(), ExitStack(), 0

    def block() -> Iterator[None]:
        nonlocal n_blocks
        with lock:
            if not n_blocks:
                stack.enter_context(contextmanager(context)())
            n_blocks += 1
        try:
            yield
        finally:
            with lock:
                n_blocks -= 1
                if not n_blocks:
                    stack.close()

    return block


@contextmanager
@shared
def keeping_warning_filters() -> Iterator[None]:
    """Undo what libraries leave behind when their `catch_warnings` overlap in threads."""
    filters = warnings.filters
    with warnings.catch_warnings():
        warnings.filters = filters  # not a copy, so that a filter added meanwhile is kept
        yield


@contextmanager
def muting(category: type[Warning]) -> Iterator[None]:
    """Unlike `catch_warnings`, this takes back only its own filter."""
    filters, own = cast(list[object], warnings.filters), ("ignore", None, category, None, 0)
    with keeping_warning_filters():
        filters.insert(0, own)
        try:
            yield
        finally:
            with suppress(ValueError):  # the filters were reset
                filters.remove(own)


@contextmanager
def without_collection() -> Iterator[None]:
    """For a step that makes a great many objects and no garbage, as importing and parsing do."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
