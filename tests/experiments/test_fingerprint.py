"""No change to a user's code goes unseen, wherever that code lives."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import deapclust as dc
from deapclust.plugins.fingerprint import fingerprint
from deapclust.plugins.loading import Plugins
from deapclust.plugins.sources import imports_in

IMPORTS = """
import dataclasses, functools, importlib, types
import numba, numpy as np
from deap import base
from sklearn.cluster import KMeans
import deapclust as dc
"""
# In each, `f` depends on the number in the braces, or on that in the module `trails`.
SOURCES = [
    "LIMIT = {}\ndef f(n): return 1 <= LIMIT <= n",
    "ALL = [min, max]\nUSED = ALL[{}]\ndef f(): return ALL, USED",
    "RATES = dict(update={})\ndef f(): return RATES['update']",
    "import trails\ndef f(): return trails.update()",
    "def f():\n  from trails import update\n  return update()",
    "def f(): return importlib.import_module('trails').update()",
    "class Trails:\n  def update(self): return {}\nT = Trails()\ndef f(): return T.update()",
    "f = functools.partial(dc.algorithms.ga, mutation={})",
    "f = (lambda rate: lambda: rate)(np.array([{}]))",
    "def f(*, rate={}): return rate",
    "@functools.cache\ndef f(): return {}",
    "@numba.njit\ndef f(): return {}",
    "f = type('Mine', (dc.Objective,), dict(weight={}))",
    "class f:\n  @property\n  def rate(self): return {}",
    "class f:\n  @functools.cached_property\n  def rate(self): return {}",
    "class f:\n  @staticmethod\n  def rate(): return {}",
    "@dataclasses.dataclass\nclass Rates:\n  rate: int\n  def f(self): pass\nf = Rates({}).f",
    "BOX = base.Toolbox()\nBOX.register('rate', max, {})\ndef f(): return BOX.rate(0)",
    "MODEL = KMeans(tol={})\ndef f(): return MODEL",
    "RNG = np.random.default_rng({})\ndef f(): return RNG.random()",
    "f = types.MethodType(lambda self: {}, 1)",
    "RATES = types.MappingProxyType(dict(a={}))\ndef f(): return RATES",
]


def test_a_relative_import_by_a_call_is_followed():
    found = {name for name, _, _ in imports_in(b"importlib.import_module('.limits', 'mine')")}
    assert "mine.limits" in found


def digest(*roots, **options):
    return fingerprint(Plugins([], set()), *roots, **options)


def in_notebook(source):
    space = {"__name__": "__main__"}
    exec(compile(source, "<cell>", "exec"), space)
    return space["f"]


@pytest.mark.parametrize("home", ["module", "notebook"])
@pytest.mark.parametrize("source", SOURCES)
def test_an_edit_is_seen_and_a_comment_is_not(edited, source, home):
    digests = []
    for number, comment in ((0, ""), (1, ""), (0, "# a comment\n\n")):
        edited("trails", f"{comment}def update(): return {number}")
        text = comment + IMPORTS + source.format(number)
        digests.append(digest(edited("own", text).f if home == "module" else in_notebook(text)))
    assert digests[0] == digests[2] != digests[1]


def test_enclosed_values_are_seen():
    def make(rate):
        class Mine(dc.Objective):
            def score(self, genes):
                return rate["a"][0]

        return Mine

    one, same, other = (make({"a": np.array([n])}) for n in (1, 1, 2))
    assert digest(one) == digest(same) != digest(other)


USES_OF_TRAILS = [
    "import trails\ndef f(): return trails.RATE",
    "from trails import rate as f",
    "def f():\n  import trails\n  return trails.RATE",
]


@pytest.mark.parametrize("source", USES_OF_TRAILS)
def test_a_setting_that_is_changed_from_outside_is_seen(edited, source):
    trails = edited("trails", "RATE = 0\ndef rate(): return RATE")
    f = edited("own", source).f
    before, trails.RATE = digest(f), 1
    assert digest(f) != before


@pytest.mark.parametrize("source", USES_OF_TRAILS)
def test_runs_from_before_a_reload_are_not_kept_for_the_edited_file(edited, source):
    text = "RATE = {}\ndef rate(): return RATE"
    edited("trails", text.format(0))
    f = edited("own", source).f
    Path("trails.py").write_text(text.format(1))
    not_reloaded = digest(f)
    edited("trails", text.format(1))
    assert digest(edited("own", source).f) != not_reloaded


def test_an_installed_plugin_is_watched_and_a_library_is_not(edited, monkeypatch):
    for module in ("fingerprint", "sources"):
        monkeypatch.setattr(f"deapclust.plugins.{module}.is_library", lambda _: True)
    own = edited("own", "def f():\n  pass\ndef g(): pass")
    Path("own-1.dist-info").mkdir()
    Path("own-1.dist-info/METADATA").write_text("Name: own\nVersion: 1\n")

    def is_watched(**options):
        before = digest(own.f, **options)
        Path("own.py").write_text(Path("own.py").read_text() + "\nMORE = 1")
        return digest(own.f, **options) != before

    assert [is_watched(), is_watched(installed=True)] == [False, True]
    Path("own-1.dist-info/entry_points.txt").write_text("[deapclust.plugins]\nown = own:g\n")
    assert is_watched()


def test_a_script_has_the_same_hash_in_every_process(cli):
    parts = [f"{source.format(0)}\nevery.append(f)" for source in SOURCES]
    Path("trails.py").write_text("WORDS = {'a', 'b', 'c', 'd'}")
    Path("script.py").write_text(
        "\n".join([IMPORTS, "every = []", *parts])
        + "\nfrom deapclust.plugins import fingerprint, loading"
        + "\nprint(fingerprint.fingerprint(loading.Plugins([], set()), *every))"
    )
    first, second = (
        subprocess.check_output(
            [sys.executable, "script.py"], env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in "12"
    )
    assert first == second
