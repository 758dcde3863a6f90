"""Distances between rows, and exact nearest neighbours by inner product."""

import numpy as np

from .._runtime.compiled import kernel
from .._runtime.parallel import run_tasks
from ..omics.space import squared_lengths

# Similarities are computed this many at a time, so that they are still in cache when ranked.
TILE = 2**18
RUN = 16


def squared_distances(rows: np.ndarray, others: np.ndarray) -> np.ndarray:
    found = rows @ (-2 * others.T)
    found += squared_lengths(rows)[:, None]
    found += squared_lengths(others)
    return np.maximum(found, 0, out=found)


def nearest(queries: np.ndarray, candidates: np.ndarray, k: int, n_jobs: int | None = 1) -> np.ndarray:
    """For each query, the `k` candidates of greatest inner product, best first."""
    k = min(k, len(candidates))
    neighbours = np.zeros((len(queries), k), np.int32)
    similarities = np.full((len(queries), k), -np.inf, np.float32)
    step = max(128, TILE // len(candidates))
    columns = np.ascontiguousarray(candidates.T, dtype=np.float32)

    def rank(start: int) -> None:
        rows = slice(start, start + step)
        products = queries[rows].astype(np.float32) @ columns
        _set_floors(products, np.empty(RUN * (k // RUN + 3), np.float32), similarities[rows])
        _keep_best(products, neighbours[rows], similarities[rows])

    run_tasks(rank, range(0, len(queries), step), n_jobs=n_jobs, local=True)
    return neighbours


def closest(queries: np.ndarray, candidates: np.ndarray, k: int, n_jobs: int | None = 1) -> np.ndarray:
    """`nearest` by Euclidean distance, which two extra columns turn into an inner product."""
    ones, halves = np.ones(len(queries), np.float32), -0.5 * (candidates**2).sum(axis=1)
    return nearest(np.column_stack([queries, ones]), np.column_stack([candidates, halves]), k, n_jobs)


@kernel
def _set_floors(products: np.ndarray, maxima: np.ndarray, best: np.ndarray) -> None:
    """Start each row's `best` just under a value that at least as many reach, which spares most insertions.

    The maxima of interleaved slices are distinct entries, so their k-th largest is such a value.
    """
    width, k = len(maxima), best.shape[1]
    for row in range(len(products) if products.shape[1] >= 2 * width else 0):
        maxima.fill(-np.inf)
        for start in range(0, products.shape[1] - width + 1, width):
            run = products[row, start : start + width]
            for i in range(width):
                maxima[i] = run[i] if run[i] > maxima[i] else maxima[i]
        floor = np.float32(-np.inf)
        for value in maxima:
            if value > floor:
                reached = np.int32(0)
                for i in range(width):
                    reached += np.int32(maxima[i] >= value)
                floor = value if reached >= k else floor
        best[row].fill(np.nextafter(floor, np.float32(-np.inf)))


@kernel
def _keep_best(products: np.ndarray, neighbours: np.ndarray, best: np.ndarray) -> None:
    last = best.shape[1] - 1
    for row in range(len(products)):
        worst = best[row, last]
        for start in range(0, products.shape[1], RUN):
            run = products[row, start : start + RUN]
            # Counting vectorises, and most runs hold nothing better.
            better = np.int32(0)
            for i in range(len(run)):
                better += np.int32(run[i] > worst)
            if better == 0:
                continue
            for i in range(len(run)):
                if run[i] > worst:
                    at = last
                    while at > 0 and best[row, at - 1] < run[i]:
                        best[row, at], neighbours[row, at] = best[row, at - 1], neighbours[row, at - 1]
                        at -= 1
                    best[row, at], neighbours[row, at] = run[i], start + i
                    worst = best[row, last]
