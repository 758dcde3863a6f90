"""One signed graph per omic, held as a matrix or implied by partitions of the samples.

The search reaches a graph only through a table of summed weights: `tally` adds a sample to a
module's sums, `read_sums` reads a sample's weight to every module, and `sums_between` that of one
module to another. Only this file knows how either form is laid out.
"""

from typing import NamedTuple

import numpy as np

from .._runtime.compiled import kernel

NO_CLUSTER = -1


class Graph(NamedTuple):
    """Either `weights`, or `votes * (partitions that join u and v) - offsets` where both are measured."""

    weights: np.ndarray  # omics x samples x samples with a zero diagonal; empty if implied
    clusters: np.ndarray  # samples x omics x partitions; ids are distinct between partitions of an omic
    measured: np.ndarray  # samples x omics
    votes: np.ndarray  # per omic
    offsets: np.ndarray  # per omic
    n_clusters: int
    tolerance: float  # weights and gains below this are rounding error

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
    unused, no_clusters = np.zeros(len(weights)), np.empty((0, 0, 0), np.int16)
    tolerance = _tolerance(len(measured), max(weights.max(), -weights.min()))
    return Graph(weights, no_clusters, np.ascontiguousarray(measured), unused, unused, 0, tolerance)


def implied_graph(
    clusters: np.ndarray, measured: np.ndarray, votes: np.ndarray, offsets: np.ndarray, n_clusters: int
) -> Graph:
    return Graph(
        np.empty((0, 0, 0), np.float32),
        np.ascontiguousarray(clusters, dtype=np.int16),
        np.ascontiguousarray(measured),
        np.array(votes, dtype=float),
        np.array(offsets, dtype=float),
        int(n_clusters),
        _tolerance(len(measured), np.max(offsets)),
    )


def _tolerance(n_samples: int, largest_weight: float) -> float:
    return 1e-9 * n_samples * float(largest_weight)


def subgraph(graph: Graph, samples: np.ndarray) -> Graph:
    if graph.is_held:
        weights = graph.weights.take(samples, axis=1).take(samples, axis=2)
        return graph._replace(weights=weights, measured=graph.measured[samples])
    return graph._replace(clusters=graph.clusters[samples], measured=graph.measured[samples])


def materialise(graph: Graph) -> Graph:
    """The same graph as a matrix."""
    if graph.is_held:
        return graph
    weights = np.empty((graph.n_omics, graph.n_samples, graph.n_samples), np.float32)
    for omic, present in enumerate(graph.measured.T):
        ids = graph.clusters[:, omic]
        used, columns = np.unique(ids[ids != NO_CLUSTER], return_inverse=True)
        membership = np.zeros((graph.n_samples, len(used)), np.float32)
        membership[np.nonzero(ids != NO_CLUSTER)[0], columns] = 1
        # Each possible count is converted once, so that a weight of exactly zero stays so.
        by_count = (graph.votes[omic] * np.arange(ids.shape[1] + 1) - graph.offsets[omic]).astype(np.float32)
        weights[omic] = by_count[(membership @ membership.T).astype(np.int16)]
        weights[omic, ~present] = 0
        weights[omic, :, ~present] = 0
    return held_graph(weights, graph.measured)


def new_table(graph: Graph, n_modules: int) -> np.ndarray:
    """Empty sums, laid out so that the longer of the two loops below runs over adjacent memory."""
    if graph.is_held:
        return np.zeros((graph.n_omics, n_modules, graph.n_samples))
    # Members of each module in each cluster; the last row counts those measured in the omic.
    return np.zeros((graph.n_omics, graph.n_clusters + 1, n_modules))


def sums_between(graph: Graph, table: np.ndarray, labels: np.ndarray, modules: np.ndarray) -> np.ndarray:
    """Omics x modules x modules: the summed weight of the edges from one to another."""
    if graph.is_held:
        return table[:, modules] @ (labels[:, None] == modules).astype(float)
    counts, sizes = table[:, :-1, modules], table[:, -1:, modules]
    return graph.votes[:, None, None] * (counts.mT @ counts) - graph.offsets[:, None, None] * sizes.mT * sizes


@kernel
def tally(graph: Graph, table: np.ndarray, sample: int, module: int, sign: float) -> None:
    for omic in range(graph.measured.shape[1]):
        if not graph.measured[sample, omic]:
            continue
        if graph.weights.size:
            for other in range(table.shape[2]):
                table[omic, module, other] += sign * graph.weights[omic, sample, other]
        else:
            table[omic, graph.n_clusters, module] += sign
            for partition in range(graph.clusters.shape[2]):
                cluster = graph.clusters[sample, omic, partition]
                if cluster != NO_CLUSTER:
                    table[omic, cluster, module] += sign


@kernel
def read_sums(
    graph: Graph, table: np.ndarray, sample: int, own: int, n_modules: int, sums: np.ndarray
) -> None:
    """Set `sums[omic, module]` to the sample's weight to the module; `own` is the one it is in, or -1."""
    for omic in range(graph.measured.shape[1]):
        for module in range(n_modules):
            sums[omic, module] = 0.0
        if not graph.measured[sample, omic]:
            continue
        if graph.weights.size:
            for module in range(n_modules):
                sums[omic, module] = table[omic, module, sample]
            continue
        joined_to_itself = 0
        for partition in range(graph.clusters.shape[2]):
            cluster = graph.clusters[sample, omic, partition]
            if cluster != NO_CLUSTER:
                joined_to_itself += 1
                for module in range(n_modules):
                    sums[omic, module] += table[omic, cluster, module]
        vote, offset = graph.votes[omic], graph.offsets[omic]
        for module in range(n_modules):
            sums[omic, module] = vote * sums[omic, module] - offset * table[omic, graph.n_clusters, module]
        if own >= 0:
            sums[omic, own] -= vote * joined_to_itself - offset
