"""Independent tasks, on threads or on whichever joblib backend is active."""

import pickle
import sys
import threading
import warnings
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from functools import cache, lru_cache
from numbers import Integral
from typing import Any, TypeVar

import joblib
import scipy.linalg  # noqa: F401  (loads SciPy's BLAS, so that the controller sees it)
from joblib.parallel import SequentialBackend, ThreadingBackend, get_active_backend
from threadpoolctl import ThreadpoolController

from .messages import logger, progress

Item = TypeVar("Item")
Result = TypeVar("Result")

POLL_SECONDS = 2.0
MOST_SECONDS_WITHOUT_WORKERS = 600.0  # a batch system may take minutes to start another


def run_tasks(
    task: Callable[..., Result],
    items: Sequence[Item],
    *shared: Any,
    n_jobs: int | None = None,
    label: str | None = None,
    local: bool = False,
) -> list[Result]:
    """Return `[task(item, *shared) for item in items]`, computed in parallel.

    `n_jobs=None` uses every core. Large inputs belong in `shared`, which a cluster worker
    receives once. `local` keeps tasks in this process, for those that read open files or
    write into shared arrays. BLAS gets one thread a task, so results never depend on `n_jobs`.
    A task that itself calls this stays where it runs, on its share of the threads.
    """
    outer: _Share | None = getattr(_running, "share", None)
    backend, configured_jobs = get_active_backend()
    n_threads = count_threads(configured_jobs if n_jobs is None else n_jobs)
    if outer is not None:
        n_threads, label = min(n_threads, outer.n_threads), None
    elif isinstance(backend, SequentialBackend):
        n_threads = 1
    stays = local or outer is not None or n_jobs == 1 or len(items) < 2
    job = _Job(task, items, shared)
    if stays or isinstance(get_active_backend(prefer="threads")[0], ThreadingBackend | SequentialBackend):
        results = _on_threads(job, n_threads, outer.abandoned if outer else ())
    elif hasattr(backend, "client"):
        results = _on_dask(job, backend)
    else:
        results = _on_joblib(job, n_threads)
    with closing(results), one_blas_thread:
        return list(progress(results, label, len(items)) if label else results)


@dataclass(frozen=True)
class _Share:
    """What a task may use, and the signals that its result is no longer wanted."""

    n_threads: int = 1
    abandoned: tuple[threading.Event, ...] = ()


_running = threading.local()


class _Job:
    """Not a dataclass or a tuple, which Dask would search for tasks of its own."""

    def __init__(self, task: Callable[..., Any], items: Sequence[Any], shared: tuple[Any, ...]) -> None:
        self.task, self.items, self.shared = task, items, shared

    def run(self, index: int, share: _Share) -> Any:
        if any(signal.is_set() for signal in share.abandoned):
            raise CancelledError
        outer = getattr(_running, "share", None)
        _running.share = share
        try:
            # Unlike that of BLAS, OpenMP's limit belongs to the calling thread.
            with _thread_pools("openmp").limit(limits=1):
                return self.task(self.items[index], *self.shared)
        finally:
            _running.share = outer


def _on_threads(
    job: _Job, n_threads: int, abandoned: tuple[threading.Event, ...]
) -> Generator[Any, None, None]:
    """Plain threads: joblib's own poll for results, which costs 10 ms a call."""
    indices = range(len(job.items))
    done = threading.Event()
    share = _Share(max(1, n_threads // max(1, len(indices))), (*abandoned, done))
    if n_threads == 1 or len(indices) < 2:
        yield from (job.run(index, share) for index in indices)
        return
    pool = ThreadPoolExecutor(min(n_threads, len(indices)))
    try:
        yield from pool.map(lambda index: job.run(index, share), indices)
    finally:
        done.set()
        pool.shutdown(wait=False, cancel_futures=True)


def _on_joblib(job: _Job, n_jobs: int) -> Generator[Any, None, None]:
    calls = (joblib.delayed(_run_elsewhere)(_Job(job.task, [item], job.shared), 0) for item in job.items)
    yield from joblib.Parallel(n_jobs=n_jobs, return_as="generator")(calls)


def _on_dask(job: _Job, backend: Any) -> Generator[Any, None, None]:
    """Through the backend's client: the data that joblib scatters would be lost with a worker.

    The job is itself a task, so each worker fetches it once, and the scheduler can always supply it again.
    """
    import cloudpickle
    from distributed import KilledWorker

    options = {"pure": False, **backend.submit_kwargs}
    try:
        packed = cloudpickle.dumps(job)
    except TypeError as error:
        raise ValueError(
            f"This work cannot be sent to the cluster ({error}). Load file-backed data first."
        ) from error
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", message="Sending large graph")
        sent = backend.client.submit(pickle.loads, packed, **options)
    del packed
    futures = backend.client.map(_run_elsewhere, [sent] * len(job.items), range(len(job.items)), **options)
    try:
        yield from (awaited(future, backend.client) for future in futures)
    except KilledWorker as error:
        raise MemoryError("One task ended several Dask workers in turn. Give each more memory.") from error
    finally:
        backend.client.cancel([sent, *futures])


def awaited(future: Any, client: Any) -> Any:
    """Dask itself would wait for ever, and in silence, on a cluster without workers."""
    waited = 0.0
    while not future.done():
        try:
            future.exception(timeout=POLL_SECONDS)
        except TimeoutError:
            waited = 0 if client.nthreads() else waited + POLL_SECONDS
            if waited >= MOST_SECONDS_WITHOUT_WORKERS:
                raise ConnectionError(
                    f"The Dask cluster has had no worker for {waited:g} s. Start one, and run again."
                ) from None
            if waited == POLL_SECONDS:
                logger.warning(
                    f"The Dask cluster has no worker. Waiting {MOST_SECONDS_WITHOUT_WORKERS:g} s for one."
                )
    return future.result()


def _run_elsewhere(job: _Job, index: int) -> Any:
    with one_blas_thread:
        return job.run(index, _Share())


def run_alone(function: Callable[..., Result], *inputs: Any) -> Result:
    """On one thread, as a worker's task should be."""
    return _run_elsewhere(_Job(lambda _: function(*inputs), [None], ()), 0)


_count_cores = cache(joblib.cpu_count)


def count_threads(n_jobs: int | None) -> int:
    """As in joblib, -1 is every core and -2 all but one."""
    if n_jobs is None:
        return _count_cores()
    if not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise ValueError(f"`n_jobs` must be a positive whole number, or -1 for all cores, but is {n_jobs!r}.")
    return int(n_jobs) if n_jobs > 0 else max(1, _count_cores() + 1 + int(n_jobs))


def _thread_pools(user_api: str) -> ThreadpoolController:
    return _find_thread_pools(user_api, len(sys.modules))


@lru_cache(maxsize=2)
def _find_thread_pools(user_api: str, n_modules: int) -> ThreadpoolController:
    """The search is slow, so it is repeated only after an import, which may have loaded a library."""
    return ThreadpoolController().select(user_api=user_api)


class _OneBlasThread:
    """BLAS has one limit for the whole process, so it is lifted only when the last user leaves."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.n_users = 0

    def __enter__(self) -> None:
        with self.lock:
            if not self.n_users:
                self.limit = _thread_pools("blas").limit(limits=1)
            self.n_users += 1

    def __exit__(self, *_: object) -> None:
        with self.lock:
            self.n_users -= 1
            if not self.n_users:
                self.limit.restore_original_limits()


one_blas_thread = _OneBlasThread()
