"""A hash of the user's code that an entrant or a measure can reach, so that an edit reruns it.

It follows the names in compiled code. So comments, and what only others use, do not enter it.
"""

import ast
import dis
import re
import sys
from collections.abc import Iterator, Mapping
from functools import cached_property, partial
from inspect import getattr_static
from itertools import pairwise
from types import CellType, CodeType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

import joblib
from deap import creator
from deap.base import Toolbox

from deapclust.experiments.store import digest
from deapclust.plugins.sources import Source, imported_sources, is_library

# What Python notes on a class, and which decides nothing.
_BOOKKEEPING = {
    *("__dict__", "__doc__", "__weakref__", "__slotnames__", "__firstlineno__"),
    *("__abstractmethods__", "_abc_impl", "__annotations__", "__dataclass_fields__"),
}
_WRAPPERS = {staticmethod: "__func__", classmethod: "__func__", property: "fget"}
_WRAPPERS |= {cached_property: "func"}
_MUTATORS = {"append", "extend", "add", "update", "setdefault"}


class Fingerprint:
    """Of some functions or classes, and of the values and files that they use.

    Attributes
    ----------
    digest : str
    sources : dict
        By name, the user's modules that the code imports only once it runs.
    """

    def __init__(self, *roots: Any, installed: bool = False) -> None:
        """With `installed`, the roots' packages are the user's, even among the libraries."""
        self.sources: dict[str, Source] = {}
        self._seen: dict[int, tuple[int, Any]] = {}
        defined = (getattr(root, "func", root) for root in roots if installed)
        self._own = {_package(getattr(each, "__module__", "")) for each in defined}
        self._own -= {"deapclust", "deap"}
        parts = self._of(roots)
        trees = {name: _without_comments(source) for name, source in self.sources.items()}
        self.digest = digest(parts, trees)

    def _of(self, value: Any) -> Any:
        if isinstance(value, str | bytes | int | float | None):
            return repr(value)
        if id(value) in self._seen:
            return self._seen[id(value)][0]  # which of the earlier ones it is
        self._seen[id(value)] = len(self._seen), value  # kept, so that no other takes its id
        if isinstance(value, Mapping):
            return self._of(list(value.items()))
        if isinstance(value, list | tuple):
            return [self._of(item) for item in value]
        if isinstance(value, set | frozenset):
            return self._of(sorted(value, key=_text))
        if isinstance(value, FunctionType):
            return self._of_function(value)
        if isinstance(value, type):
            return self._of_class(value)
        if isinstance(value, ModuleType):
            return value.__name__
        return self._of_object(value)

    def _of_object(self, value: Any) -> Any:
        if isinstance(value, partial):
            return self._of((value.func, value.args, value.keywords))
        if isinstance(value, MethodType):
            return self._of((value.__func__, value.__self__))
        inner = _WRAPPERS.get(type(value), "__wrapped__")
        if getattr_static(value, inner, None) is not None:
            return self._of(getattr(value, inner))
        if isinstance(value, Toolbox | SimpleNamespace) or self._is_users(type(value)):
            return self._of((type(value), getattr(value, "__dict__", None) or _text(value)))
        hides_content = hasattr(value, "shape") or hasattr(value, "fit")  # from its repr
        return joblib.hash(value) if hides_content else _text(value)

    def _of_class(self, kind: type) -> Any:
        if not self._is_users(kind):
            return _name(kind)
        members = {name: each for name, each in vars(kind).items() if name not in _BOOKKEEPING}
        return self._of((kind.__bases__, members))

    def _of_function(self, function: FunctionType) -> Any:
        code, space = function.__code__, function.__globals__
        cells = zip(code.co_freevars, function.__closure__ or (), strict=True)
        enclosed = {name: cell.cell_contents for name, cell in cells if cell != CellType()}
        if self._is_library(space.get("__name__"), code.co_filename):
            # It may be a decorator's wrapper round the user's function.
            return [_name(function), self._of(list(filter(callable, enclosed.values())))]
        codes = list(_with_nested(code))
        names = sorted({name for each in codes for name in each.co_names})
        used = {name: space[name] for name in names if name in space} | enclosed
        if space.get("__name__") in sys.modules:  # unlike a plugin, it lives on between studies
            state = {name for each in codes for name in _changed_by(each)}
            used |= {name: _without_state(used[name]) for name in state & used.keys()}
        for each in codes:
            self.sources |= imported_sources(_imports(each), space.get("__package__"), self._own)
        defaults = function.__defaults__, function.__kwdefaults__
        members = [self._members(value, names, ()) for value in used.values()]
        return [[_instructions(each) for each in codes], self._of((defaults, used, members))]

    def _members(self, module: Any, names: list[str], within: tuple[Any, ...]) -> Any:
        """What the code may read from a module of the user's, or from the modules in that."""
        if not isinstance(module, ModuleType) or module in within:
            return None
        file = getattr(module, "__file__", None) or next(iter(getattr(module, "__path__", ())), "")
        if module is not creator and self._is_library(module.__name__, file):
            return None
        if "getattr" in names:
            names = [name for name in vars(module) if not name.startswith("__")]
        found = {name: vars(module)[name] for name in names if name in vars(module)}
        return found, [self._members(each, names, (*within, module)) for each in found.values()]

    def _is_users(self, kind: type) -> bool:
        module = sys.modules.get(kind.__module__)  # a plugin's is gone
        if module is None or kind.__module__ == "__main__" or isinstance(kind, creator.MetaCreator):
            return True
        return not self._is_library(kind.__module__, getattr(module, "__file__", ""))

    def _is_library(self, module: str | None, file: str) -> bool:
        return _package(module) not in self._own and is_library(file)


def _without_state(value: Any) -> Any:
    """What is left of a value that the code changes as it runs: its own code, if it has any."""
    if isinstance(value, ModuleType | type):
        return value
    return type(value) if hasattr(value, "__dict__") and not isinstance(value, Mapping) else None


def _package(module: str | None) -> str:
    return (module or "").partition(".")[0]


def _name(value: Any) -> str:
    return f"{value.__module__}.{value.__qualname__}"


def _text(value: Any) -> str:
    """An object's address differs in each process."""
    return re.sub(r" at 0x\w+", "", repr(value))


def _without_comments(source: Source) -> str:
    try:
        return ast.dump(ast.parse(source.text))
    except (SyntaxError, ValueError):  # the run that imports it will say so
        return repr(source.text)


def _with_nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _with_nested(constant)


def _instructions(code: CodeType) -> list[Any]:
    def argument(value: Any) -> Any:
        if isinstance(value, CodeType):
            return value.co_name
        return sorted(map(repr, value)) if isinstance(value, frozenset) else repr(value)

    constants = [argument(constant) for constant in code.co_consts]
    return [code.co_code.hex(), code.co_names, code.co_varnames, constants]


def _imports(code: CodeType) -> Iterator[tuple[str, Any, int]]:
    """Each import's module, the names taken from it, and its leading dots."""
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    for place, step in enumerate(steps):
        if step.opname == "IMPORT_NAME":
            yield step.argval, steps[place - 1].argval or (), steps[place - 2].argval
    for step, following in pairwise(steps):
        if step.argval in ("import_module", "__import__") and following.opname == "LOAD_CONST":
            yield str(following.argval), (), 0


def _changed_by(code: CodeType) -> Iterator[str]:
    """The names of counters and caches: what the code itself assigns to, or fills."""
    steps = list(dis.get_instructions(code))
    for step, second, third in zip(steps, steps[1:], steps[2:], strict=False):
        is_mutated = second.opname in ("LOAD_METHOD", "LOAD_ATTR") and second.argval in _MUTATORS
        is_filled = is_mutated or third.opname in ("STORE_SUBSCR", "COPY")
        if step.opname in ("STORE_GLOBAL", "STORE_DEREF") or (
            step.opname in ("LOAD_GLOBAL", "LOAD_DEREF") and is_filled
        ):
            yield step.argval
