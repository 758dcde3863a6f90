"""The paper's significance filter: a module against random sets of its size."""

import numpy as np

from .._runtime.compiled import kernel
from .graph import Graph
from .state import State

N_RANDOM_SETS = 500
LEVEL = 0.01


def random_set_p_values(graph: Graph, state: State, rng: np.random.Generator) -> np.ndarray:
    """Per module, the share of random sets that are at least as heavy in its omics."""
    largest = state.sizes.max()
    covers = state.weights > 0
    as_heavy = np.zeros(len(state.sizes))
    growth = np.empty((graph.n_omics, largest))
    for _ in range(N_RANDOM_SETS):
        # The first samples of one random order are a random set of every size at once.
        _weights_added(graph.weights, rng.choice(graph.n_samples, largest, replace=False), growth)
        random_weights = growth.cumsum(axis=1)[:, state.sizes - 1]
        as_heavy += ((random_weights - state.weights * (1 - 1e-9)) * covers).sum(axis=0) >= 0
    return (as_heavy + 1) / (N_RANDOM_SETS + 1)


@kernel
def _weights_added(weights: np.ndarray, samples: np.ndarray, growth: np.ndarray) -> None:
    for omic in range(len(weights)):
        for i in range(len(samples)):
            added = 0.0
            for j in range(i):
                added += weights[omic, samples[i], samples[j]]
            growth[omic, i] = added
