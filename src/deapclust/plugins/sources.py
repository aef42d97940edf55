"""Finding the user's modules that some code imports, and importing them where they do not lie."""

import ast
import site
import sys
import sysconfig
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from importlib.abc import MetaPathFinder, SourceLoader
from importlib.machinery import ModuleSpec
from importlib.util import find_spec, resolve_name, spec_from_file_location
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

# The module, the names taken from it, and the leading dots.
Import: TypeAlias = tuple[str, Iterable[str], int]
_IMPORTERS = ("import_module", "__import__")


class Source(NamedTuple):
    path: Path
    text: bytes


@cache
def is_library(file: str | None) -> bool:
    """Whether a module's file is Python's own, an installed package's, or ours."""
    if not file or file.startswith("<frozen"):
        return True
    homes = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    homes.append(str(Path(__file__).parents[1]))
    return any(Path(file).resolve().is_relative_to(Path(home).resolve()) for home in homes)


def imported_sources(
    imports: Iterable[Import], package: str | None, own: Collection[str]
) -> dict[str, Source]:
    """By name, the user's modules that the imports lead to. None of them is run.

    `package` is where the imports stand. The packages in `own` count even if they are installed.
    """
    sources: dict[str, Source] = {}
    waiting = list(_modules(imports, package))
    while waiting:
        name = waiting.pop()
        if name not in sources and (path := _file_of(name, own)):
            text = path.read_bytes() if path.is_file() else b""  # a package needs no __init__.py
            sources[name] = Source(path, text)
            home = name if path.name == "__init__.py" else name.rpartition(".")[0]
            waiting += _modules(imports_in(text), home)
    return sources


def _modules(imports: Iterable[Import], package: str | None) -> Iterator[str]:
    """Every module that the imports may run."""
    for module, names, level in imports:
        with suppress(ImportError):
            parts = resolve_name("." * level + module, package).split(".")
            yield from (".".join(parts[:end]) for end in range(1, len(parts) + 1))
            yield from (".".join([*parts, name]) for name in names)


def imports_in(text: bytes) -> Iterator[Import]:
    with suppress(SyntaxError, ValueError):
        for node in ast.walk(ast.parse(text)):
            if isinstance(node, ast.Import):
                yield from ((alias.name, (), 0) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield node.module or "", [alias.name for alias in node.names], node.level
            elif isinstance(node, ast.Call) and ast.unparse(node.func).endswith(_IMPORTERS):
                yield from _imported_by(node)


def _imported_by(call: ast.Call) -> Iterator[Import]:
    """If the call spells out the name. A relative one may start from a package that it names."""
    given = [*call.args[:2], *(keyword.value for keyword in call.keywords)]
    texts = [str(each.value) for each in given if isinstance(each, ast.Constant)]
    for name in texts[:1]:
        yield name, (), 0
        with suppress(ImportError):
            yield resolve_name(name, texts[-1]), (), 0


def _file_of(name: str, own: Collection[str]) -> Path | None:
    top, *rest = name.split(".")
    try:
        spec = find_spec(top)
    except (ImportError, ValueError):
        return None
    places: Any = spec and (spec.submodule_search_locations or [spec.origin] * spec.has_location)
    if not places or (top not in own and is_library(places[0])):
        return None
    stem = Path(places[0].removesuffix(".py"), *rest)
    if not (stem / "__init__.py").is_file() and (file := Path(f"{stem}.py")).is_file():
        return file
    return stem / "__init__.py" if stem.is_dir() else None


class _Supplier(MetaPathFinder, SourceLoader):  # type: ignore[misc]  # the stubs disagree
    def __init__(self, sources: Mapping[str, Source]) -> None:
        self.sources = sources

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name not in self.sources:
            return None
        return spec_from_file_location(name, self.sources[name].path, loader=self)

    def get_filename(self, name: str) -> str:
        return str(self.sources[name].path)

    def get_data(self, path: str) -> bytes:
        texts = {str(source.path): source.text for source in self.sources.values()}
        return texts[path] if path in texts else Path(path).read_bytes()


def supply_modules(sources: Mapping[str, Source]) -> None:
    """From now on, import these modules from these texts, and forget those supplied before."""
    before = [finder for finder in sys.meta_path if isinstance(finder, _Supplier)]
    if [finder.sources for finder in before] == [sources]:
        return
    for finder in before:
        sys.meta_path.remove(finder)
    for name in {*sources, *(name for finder in before for name in finder.sources)}:
        sys.modules.pop(name, None)
    if sources:
        sys.meta_path.insert(0, _Supplier(sources))
