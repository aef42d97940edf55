import importlib
import sys
from pathlib import Path

import pytest


@pytest.fixture
def edited(cli, monkeypatch):
    """Writes a module that the program itself imports, and reloads it as a notebook would."""
    monkeypatch.syspath_prepend(Path.cwd())
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    names = set()

    def edit(name, source):
        Path(f"{name}.py").write_text(source)
        importlib.invalidate_caches()
        names.add(name)
        return importlib.reload(importlib.import_module(name))

    yield edit
    for name in names:
        sys.modules.pop(name, None)
