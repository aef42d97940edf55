"""A user's own algorithms and objectives in a study."""

import inspect
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from deapclust._base.errors import InputError
from deapclust.algorithms.registry import ALGORITHMS, KMEANS_ALGORITHMS
from deapclust.experiments.description import Description
from deapclust.experiments.store import digest
from deapclust.objectives import OBJECTIVES, Objective
from deapclust.search.method import Method


@contextmanager
def plugins_loaded(study: Description, folder: Path) -> Iterator[str]:
    """Run the study's plugin files, and forget what they register afterwards. Yields their hash."""
    registries: list[dict[str, Any]] = [ALGORITHMS, KMEANS_ALGORITHMS, OBJECTIVES]
    before, sources = [dict(registry) for registry in registries], []
    try:
        for plugin in study.plugins:
            try:
                sources.append((folder / plugin).read_bytes())
                exec(compile(sources[-1], plugin, "exec"), {"__name__": "deapclust_plugin"})
            except Exception as error:  # a user's code may raise anything
                raise InputError(
                    f"the plugin {plugin} failed: {type(error).__name__}: {error}"
                ) from error
        yield digest(sources)
    finally:
        for registry, entries in zip(registries, before, strict=True):
            registry.clear()
            registry.update(entries)


def code_digest(plugins: str, method: Method | None, objective: type[Objective]) -> str:
    """A hash of a user's own code, so that its results are not kept once it changes."""
    if objective.__module__.startswith("deapclust.") and not (method and method.runs_users_code):
        return ""
    function = method and method.algorithm.function
    sources = [plugins, repr(getattr(function, "keywords", None))]
    parts: list[Any] = [getattr(function, "func", function), objective]
    for part in filter(None, parts):
        if not part.__module__.startswith("deapclust"):  # neither ours nor a plugin's
            with suppress(OSError, TypeError):  # typed at a prompt
                sources.append(inspect.getsource(part))
    return digest(sources)
