"""What the benchmarks share: public data, timing and reporting."""

import argparse
import re
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd

# fmt: off
STANDARD_POOLS = [
    "Caltech20", "FCT", "IS", "ISOLET", "LR", "LS", "MF", "MNIST", "ODR", "PD", "Semeion", "SPF",
    "Texture", "USPS", "VS",
]
OTHER_POOLS = ["Aggregation", "BBC", "Ecoli", "Lung", "UMIST"]
UCI_FILES = [
    "iris", "wine", "glass", "ecoli", "yeast", "abalone", "balance-scale",
    "breast-cancer-wisconsin", "wdbc", "dermatology", "haberman", "heart-statlog", "ionosphere",
    "liver-bupa", "pima", "sonar", "new-thyroid", "vehicle", "vowel", "zoo", "seeds", "segment",
    "cmc", "lymphography", "house-votes", "soybean", "hepatitis", "waveform", "satimage",
    "page-blocks",
]
OTHER_UCI_FILES = [
    "automobile", "bridges-v1", "flags", "horse-colic", "labor", "letter", "pendigits",
    "solar-flare1",
]
# fmt: on


def parse(description, data=True, **options):
    """The data folder, and one option for each keyword, with that default."""
    parser = argparse.ArgumentParser(description=description)
    if data:
        parser.add_argument("data", type=Path, help="the folder that docs/benchmarks.md describes")
    for name, default in options.items():
        parser.add_argument("--" + name.replace("_", "-"), type=type(default), default=default)
    return parser.parse_args()


def source_of(name):
    """The study that a set comes from. Versions of one study are one source."""
    name = re.sub(r"-v\d|_t\d_\d+k|_noisy|_outliers|-domains|-intents", "", name)
    return re.sub(r"^(sipu-[as])\d$", r"\1", name).lower()


def halves(names):
    """Sources in alphabetical order go by turns to the half that sets constants, and the other."""
    sources = sorted({source_of(name) for name in names})
    return {name: ("tuned", "held out")[sources.index(source_of(name)) % 2] for name in names}


def pool_draws(data, name, n_draws, n_members=10):
    """Random base partitions of a pool with its rows shuffled: (labels, truth, k).

    `name` is a public pool's, or a UCI file's and a number of rows.
    """
    if isinstance(name, tuple):
        members, truth = generated_pool(data, *name)
    else:
        with np.load(data / "pools" / f"{name}.npz") as pool:
            members, truth = pool["members"], pool["truth"]
    for draw in range(n_draws):
        rng = np.random.default_rng(draw)
        rows = rng.permutation(len(truth))
        columns = rng.choice(members.shape[1], n_members, replace=False)
        yield members[:, columns][rows], truth[rows], len(np.unique(truth))


def generated_pool(data, name, n_rows):
    """A pool made as the public ones were, from at most `n_rows` rows of a UCI file."""
    from sklearn.cluster import KMeans

    table = pd.read_csv(data / "uci" / f"{name}.csv", dtype=str, keep_default_na=False)
    table = table.sample(min(n_rows, len(table)), random_state=0)
    truth, X = pd.factorize(table.pop("class"))[0], scaled(table)
    ks = np.random.default_rng(0).integers(2, int(len(X) ** 0.5) + 1, 100)
    runs = (KMeans(k, init="random", n_init=1, random_state=seed) for seed, k in enumerate(ks))
    return np.column_stack([run.fit_predict(X) for run in runs]), truth


def scaled(frame):
    """A DataFrame's features as the commands code them."""
    from deapclust.tables.table import feature_table
    from deapclust.views.view import Coding, make_view

    return make_view(feature_table(frame), Coding("minmax", plain=True)).features


def noisy_copies(n_rows, n_members=20, k=10, redrawn=0.3, seed=0):
    """Renamed copies of one partition with some labels redrawn, and that partition."""
    rng = np.random.default_rng(seed)
    truth = rng.integers(k, size=n_rows)
    labels = np.empty((n_rows, n_members), np.int64)
    for member in range(n_members):
        noisy = np.where(rng.random(n_rows) < redrawn, rng.integers(k, size=n_rows), truth)
        labels[:, member] = rng.permutation(k)[noisy]
    return labels, truth


def in_fresh_process(function, *arguments):
    """The function's dict, with the process's peak memory added."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_with_peak_memory, function, *arguments).result()


def _with_peak_memory(function, *arguments):
    return function(*arguments) | {"MB": peak_memory()}


def peak_memory():
    """In MB. getrusage would report the parent's peak if that is higher."""
    peak = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return int(peak[1]) / 1024


def run_parts(parts, wanted):
    """Run all of a benchmark's parts, or those named with commas."""
    for name in wanted.split(",") if wanted else parts:
        print(f"== {name}", flush=True)
        parts[name]()


def timed(function, *arguments, **options):
    started = time.perf_counter()
    return function(*arguments, **options), time.perf_counter() - started


def show(table, digits=3):
    print(pd.DataFrame(table).round(digits).to_string(), end="\n\n", flush=True)


def verdict(what, measured, low=-np.inf, high=np.inf):
    target = f"at least {low:g}" if high == np.inf else f"at most {high:g}"
    print(f"{'met   ' if low <= measured <= high else 'MISSED'} {what}: {measured:.4g} ({target})")
