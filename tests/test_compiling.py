import importlib
import pkgutil
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import numba
import pytest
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


@pytest.fixture
def install(tmp_path, monkeypatch):
    """A folder with one kernel. The user's own cache lies beside it."""
    monkeypatch.setattr("sys.dont_write_bytecode", True)  # a full disk would cut it short
    monkeypatch.setattr("numba.core.config.CACHE_DIR", "")
    monkeypatch.setattr("numba.misc.appdirs.AppDirs.user_cache_dir", str(tmp_path / "home"))
    (tmp_path / "install").mkdir()
    monkeypatch.syspath_prepend(tmp_path / "install")
    write_kernel(tmp_path / "install", "x + 1")
    yield tmp_path / "install"
    sys.modules.pop("one_kernel", None)


def write_kernel(folder, result):
    text = f"from deapclust._base.compiling import kernel\n@kernel\ndef f(x): return {result}"
    (folder / "one_kernel.py").write_text(text)


def call_afresh(x=1):
    """The kernel's result in a new import, and whether it had to be compiled."""
    sys.modules.pop("one_kernel", None)
    importlib.invalidate_caches()
    function = importlib.import_module("one_kernel").f
    return function(x), not function.stats.cache_hits


@contextmanager
def files_limited_to(n_bytes):
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (n_bytes, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize("ending", ["nbi", "nbc"])
@pytest.mark.parametrize("share", [0, 0.5])
def test_a_torn_file_is_written_again(install, ending, share):
    call_afresh()
    (path,) = install.rglob(f"*.{ending}")
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    assert [call_afresh(), call_afresh()] == [(2, True), (2, False)]


@pytest.mark.parametrize("room", [0, 3000], ids=["nothing fits", "only the index fits"])
def test_a_full_disk_neither_fails_nor_brings_back_old_code(install, room):
    call_afresh()
    write_kernel(install, "x + 1000")
    with files_limited_to(room):
        on_full_disk = call_afresh()
    assert [on_full_disk, call_afresh()] == [(1001, True), (1001, True)]


@pytest.mark.parametrize("has_home", [True, False])
def test_a_read_only_install_uses_its_own_kernels(install, monkeypatch, has_home):
    def refuse(dir):  # as numba probes a folder. Permissions would not stop root.
        if not has_home or install in Path(dir).parents:
            raise PermissionError
        return open_temporary(dir=dir)

    call_afresh()
    files, open_temporary = set(install.rglob("*")), tempfile.TemporaryFile
    monkeypatch.setattr("tempfile.TemporaryFile", refuse)
    assert call_afresh() == (2, False)
    if has_home:  # what the install lacks is kept there
        assert [call_afresh(0.5), call_afresh(0.5)] == [(1.5, True), (1.5, False)]
        assert set(install.rglob("*")) == files
