"""How kernels are compiled.

numba's cache does not notice when a kernel in another file changes, so a kernel calls only
kernels of its own file. One that needs code from elsewhere takes that code's address.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.ccallback import CFunc

Function = TypeVar("Function", bound=Callable[..., Any])


def _cached_if_possible(compiled: Any) -> Any:
    with suppress(RuntimeError):  # no folder is writable
        compiled.enable_caching()
    return compiled


def kernel(function: Function) -> Function:
    """Compile `function` on its first call, and keep the result on disk."""
    compiled = numba.njit(function, nogil=True, error_model="numpy")
    return cast(Function, _cached_if_possible(compiled))


def inner_kernel(function: Function) -> Function:
    """A kernel for other kernels' hot loops. It may not allocate arrays.

    Without reference counting, passing it a tuple of arrays costs nothing.
    """
    compiled = numba.njit(
        function, error_model="numpy", forceinline=True, _nrt=False, no_cpython_wrapper=True
    )
    return cast(Function, compiled)


@cache
def c_function(function: Callable[..., float]) -> Any:
    """Compile a function of floats. A kernel can call it through the result's `address`."""
    signature = ((numba.float64,) * function.__code__.co_argcount, numba.float64)
    compiled = CFunc(function, signature, {}, {"error_model": "numpy"})
    _cached_if_possible(compiled).compile()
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
