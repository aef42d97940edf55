import gc
import importlib
import pkgutil
import re
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import numba
import numpy as np
import pytest
from numba.core.dispatcher import Dispatcher

import deapclust
from deapclust._base import compiling
from deapclust._base.compiling import inner_kernel, kernel, kernel_part, on_first_compile


def test_the_files_of_all_kernels_are_those_that_key_the_cache():
    files = set()
    for found in pkgutil.walk_packages(deapclust.__path__, "deapclust."):
        if not found.name.endswith("__main__"):
            values = vars(importlib.import_module(found.name)).values()
            files |= {each.__code__.co_filename for each in values if isinstance(each, Dispatcher)}
    assert len(files) > 20
    for file in files:
        assert re.search("@(inner_)?kernel", Path(file).read_text(encoding="utf-8")), file


def test_a_kernel_works_where_it_cannot_be_cached():
    assert kernel(eval("lambda x: x + 1"))(1) == 2  # no source file, so no cache folder


@pytest.mark.parametrize("part", [kernel_part, inner_kernel])
def test_a_part_is_compiled_once_for_constants_and_narrow_integers(part):
    double = part(eval("lambda x: 2 * x"))
    total = kernel(eval("lambda x: double(1) + double(2) + double(x)", {"double": double}))
    assert total(np.int32(2**30)) == 6 + 2**31
    assert len(double.signatures) == 1


def test_a_failed_compile_leaves_the_collector_on():
    with pytest.raises(numba.TypingError):
        kernel(eval("lambda x: x.nothing"))(1)
    assert gc.isenabled()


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


def test_only_an_edit_to_a_file_with_kernels_compiles_their_callers_again(install, monkeypatch):
    def after_writing(name, text):
        (install / name).write_text(text)
        sys.modules.pop("callee", None)
        return call_afresh()

    monkeypatch.setattr(compiling, "__file__", str(install / "_base" / "compiling.py"))
    monkeypatch.setattr(compiling, "_kernel_sources", compiling._kernel_sources.__wrapped__)
    head = "from deapclust._base.compiling import inner_kernel, kernel\n"
    caller = "from callee import g\n@kernel\ndef f(x): return g(x)"
    (install / "one_kernel.py").write_text(head + caller)
    callee = head + "@inner_kernel\ndef g(x): return x + "
    assert after_writing("callee.py", callee + "1") == (2, True)
    assert after_writing("plain.py", "x = 1") == (2, False)
    assert after_writing("callee.py", callee + "1000") == (1001, True)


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
