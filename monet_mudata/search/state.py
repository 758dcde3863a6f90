"""An assignment of samples to modules, with the sums that make every gain cheap.

For given samples a module's best omics are those in which its weight is positive. Coverage is
therefore never stored: adding and removing omics is part of every action.
"""

from typing import NamedTuple

import numpy as np

from .._runtime.compiled import kernel
from .graph import Graph, new_table, read_sums, tally

LONELY = -1


class State(NamedTuple):
    labels: np.ndarray  # each sample's module, or LONELY
    sizes: np.ndarray  # per module; zero marks a free one
    weights: np.ndarray  # omics x modules, each pair counted once
    table: np.ndarray

    @property
    def objective(self) -> float:
        return float(np.maximum(self.weights, 0).sum())

    @property
    def modules(self) -> np.ndarray:
        return np.flatnonzero(self.sizes)

    def members(self, module: int) -> np.ndarray:
        return np.flatnonzero(self.labels == module)


def state_of(graph: Graph, labels: np.ndarray, capacity: int = 0) -> State:
    capacity = max(capacity, labels.max() + 1)
    sizes, weights = np.zeros(capacity, np.int64), np.zeros((graph.n_omics, capacity))
    state = State(np.full(graph.n_samples, LONELY), sizes, weights, new_table(graph, capacity))
    reassign(graph, state, labels)
    return state


def renumbered(state: State, modules: np.ndarray) -> State:
    """With `modules` numbered from 0 in the given order, and all other samples lonely."""
    numbers = np.full(len(state.sizes) + 1, LONELY)
    numbers[modules] = np.arange(len(modules))
    weights, table = (np.ascontiguousarray(sums[:, modules]) for sums in (state.weights, state.table))
    return State(numbers[state.labels], state.sizes[modules], weights, table)


def reassign(graph: Graph, state: State, labels: np.ndarray) -> None:
    changed = np.flatnonzero(labels != state.labels)
    relocate(graph, state, changed, labels[changed])


def relocate(graph: Graph, state: State, samples: np.ndarray, targets: np.ndarray | int) -> None:
    """Move samples to one module, or each to its own target."""
    each = np.empty(len(samples), np.int64)
    each[:] = targets
    _relocate(graph, state, samples, each, np.empty_like(state.weights))


def sums_to_modules(
    graph: Graph, table: np.ndarray, samples: np.ndarray, own: np.ndarray, n_modules: int, dtype: type = float
) -> np.ndarray:
    """Omics x samples x modules: summed edge weights. `own` gives the module that each sample is in."""
    found: np.ndarray = np.empty((graph.n_omics, len(samples), n_modules), dtype)
    scratch = np.empty((graph.n_omics, n_modules))
    for start in range(0, len(samples), 2**14):
        part = slice(start, start + 2**14)
        block = np.empty((graph.n_omics, len(samples[part]), n_modules))
        _fill_sums(graph, table, samples[part], own[part], scratch, block)
        found[:, part] = block
    return found


@kernel
def modules_in_use(sizes: np.ndarray) -> int:
    """One more than the last module that has members."""
    count = len(sizes)
    while count > 0 and sizes[count - 1] == 0:
        count -= 1
    return count


@kernel
def move(graph: Graph, state: State, sample: int, target: int, sums: np.ndarray) -> None:
    """Move one sample, whose current `sums` cover its own module and the target."""
    source = state.labels[sample]
    state.labels[sample] = target
    for module, sign in ((source, -1), (target, 1)):
        if module == LONELY:
            continue
        state.sizes[module] += sign
        tally(graph, state.table, sample, module, float(sign))
        for omic in range(sums.shape[0]):
            state.weights[omic, module] += sign * sums[omic, module]
            if state.sizes[module] < 2:
                state.weights[omic, module] = 0.0  # drops the rounding error gathered so far


@kernel
def _relocate(graph: Graph, state: State, samples: np.ndarray, targets: np.ndarray, sums: np.ndarray) -> None:
    for i in range(len(samples)):
        source, target = state.labels[samples[i]], targets[i]
        if source != target:
            read_sums(graph, state.table, samples[i], source, max(source, target) + 1, sums)
            move(graph, state, samples[i], target, sums)


@kernel
def _fill_sums(
    graph: Graph, table: np.ndarray, samples: np.ndarray, own: np.ndarray, sums: np.ndarray, out: np.ndarray
) -> None:
    for i in range(len(samples)):
        read_sums(graph, table, samples[i], own[i], sums.shape[1], sums)
        for omic in range(sums.shape[0]):
            for module in range(sums.shape[1]):
                out[omic, i, module] = sums[omic, module]
