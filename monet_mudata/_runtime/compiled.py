"""The one way that loops are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compile with numba, cached on disk.

    Kernels release the GIL and are spread over threads by `run_tasks`. numba's own thread
    pool is never used, because it aborts in a forked child such as R's `mclapply`.
    """
    # Reordering sums lets them vectorise; NaN and infinity keep their meaning.
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract"}}
    try:
        return cast(F, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # neither the installation nor the home folder is writable
        return cast(F, numba.njit(**options)(function))
