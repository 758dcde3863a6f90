"""Charikar's peeling: drop the sample of lowest degree until none is left."""

from typing import NamedTuple

import numpy as np

from .._runtime.compiled import kernel
from .graph import Graph, read_sums
from .state import State, move, state_of

CORE, PEELED = 0, 1


class Peeling(NamedTuple):
    order: np.ndarray  # samples as they were dropped
    core: np.ndarray  # [i]: the weight of order[i:] over its best omics
    peeled: np.ndarray  # [i]: the same of order[:i]


def peel(graph: Graph, omic_sets: np.ndarray) -> list[Peeling]:
    """Peel the whole graph once for each row of `omic_sets`, which marks the omics summed as degree."""
    n = graph.n_samples
    whole = state_of(graph, np.full(n, CORE), capacity=2)
    peelings = []
    for omics in np.ascontiguousarray(omic_sets):
        peeling = Peeling(np.arange(n), np.empty(n), np.empty(n))
        state = State(*(array.copy() for array in whole))
        _peel(graph, state, omics, peeling, np.empty_like(state.weights))
        peelings.append(peeling)
    return peelings


@kernel
def _peel(graph: Graph, state: State, omics: np.ndarray, peeling: Peeling, sums: np.ndarray) -> None:
    order, n = peeling.order, len(peeling.order)
    for done in range(n):
        lowest, at = np.inf, done
        for i in range(done, n):
            read_sums(graph, state.table, order[i], CORE, len(state.sizes), sums)
            degree = 0.0
            for omic in range(len(omics)):
                if omics[omic]:
                    degree += sums[omic, CORE]
            if degree < lowest or (degree == lowest and order[i] < order[at]):
                lowest, at = degree, i
        order[done], order[at] = order[at], order[done]
        peeling.core[done] = peeling.peeled[done] = 0.0
        for omic in range(len(omics)):
            peeling.core[done] += max(state.weights[omic, CORE], 0.0)
            peeling.peeled[done] += max(state.weights[omic, PEELED], 0.0)
        read_sums(graph, state.table, order[done], CORE, len(state.sizes), sums)
        move(graph, state, order[done], PEELED, sums)
