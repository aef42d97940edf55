import importlib
import pkgutil

import numba
from numba.core.dispatcher import Dispatcher

import deapclust
from deapclust._base.compiling import kernel, on_first_compile


def test_kernels_call_only_kernels_of_their_own_file():
    checked = 0
    for found in pkgutil.walk_packages(deapclust.__path__, "deapclust."):
        if found.name.endswith("__main__"):
            continue
        names = vars(importlib.import_module(found.name))
        for caller in names.values():
            if isinstance(caller, Dispatcher) and caller.__module__ == found.name:
                checked += 1
                for callee in map(names.get, caller.py_func.__code__.co_names):
                    assert not isinstance(callee, Dispatcher) or callee.__module__ == found.name
    assert checked > 20


def test_a_kernel_works_where_it_cannot_be_cached():
    assert kernel(eval("lambda x: x + 1"))(1) == 2  # no source file, so no cache folder


def test_compiling_is_announced_once():
    said = []
    with on_first_compile(lambda: said.append("compiling")):
        numba.njit(lambda: 1)()
        numba.njit(lambda: 2)()
    assert said == ["compiling"]
