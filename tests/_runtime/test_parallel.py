import os
import threading
from concurrent.futures import CancelledError

import joblib
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from monet_mudata._runtime.parallel import run_tasks


def thread_of(_):
    return threading.get_ident()


@pytest.mark.parametrize("n_jobs", [None, 1, 3, -2])
@pytest.mark.parametrize("count", [0, 1, 7])
def test_results_keep_their_order(n_jobs, count):
    assert run_tasks(pow, range(count), 2, n_jobs=n_jobs, label="squares") == [i**2 for i in range(count)]


def test_tasks_run_at_the_same_time():
    barrier = threading.Barrier(3, timeout=20)
    assert sorted(run_tasks(lambda _: barrier.wait(), range(3), n_jobs=3)) == [0, 1, 2]


@pytest.mark.parametrize("n_jobs", [0, 1.5])
def test_impossible_n_jobs(n_jobs):
    with pytest.raises(ValueError, match="`n_jobs`"):
        run_tasks(abs, [1], n_jobs=n_jobs)


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_nested_tasks_stay_within_n_jobs(n_jobs):
    threads = run_tasks(lambda _: run_tasks(thread_of, range(4), n_jobs=4), range(4), n_jobs=n_jobs)
    assert all(len(set(inner)) == 1 for inner in threads)
    assert len({inner[0] for inner in threads}) <= n_jobs


def test_blas_has_one_thread_inside_and_its_own_after():
    def limits(_=None):
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    with threadpool_limits(2):
        before = limits()
        assert run_tasks(lambda _: run_tasks(limits, [0])[0] | limits(), range(4), n_jobs=2) == [{1}] * 4
        assert limits() == before


def test_an_interrupt_returns_at_once_and_stops_the_other_tasks():
    started, returned, stopped = threading.Event(), threading.Event(), threading.Event()

    def task(index):
        if index == 0:
            started.wait(20)
            raise KeyboardInterrupt
        started.set()
        returned.wait(20)
        try:
            run_tasks(abs, [1, 2])
        except CancelledError:
            stopped.set()

    with pytest.raises(KeyboardInterrupt):
        run_tasks(task, range(2), n_jobs=2)
    returned.set()
    assert stopped.wait(20)


def test_the_active_backend_is_used_unless_tasks_are_local():
    with joblib.parallel_config(backend="loky", n_jobs=2):
        assert os.getpid() not in run_tasks(lambda _: os.getpid(), range(2))
        assert run_tasks(lambda _: os.getpid(), range(2), local=True) == [os.getpid()] * 2
    with joblib.parallel_config(n_jobs=1):
        assert run_tasks(thread_of, range(3)) == [threading.get_ident()] * 3
