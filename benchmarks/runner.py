"""The study runner itself: its cost a run, and its speed-up on two workers."""

import tempfile
import time

from common import parse, run_parts, verdict

from deapclust.experiments import run_study

SOURCES = {"datasets": ["sklearn:iris"], "k": 3}


def seconds_a_run(study, n_jobs):
    """Over the stage that does the runs: wall seconds a run, and the searches' own."""
    ticks = []
    with tempfile.TemporaryDirectory() as out:
        started = time.perf_counter()
        runs = run_study(
            SOURCES | study,
            out,
            n_jobs=n_jobs,
            on_progress=lambda stage, *_: stage == "Runs" and ticks.append(time.perf_counter()),
        ).runs
        whole = time.perf_counter() - started
    return whole / len(runs), (ticks[-1] - ticks[0]) / (len(runs) - 1), runs["seconds"].mean()


def overhead():
    study = {"task": "kmeans", "algorithms": ["kmeans"], "stop": {"iterations": 0}}
    seconds_a_run(study | {"runs": 2}, 1)  # compiles
    for n_runs in (1000, options.runs):
        whole, _, searching = seconds_a_run(study | {"runs": n_runs}, 1)
        verdict(
            f"ms a run outside the search, over {n_runs:,} runs", 1000 * (whole - searching), high=5
        )


def workers():
    study = {"algorithms": ["ga", "cro3"], "objectives": ["ari"], "operators": "published", "k": 6}
    seconds_a_run(study | {"runs": 4}, 2)  # starts the workers
    two, one = (seconds_a_run(study | {"runs": 60}, n_jobs) for n_jobs in (2, 1))
    print(f"whole study, with base partitions and the report: {one[0] / two[0]:.2f} times")
    verdict("speed-up of the runs on two workers", one[1] / two[1], low=1.7)


if __name__ == "__main__":
    options = parse(__doc__, data=False, parts="", runs=100_000)
    run_parts({"overhead": overhead, "workers": workers}, options.parts)
