"""Work on blocks of a matrix, done where the blocks are: on threads here, or on the workers of Dask."""

import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from .messages import progress
from .parallel import awaited, count_threads, run_alone, run_tasks

BLOCKS_A_THREAD = 4  # whose results are held at once


class Deferred:
    """`function(*inputs)`, not yet called. Inputs may be deferred themselves, or be Dask arrays.

    The function goes to a worker with all that it refers to, which must not be a matrix or an omic.
    """

    def __init__(self, function: Callable[..., Any], *inputs: Any) -> None:
        self.function, self.inputs = function, inputs
        self.is_remote: bool = any(x.is_remote if isinstance(x, Deferred) else is_dask(x) for x in inputs)

    def start(self) -> Any:
        """The result, or a task of Dask if an input is one."""
        inputs = [each.start() if isinstance(each, Deferred) else each for each in self.inputs]
        if not self.is_remote:
            return self.function(*inputs)
        import dask

        return dask.delayed(partial(run_alone, self.function), traverse=False)(*inputs)

    def result(self) -> Any:
        return _finished([self.start()])[0]


def is_dask(value: object) -> bool:
    return hasattr(value, "__dask_graph__")


def results(
    work: Sequence[Deferred], *, n_jobs: int | None = None, label: str | None = None
) -> Iterator[Any]:
    """In order, and computed a few at a time."""

    def in_turn() -> Iterator[Any]:
        client = _client() if any(each.is_remote for each in work) else None
        step = BLOCKS_A_THREAD * max(count_threads(n_jobs), sum(client.nthreads().values()) if client else 0)
        for start in range(0, len(work), step):
            yield from _finished(
                run_tasks(Deferred.start, work[start : start + step], n_jobs=n_jobs, local=True)
            )

    return iter(progress(in_turn(), label, len(work)))


def _finished(started: list[Any]) -> list[Any]:
    if not (tasks := [each for each in started if is_dask(each)]):
        return started
    import dask

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", message="Sending large graph")
        client = _client()
        found = (
            (awaited(each, client) for each in client.compute(tasks))
            if client
            else iter(dask.compute(*tasks))
        )
    return [next(found) if is_dask(each) else each for each in started]


def _client() -> Any:
    """Of the cluster on which Dask would compute, if any."""
    if "distributed" not in sys.modules:
        return None
    from dask.base import get_scheduler

    return getattr(get_scheduler(), "__self__", None)
