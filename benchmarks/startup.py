"""Whole-process times: --help, the first run with an empty kernel cache, and later runs."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from common import timed, verdict

import deapclust


def run(folder, *arguments):
    """Run the copy of the package in `folder`, and keep its kernels there."""
    command = [sys.executable, "-m", "deapclust", *arguments]
    environment = os.environ | {"PYTHONPATH": folder, "NUMBA_CACHE_DIR": folder}
    return timed(subprocess.run, command, env=environment, capture_output=True, check=True)


for options in ([], ["-k", "3"]):
    wine = ("cluster", "sklearn:wine", *options)
    print(*wine)
    with tempfile.TemporaryDirectory() as folder:
        # The install's own kernels are read wherever the cache is, so the copy leaves them out.
        kernels = shutil.ignore_patterns("*.nbi", "*.nbc")
        shutil.copytree(deapclust.__path__[0], Path(folder, "deapclust"), ignore=kernels)
        first, seconds = run(folder, *wine)
        verdict("first run, seconds", seconds, high=12)
        verdict("announcements of the compile", first.stderr.count(b"Compiling"), low=1)
        verdict("later runs, seconds", median(run(folder, *wine)[1] for _ in range(5)), high=2)
        verdict("--help, seconds", median(run(folder, "--help")[1] for _ in range(5)), high=0.3)
