"""How kernels are compiled.

numba's cache notices a change only in a kernel's own file, though it holds the code of the
kernels that it calls. So ours is also keyed on all the package's files that hold kernels.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, codegen, compiler, event, registry
from numba.core.ccallback import CFunc
from numba.core.compiler_lock import global_compiler_lock

from deapclust._base.process_state import without_collection

Function = TypeVar("Function", bound=Callable[..., Any])


@cache
def _kernel_sources() -> bytes:
    """A digest of those files, and so of this one. It stays the same when an install is copied."""
    sources = (path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("[!.]*.py")))
    with_kernels = (text for text in sources if b"@kernel" in text or b"@inner_kernel" in text)
    return sha256(b"".join(with_kernels)).digest()


class _ReadOnlyLocator(caching.InTreeCacheLocator):
    def ensure_cache_path(self) -> None:
        """numba would pass over a folder that it cannot write to."""


class _InstalledCache(caching.FunctionCache):
    class _impl_class(caching.CompileResultCacheImpl):
        _locator_classes = (_ReadOnlyLocator,)


class _KernelCache(caching.NullCache):
    """numba's cache and then the install's own. A fault in either costs only a compile.

    numba has no public way to do this, so pyproject.toml bounds its version.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._caches = []
        for kind in (caching.FunctionCache, _InstalledCache):
            with suppress(RuntimeError):  # no writable folder, or no source file
                self._caches.append(kind(function))
        for each in self._caches:
            each._cache_file._source_stamp = each._cache_file._source_stamp, _kernel_sources()

    def load_overload(self, signature: object, context: object) -> object:
        for each in self._caches:
            with suppress(Exception):  # unpickling a torn file may raise anything
                if compiled := each.load_overload(signature, context):
                    return compiled
        return None

    def save_overload(self, signature: object, compiled: object) -> None:
        for each in self._caches[:1] * 2:  # once more, without the index
            try:
                each.save_overload(signature, compiled)
                return
            except Exception:
                # The index is torn, or it now leads to old code that could not be replaced.
                with suppress(OSError):
                    Path(each._cache_file._index_path).unlink()


class _PartLibrary(codegen.JITCodeLibrary):
    """Each caller links in a copy, and optimises it. So this one need never become machine code."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_specific(self) -> None:
        self._finalized = True
        self._get_module_for_linking()  # takes the callers' copy
        for function in self.get_defined_functions():
            function.linkage = "available_externally"
        super()._finalize_specific()


class _PartCompiler(compiler.Compiler):
    def define_pipelines(self) -> object:
        # As an option, this would make numba compile its own functions again for these callers.
        self.state.flags.no_cpython_wrapper = True
        name = self.state.func_id.func_qualname
        self.state.library = _PartLibrary(self.state.targetctx.codegen(), name)
        return super().define_pipelines()


class _Dispatcher(registry.CPUDispatcher):
    def compile(self, signature: object) -> object:
        # The lock comes first, so that threads do not take each other's pause for the user's.
        with global_compiler_lock, without_collection():  # collecting took an eighth of the time
            return super().compile(signature)

    def get_call_template(self, kinds: Iterable[object], keywords: object) -> object:
        """numba would compile a callee again for each constant, and each width of integer."""
        wide = (numba.int64 if getattr(kind, "signed", False) else kind for kind in kinds)
        return super().get_call_template([numba.types.unliteral(kind) for kind in wide], keywords)


def _jit(function: Function, pipeline: type, **options: object) -> Function:
    if numba.config.DISABLE_JIT:
        return function
    options |= {"nopython": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    return cast(Function, _Dispatcher(function, targetoptions=options, pipeline_class=pipeline))


def kernel(function: Function) -> Function:
    """Compile `function` on its first call, and keep the result on disk."""
    compiled = _jit(function, compiler.Compiler, nogil=True)
    vars(compiled)["_cache"] = _KernelCache(function)
    return compiled


def kernel_part(function: Function) -> Function:
    """A kernel that only kernels may call. It compiles in about half the time."""
    return _jit(function, _PartCompiler, nogil=True)


def inner_kernel(function: Function) -> Function:
    """A part for other kernels' hot loops. It may not allocate arrays.

    Without reference counting, passing it a tuple of arrays costs nothing. `_nrt` is private to
    numba, but with reference counting a consensus takes about 60% longer.
    """
    return _jit(function, _PartCompiler, forceinline=True, _nrt=False)


class CFunction:
    """A compiled function of floats, which a kernel can call through its `address`.

    numba freezes the globals that a function reads. A user's may change at any time, so each
    CFunction compiles theirs anew; only this package's functions are kept.
    """

    def __init__(self, function: Callable[..., float]) -> None:
        self._function = function
        is_ours = function.__module__.startswith("deapclust.")
        self._compiled = _compile_once(function) if is_ours else _compile(function, on_disk=False)
        self.address = int(self._compiled.address)

    def __reduce__(self) -> tuple[Any, ...]:
        # An address means nothing in another process.
        return CFunction, (self._function,)


@cache
def _compile_once(function: Callable[..., float]) -> Any:
    return _compile(function, on_disk=True)


def _compile(function: Callable[..., float], on_disk: bool) -> Any:
    signature = ((numba.float64,) * function.__code__.co_argcount, numba.float64)
    compiled = CFunc(function, signature, {}, {"error_model": "numpy"})
    if on_disk:
        compiled._cache = _KernelCache(function)
    compiled.compile()
    return compiled


@contextmanager
def on_first_compile(announce: Callable[[], None]) -> Iterator[None]:
    """Call `announce` once, if a kernel turns out not to be in the cache."""
    announce_once = cache(announce)

    class Listener(event.Listener):
        def on_start(self, _: object) -> None:
            announce_once()

        def on_end(self, _: object) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        yield
