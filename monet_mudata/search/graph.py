"""One signed graph per omic, held as a matrix or as low-rank factors.

The search reaches a graph only through a table of summed weights: `tally` adds a sample to a
module's sums, `read_sums` reads a sample's weight to every module, and `sums_between` that of one
module to another. Only this file knows how either form is laid out.
"""

from typing import NamedTuple

import numpy as np

from .._runtime.compiled import kernel

# Weights and gains under this share of the greatest possible sum are rounding error.
ROUNDING = 1e-9


class Graph(NamedTuple):
    """Either `weights`, or the inner products of `factors`, whose last column counts negatively."""

    weights: np.ndarray  # omics x samples x samples with a zero diagonal; empty if factored
    factors: np.ndarray  # omics x samples x rank, 0 where an omic is lacking; empty if held
    measured: np.ndarray  # samples x omics
    tolerance: float

    @property
    def n_samples(self) -> int:
        return self.measured.shape[0]

    @property
    def n_omics(self) -> int:
        return self.measured.shape[1]

    @property
    def is_held(self) -> bool:
        return self.weights.size > 0


def held_graph(weights: np.ndarray, measured: np.ndarray) -> Graph:
    """Takes over `weights`, which must be symmetric and zero for samples that lack an omic."""
    weights = np.ascontiguousarray(weights, dtype=np.float32)
    diagonal = np.arange(weights.shape[1])
    weights[:, diagonal, diagonal] = 0
    tolerance = ROUNDING * len(measured) * float(max(weights.max(), -weights.min()))
    return Graph(weights, np.empty((0, 0, 0), np.float32), np.ascontiguousarray(measured), tolerance)


def factored_graph(factors: np.ndarray, measured: np.ndarray) -> Graph:
    factors = np.ascontiguousarray(factors, dtype=np.float32)
    tolerance = ROUNDING * len(measured) * float(factors[:, :, -1].max()) ** 2
    return Graph(np.empty((0, 0, 0), np.float32), factors, np.ascontiguousarray(measured), tolerance)


def subgraph(graph: Graph, samples: np.ndarray) -> Graph:
    if graph.is_held:
        weights = graph.weights.take(samples, axis=1).take(samples, axis=2)
        return graph._replace(weights=weights, measured=graph.measured[samples])
    return graph._replace(factors=graph.factors.take(samples, axis=1), measured=graph.measured[samples])


def materialise(graph: Graph) -> Graph:
    """The same graph as a matrix."""
    if graph.is_held:
        return graph
    return held_graph(_signed(graph.factors) @ graph.factors.mT, graph.measured)


def new_table(graph: Graph, n_modules: int) -> np.ndarray:
    """Empty sums of each module's rows, whether those of the matrix or of the factors."""
    return np.zeros((graph.n_omics, n_modules, (graph.weights if graph.is_held else graph.factors).shape[2]))


def sums_between(graph: Graph, table: np.ndarray, labels: np.ndarray, modules: np.ndarray) -> np.ndarray:
    """Omics x modules x modules: the summed weight of the edges from one to another."""
    if graph.is_held:
        return table[:, modules] @ (labels[:, None] == modules).astype(float)
    return _signed(table[:, modules]) @ table[:, modules].mT


def _signed(factors: np.ndarray) -> np.ndarray:
    return np.concatenate([factors[:, :, :-1], -factors[:, :, -1:]], axis=2)


@kernel
def tally(graph: Graph, table: np.ndarray, sample: int, module: int, sign: float) -> None:
    rows = graph.weights if graph.weights.size else graph.factors
    for omic in range(graph.measured.shape[1]):
        if graph.measured[sample, omic]:
            for column in range(table.shape[2]):
                table[omic, module, column] += sign * rows[omic, sample, column]


@kernel
def read_sums(
    graph: Graph, table: np.ndarray, sample: int, own: int, n_modules: int, sums: np.ndarray
) -> None:
    """Set `sums[omic, module]` to the sample's weight to the module; `own` is the one it is in, or -1."""
    factors, last = graph.factors, table.shape[2] - 1
    for omic in range(graph.measured.shape[1]):
        if not graph.measured[sample, omic]:
            for module in range(n_modules):
                sums[omic, module] = 0.0
        elif graph.weights.size:
            for module in range(n_modules):
                sums[omic, module] = table[omic, module, sample]
        else:
            for module in range(n_modules):
                total = -table[omic, module, last] * factors[omic, sample, last]
                for column in range(last):
                    total += table[omic, module, column] * factors[omic, sample, column]
                sums[omic, module] = total
            if own >= 0:  # a sample has no edge to itself
                loop = -(np.float64(factors[omic, sample, last]) ** 2)
                for column in range(last):
                    loop += np.float64(factors[omic, sample, column]) ** 2
                sums[omic, own] -= loop
