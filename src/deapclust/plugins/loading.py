"""Running a user's files that register algorithms and objectives."""

import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib import import_module, invalidate_caches
from pathlib import Path
from runpy import run_path
from typing import Any

from deap import creator

from deapclust._base.entry_points import load_installed
from deapclust._base.errors import InputError
from deapclust.algorithms.registry import REGISTRIES
from deapclust.objectives import OBJECTIVES
from deapclust.plugins.sources import Source, supply_modules

MODULE = "deapclust_plugin"


@dataclass
class Plugins:
    """The files that were run."""

    folders: list[Path]
    known_modules: set[str]
    namespaces: dict[str, dict[str, Any]] = field(default_factory=dict)
    # By name, the modules beside them that their code may import, for the workers.
    late_imports: dict[str, Source] = field(default_factory=dict)

    def note_imports(self, sources: Mapping[str, Source]) -> None:
        for name, source in sources.items():
            if _lies_in(self.folders, name, source.path) and name not in self.known_modules:
                self.late_imports[name] = source


# The innermost is last.
_loaded = [Plugins([], set())]


def find_code(name: Any, kind: str = "function") -> Any:
    """A class or a function, or its name as "module.name". A plugin's module is its file's stem."""
    if callable(name):
        return name
    if not isinstance(name, str) or "." not in name:
        raise InputError(f'needs {kind} = "module.name", not {name!r}')
    plugins, (module, _, member) = _loaded[-1], name.rpartition(".")
    with _running(f"importing {name}"):
        space = plugins.namespaces.get(module)
        found = space[member] if space else getattr(import_module(module), member)
    _forget_modules(plugins.folders, plugins.known_modules)
    if not callable(found):
        raise InputError(f"{name} is no {kind}")
    return found


@contextmanager
def plugins_loaded(files: Iterable[Path], also: Iterable[Path] = ()) -> Iterator[Plugins]:
    """Run the files, and afterwards forget what they register or create.

    Meanwhile the modules beside them can be imported, and `also` those in further folders.
    """
    paths = list(dict.fromkeys(file.resolve() for file in files))
    folders = list(dict.fromkeys([*(path.parent for path in paths), *map(Path.resolve, also)]))
    if not folders:
        yield Plugins([], set())
        return
    load_installed()  # first, or what they register would be forgotten too
    registries: list[dict[str, Any]] = [*REGISTRIES.values(), OBJECTIVES, vars(creator)]
    before, known = [dict(registry) for registry in registries], set(sys.modules)
    plugins = Plugins(folders, known)
    sys.path[:0] = map(str, folders)
    _loaded.append(plugins)
    try:
        for path in paths:
            with _running(f"the plugin {path.name}"):
                plugins.namespaces[path.stem] = run_path(str(path), run_name=MODULE)
        _forget_modules(folders, known)
        yield plugins
    finally:
        _loaded.pop()
        supply_modules({})
        _forget_modules(folders, known)
        for folder in folders:
            sys.path.remove(str(folder))
        for registry, entries in zip(registries, before, strict=True):
            for name in registry.keys() - entries.keys():
                del registry[name]
            registry.update(entries)


@contextmanager
def _running(what: str) -> Iterator[None]:
    invalidate_caches()
    # Cached bytecode would hide an edit that was made within the same second.
    usual, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        yield
    except Exception as error:  # a user's code may raise anything
        raise InputError(f"{what} failed: {type(error).__name__}: {error}") from error
    finally:
        sys.dont_write_bytecode = usual


def _lies_in(folders: list[Path], module: str, file: Path) -> bool:
    package = module.partition(".")[0]
    homes = [folder / own for folder in folders for own in (package, f"{package}.py")]
    return file.suffix == ".py" and any(map(file.is_relative_to, homes))


def _forget_modules(folders: list[Path], known: set[str]) -> None:
    """Drop the modules that were imported from the folders.

    A worker then gets their code by value, and needs no copy of the files.
    """
    if not folders:
        return
    new = {name: sys.modules[name] for name in sys.modules.keys() - known}
    packages = new.keys() & {
        name.partition(".")[0]
        for name, module in new.items()
        if _lies_in(folders, name, Path(getattr(module, "__file__", None) or ""))
    }
    for name in new:
        if name.partition(".")[0] in packages:
            del sys.modules[name]
