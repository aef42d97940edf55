"""Whole-process times: --help, the first run with an empty kernel cache, and later runs."""

import os
import subprocess
import sys
import tempfile
from statistics import median

from common import timed, verdict

with tempfile.TemporaryDirectory() as cache:

    def run(*arguments):
        command = [sys.executable, "-m", "deapclust", *arguments]
        environment = os.environ | {"NUMBA_CACHE_DIR": cache}
        return timed(subprocess.run, command, env=environment, capture_output=True, check=True)

    wine = ("cluster", "sklearn:wine", "-k", "3")
    first, seconds = run(*wine)
    verdict("first run, seconds", seconds, high=40)
    verdict("announcements of the compile", first.stderr.count(b"Compiling"), low=1)
    verdict("wine, seconds", median(run(*wine)[1] for _ in range(5)), high=2)
    verdict("--help, seconds", median(run("--help")[1] for _ in range(5)), high=0.3)
