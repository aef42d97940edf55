"""Fits that overlap in threads leave the process as they found it."""

import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import numpy as np
import pytest
from sklearn.cluster import KMeans
from threadpoolctl import threadpool_info, threadpool_limits

from deapclust import EnsembleClustering, EvolutionaryKMeans, Recipe, consensus
from deapclust._base.threads import reproducibly
from tests.helpers import features_for, planted

LABELS, TRUTH = planted(n=800)
X = features_for(TRUTH)
FITS = {
    "ensemble": lambda **options: EnsembleClustering(3).fit(X, **options).predict(X),
    "kmeans": lambda **options: EvolutionaryKMeans(3).fit(X, **options).predict(X),
    "consensus": lambda **options: consensus(LABELS, 3, **options).labels,
}


def limits():
    return {pool["filepath"]: pool["num_threads"] for pool in threadpool_info()}


def state():
    return limits(), list(warnings.filters)


@pytest.fixture(autouse=True)
def several_threads():
    """Even on one core. No block stays open, which would keep other threads from the limits."""
    with ThreadPoolExecutor(1) as thread:
        before = thread.submit(threadpool_limits, 3, "blas").result()
    yield
    with ThreadPoolExecutor(1) as thread:
        thread.submit(before.restore_original_limits).result()


@contextmanager
def open_block():
    """A thread that is inside `reproducibly`."""
    with ThreadPoolExecutor(1) as thread:
        stack = ExitStack()
        thread.submit(stack.enter_context, reproducibly()).result()
        yield thread
        thread.submit(stack.close).result()


def test_the_limit_holds_until_the_last_block_ends():
    before = state()
    with ExitStack() as first:
        first.enter_context(open_block())
        with open_block() as second:
            first.close()
            assert set(second.submit(limits).result().values()) == {1}
    assert state() == before


@pytest.mark.parametrize("user_api", [None, "blas", "openmp"])
def test_the_users_own_limit_is_kept(user_api):
    with threadpool_limits(2, user_api):
        before = state()
        with reproducibly():
            assert set(limits().values()) == {1}
        assert state() == before


def test_a_filter_added_during_another_threads_fit_is_kept():
    with open_block():
        warnings.simplefilter("error", BytesWarning)
    assert warnings.filters[0] == ("error", None, BytesWarning, None, 0)


@pytest.mark.parametrize("fit", FITS.values(), ids=FITS)
def test_what_overlapping_libraries_leave_behind_is_undone(fit):
    def overlap(_):
        first, second = warnings.catch_warnings(action="ignore"), warnings.catch_warnings()
        first.__enter__()
        second.__enter__()
        first.__exit__()
        second.__exit__()
        return True

    fit()  # imports add filters of their own
    before = state()
    fit(callbacks=[overlap])
    assert state() == before


def test_overlapping_fits_agree_and_leave_no_trace():
    alone = [fit() for fit in FITS.values()]
    before, interval = state(), sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as threads:
            together = list(threads.map(lambda fit: fit(), [*FITS.values()] * 3))
    finally:
        sys.setswitchinterval(interval)
    assert state() == before
    assert np.array_equal(together, alone * 3)


def test_a_rough_member_gives_no_warning(recwarn):
    EnsembleClustering(3, base=Recipe([KMeans(8)], repeats=2)).fit(np.repeat(X[:5], 10, axis=0))
    assert not recwarn
