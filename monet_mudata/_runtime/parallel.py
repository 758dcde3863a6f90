"""Independent tasks, on threads or on whichever joblib backend is active."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, TypeVar

import joblib
import scipy.linalg  # noqa: F401  (loads SciPy's BLAS, so that the controller sees it)
from threadpoolctl import ThreadpoolController

from .messages import progress

Item = TypeVar("Item")
Result = TypeVar("Result")

_thread_pools = cache(ThreadpoolController)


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
    """
    with _thread_pools().limit(limits=1):
        parallel = joblib.Parallel(
            n_jobs=-1 if n_jobs is None else n_jobs,
            prefer="threads",
            require="sharedmem" if local else None,
            return_as="generator",
        )
        results = parallel(joblib.delayed(task)(item, *shared) for item in items)
        return list(progress(results, label, len(items)))
