"""Time, peak memory and accuracy on large label tables, beside cchbgf."""

import resource
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import pandas as pd
from common import noisy_copies, parse, show, timed, verdict


def with_deapclust(labels):
    import deapclust as dc

    return dc.consensus(labels, 10).labels


def with_cchbgf(labels):
    from ccHBGF import find_consensus

    return find_consensus(labels, n_clusters=10, random_state=0)


def measure(method, n_rows):
    method(noisy_copies(20_000)[0])  # compiles
    labels, truth = noisy_copies(n_rows)
    found, seconds = timed(method, labels)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    from sklearn.metrics import adjusted_rand_score

    return {"seconds": seconds, "MB": megabytes, "ari": adjusted_rand_score(truth, found)}


def in_fresh_processes(method, n_rows, repeats):
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        return pd.DataFrame(pool.map(measure, [method] * repeats, [n_rows] * repeats)).median()


if __name__ == "__main__":
    repeats = parse(__doc__, data=False, repeats=3).repeats
    small = in_fresh_processes(with_deapclust, 100_000, repeats)
    ours = in_fresh_processes(with_deapclust, 1_000_000, repeats)
    peer = in_fresh_processes(with_cchbgf, 1_000_000, repeats)
    show({"deapclust 100,000": small, "deapclust 1,000,000": ours, "cchbgf 1,000,000": peer}, 6)
    verdict("times as fast as cchbgf", peer["seconds"] / ours["seconds"], low=1)
    verdict("ARI above cchbgf's", ours["ari"] - peer["ari"], low=0)
    verdict("peak MB", ours["MB"], high=1000)
    verdict("growth in time", ours["seconds"] / small["seconds"], high=12)
    verdict("growth in memory", ours["MB"] / small["MB"], high=12)
