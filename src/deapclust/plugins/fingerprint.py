"""A hash of the user's code behind an entrant or a measure, so that an edit reruns it.

It holds the source, without comments, of each file that the code comes from, and of the user's
modules that those import. Files do not tell all: a notebook has none, a closure or a partial holds
values, and a module may have been changed, or not reloaded, since its import. So the objects enter
too, as they are in memory. When in doubt the hash changes, since a needless rerun is cheap.
"""

import ast
import pickle
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from hashlib import sha256
from importlib.metadata import entry_points
from inspect import getattr_static
from operator import attrgetter
from pathlib import Path
from types import CellType, CodeType, FunctionType, MappingProxyType, MethodType, ModuleType
from typing import Any

from deap import creator

from deapclust._base.entry_points import GROUP
from deapclust.plugins.loading import Plugins
from deapclust.plugins.sources import Source, imported_sources, imports_in, is_library

# What Python notes on a class or a module, and which decides nothing.
_BOOKKEEPING = {
    *("__doc__", "__slotnames__", "__firstlineno__", "__warningregistry__", "__builtins__"),
    *("__file__", "__cached__", "__path__", "__spec__", "__loader__"),
}


def fingerprint(plugins: Plugins, *roots: object, installed: bool = False) -> str:
    """Hash functions, classes and values, and tell `plugins` which modules they may import.

    An installed plugin counts as the user's code. With `installed`, so do the roots' packages.
    """
    modules = [entry.module for entry in entry_points(group=GROUP)]
    if installed:
        modules += [getattr(getattr(root, "func", root), "__module__", "") for root in roots]
    walk = _Walk({*map(_package, modules)} - {"deapclust", "deap", *sys.stdlib_module_names})
    hashed = sha256()
    for value in walk.plain_values(roots):
        hashed.update(pickle.dumps(value, protocol=4))
    texts = {*walk.files.values(), *(source.text for source in walk.imported.values())}
    trees = set(map(_without_comments, texts)) - {_without_comments(b"")}  # any folder is a package
    hashed.update(repr(sorted(trees)).encode())
    plugins.note_imports(walk.imported)
    return hashed.hexdigest()[:32]


class _Walk:
    """Takes objects apart, and gathers the user's files that it meets and what those import."""

    def __init__(self, own_packages: set[str]) -> None:
        self._own = own_packages
        self.files: dict[str, bytes] = {}
        self.imported: dict[str, Source] = {}

    def plain_values(self, root: object) -> Iterator[object]:
        seen: dict[int, tuple[int, object]] = {}
        waiting = [root]
        while waiting:
            value = waiting.pop()
            if value is None or type(value) in (str, bytes, bool, int, float):
                yield value
            elif id(value) in seen:
                yield "seen", seen[id(value)][0]
            else:
                if type(value) not in (tuple, frozenset):  # equal constants may be one object
                    seen[id(value)] = len(seen), value  # kept, so that no other takes its id
                parts = self._parts(value)
                yield type(value).__name__, len(parts)
                waiting += parts

    def _parts(self, value: Any) -> list[object]:
        if type(value) in (list, tuple):
            return list(value)
        if type(value) in (dict, MappingProxyType):
            return list(value.items())
        if isinstance(value, set | frozenset):
            return sorted(value, key=_text)
        if isinstance(value, FunctionType | type) and self._is_in_library(value):
            return [value.__module__, value.__qualname__]
        if isinstance(value, FunctionType):
            held = value.__defaults__, value.__kwdefaults__, value.__closure__, vars(value)
            return [value.__code__, *held, self._globals(value)]
        if isinstance(value, CodeType):  # without its lines, which a comment moves
            names = value.co_names, value.co_varnames, value.co_freevars
            return [value.co_code, value.co_exceptiontable, value.co_consts, *names]
        if isinstance(value, CellType):
            return [] if value == CellType() else [value.cell_contents]
        if isinstance(value, type):
            return [value.__bases__, _members(value)]
        if isinstance(value, ModuleType) and self._is_users(value):
            self._read(value.__dict__.get("__file__"), value.__package__)
            return [_members(value)]
        if isinstance(value, ModuleType):
            return [value.__name__]
        return self._state(value)

    def _state(self, value: Any) -> list[object]:
        """What pickle would keep of any other object."""
        if isinstance(value, MethodType):
            return [value.__func__, value.__self__]
        if isinstance(value, property):
            return [value.fget, value.fset]
        # Such as a cache or numba's dispatcher, whose own state changes with each call.
        if getattr_static(value, "__wrapped__", None) and self._is_in_library(type(value)):
            return [type(value), value.__wrapped__]
        try:
            reduced = value.__reduce_ex__(4)
        except Exception:  # a lock or an open file, or whatever a user's class raises
            return [type(value), _text(value), getattr(value, "__dict__", None)]
        if isinstance(reduced, str):
            return [getattr(value, "__module__", None), reduced]
        return [list(part) if isinstance(part, Iterator) else part for part in reduced]

    def _globals(self, function: FunctionType) -> dict[str, object]:
        """The global values that a function of the user's names, and the modules that it does."""
        space, file = function.__globals__, function.__code__.co_filename
        if _package(space.get("__name__")) not in self._own and is_library(file):
            return {}
        names, package = sorted(set(_names(function.__code__))), space.get("__package__")
        if not self._read(file, package):  # any name may then be that of a module
            modules = imported_sources([(name, (), 0) for name in names], package, self._own)
            imports = [(module, names, 0) for module in modules]
            self.imported |= imported_sources(imports, package, self._own)
        known = {name: sys.modules[name] for name in self.imported if name in sys.modules} | space
        return {name: known[name] for name in names if name in known}

    def _read(self, file: str | None, package: str | None) -> bool:
        """Gather a source file and what it imports. False if there is none."""
        if not (file and file.endswith(".py") and Path(file).is_file()):
            return False
        if file not in self.files:
            self.files[file] = Path(file).read_bytes()
            self.imported |= imported_sources(imports_in(self.files[file]), package, self._own)
        return True

    def _is_in_library(self, value: FunctionType | type) -> bool:
        """Whether a library has it under its own name, which then says all."""
        with suppress(KeyError, AttributeError):  # a plugin's module is gone
            module = sys.modules[value.__module__]
            return not self._is_users(module) and attrgetter(value.__qualname__)(module) is value
        return False

    def _is_users(self, module: ModuleType) -> bool:
        file = module.__dict__.get("__file__", "")  # None for a folder without __init__.py
        if file is None or module is creator or module.__name__ == "__main__":
            return True
        return _package(module.__name__) in self._own or not is_library(file)


def _package(module: str | None) -> str:
    return (module or "").partition(".")[0]


def _members(space: type | ModuleType) -> dict[str, object]:
    return {name: value for name, value in vars(space).items() if name not in _BOOKKEEPING}


def _names(code: CodeType) -> Iterator[str]:
    """With those in quotes, which may go to `import_module` or `globals`."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)
        elif isinstance(constant, str) and all(map(str.isidentifier, constant.split("."))):
            yield constant


def _text(value: object) -> str:
    """An object's address differs in each process."""
    return re.sub(r" at 0x\w+", "", repr(value))


def _without_comments(text: bytes) -> str:
    try:
        return ast.dump(ast.parse(text))
    except (SyntaxError, ValueError):  # the run that imports it will say so
        return repr(text)
