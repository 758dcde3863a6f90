"""From the search's labels to the finished result: filtered, numbered by size, and scored."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..search.state import LONELY, state_of, sums_to_modules
from ..weighting.scheme import Scheme
from .placement import Placement, module_names


class Summary(NamedTuple):
    placement: Placement
    coverage: pd.DataFrame
    scores: pd.DataFrame
    modules: pd.DataFrame
    frozen: dict[str, Any]  # the scheme's part of the model
    n_insignificant: int


def summarise(
    scheme: Scheme, labels: np.ndarray, omics: list[str], nodes: np.ndarray, rng: np.random.Generator
) -> Summary:
    """`labels` are in the graph's order; `nodes` gives each sample's place there."""
    graph = scheme.graph
    labels = _renumber(labels, _by_falling_size(labels))
    state = state_of(graph, labels)
    p_values, keep = scheme.judge(state, rng) if len(state.sizes) else (np.empty(0), np.empty(0, bool))
    if not keep.all():
        labels = _renumber(labels, np.flatnonzero(keep))
        state = state_of(graph, labels)
    names = pd.Index(module_names(len(state.sizes)), dtype=object)
    sums = sums_to_modules(graph, state.table, nodes, labels[nodes], len(names), np.float32)
    covers = state.weights > graph.tolerance
    counts = np.array(
        [np.bincount(labels[has & (labels != LONELY)], minlength=len(names)) for has in graph.measured.T]
    )
    mean_weights = state.weights / np.where(counts > 1, counts * (counts - 1) / 2, np.nan)
    columns = pd.Index(omics, dtype=object)
    return Summary(
        Placement(omics, covers, graph.measured[nodes], sums, labels[nodes]),
        pd.DataFrame(covers.T, names, columns),
        pd.DataFrame(mean_weights.T, names, columns),
        pd.DataFrame(
            {"size": state.sizes, "weight": (state.weights * covers).sum(axis=0), "p_value": p_values[keep]},
            names,
        ),
        scheme.freeze(state) if len(names) else {},
        int((~keep).sum()),
    )


def _by_falling_size(labels: np.ndarray) -> np.ndarray:
    modules, first, sizes = np.unique(labels[labels != LONELY], return_index=True, return_counts=True)
    return modules[np.lexsort((first, -sizes))]


def _renumber(labels: np.ndarray, modules: np.ndarray) -> np.ndarray:
    """Number `modules` from 0 in the given order, and make all other samples lonely."""
    numbers = np.full(labels.max() + 2, LONELY)
    numbers[modules] = np.arange(len(modules))
    return numbers[labels]
