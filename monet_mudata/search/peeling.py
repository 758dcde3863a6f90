"""Charikar's peeling: drop the sample of lowest degree until none is left."""

from typing import NamedTuple

import numpy as np

from .._runtime.compiled import kernel
from .graph import Graph, read_sums
from .state import State, move, state_of

CORE, PEELED = 0, 1

# An implied graph has no cheap update of all degrees, so a share of the samples leaves at a time.
BATCH_SHARE = 1 / 6


class Peeling(NamedTuple):
    order: np.ndarray  # samples as they were dropped
    core: np.ndarray  # [i]: the weight of order[i:] over its best omics
    peeled: np.ndarray  # [i]: the same of order[:i]


def peel(graph: Graph, omic_sets: np.ndarray) -> list[Peeling]:
    """Peel the whole graph once for each row of `omic_sets`, which marks the omics summed as degree."""
    n = graph.n_samples
    whole = state_of(graph, np.full(n, CORE), capacity=2)
    share = 0.0 if graph.is_held else BATCH_SHARE
    peelings = []
    for omics in np.ascontiguousarray(omic_sets):
        peeling = Peeling(np.arange(n), np.empty(n), np.empty(n))
        state = State(*(array.copy() for array in whole))
        _peel(graph, state, omics, share, peeling, np.empty(n), np.empty_like(state.weights))
        peelings.append(peeling)
    return peelings


@kernel
def _peel(
    graph: Graph,
    state: State,
    omics: np.ndarray,
    share: float,
    peeling: Peeling,
    degrees: np.ndarray,
    sums: np.ndarray,
) -> None:
    order, n = peeling.order, len(peeling.order)
    done = 0
    while done < n:
        for i in range(done, n):
            read_sums(graph, state.table, order[i], state.labels[order[i]], len(state.sizes), sums)
            degrees[order[i]] = 0.0
            for omic in range(len(omics)):
                if omics[omic]:
                    degrees[order[i]] += sums[omic, CORE]
        batch = max(1, int(share * (n - done)))
        _bring_lowest_forward(order, degrees, done, done + batch)
        for i in range(done, done + batch):
            peeling.core[i] = peeling.peeled[i] = 0.0
            for omic in range(len(omics)):
                peeling.core[i] += max(state.weights[omic, CORE], 0.0)
                peeling.peeled[i] += max(state.weights[omic, PEELED], 0.0)
            read_sums(graph, state.table, order[i], state.labels[order[i]], len(state.sizes), sums)
            move(graph, state, order[i], 1 - state.labels[order[i]], sums)
        done += batch


@kernel
def _bring_lowest_forward(order: np.ndarray, degrees: np.ndarray, start: int, stop: int) -> None:
    """Fill `order[start:stop]` with the lowest of `order[start:]` by degree, then by index.

    A quickselect of our own: numba's sort takes longer to compile than the whole search.
    """
    low, high = start, len(order) - 1
    while low < high:
        pivot = order[(low + high) // 2]
        order[(low + high) // 2] = order[high]
        boundary = low
        for i in range(low, high):
            sample = order[i]
            if degrees[sample] < degrees[pivot] or (degrees[sample] == degrees[pivot] and sample < pivot):
                order[i] = order[boundary]
                order[boundary] = sample
                boundary += 1
        order[high] = order[boundary]
        order[boundary] = pivot
        if boundary >= stop:
            high = boundary - 1
        else:
            low = boundary + 1 if boundary < stop - 1 else high
