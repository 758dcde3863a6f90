"""Louvain community detection, compiled so that it runs on threads with a seed of its own."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from .._runtime.compiled import kernel


class Network(NamedTuple):
    """A symmetric CSR matrix without loops. Degrees also count the edges inside a merged node."""

    indptr: np.ndarray
    indices: np.ndarray
    weights: np.ndarray
    degrees: np.ndarray

    @classmethod
    def of(cls, adjacency: sp.csr_matrix) -> "Network":
        indptr, indices = np.asarray(adjacency.indptr, np.int32), np.asarray(adjacency.indices, np.int32)
        degrees = adjacency @ np.ones(adjacency.shape[1], adjacency.dtype)
        return cls(indptr, indices, np.asarray(adjacency.data, np.float32), degrees.astype(float))

    def adjacency(self) -> sp.csr_matrix:
        return sp.csr_matrix((self.weights, self.indices, self.indptr), shape=(len(self.degrees),) * 2)


def louvain(network: Network, resolution: float, rng: np.random.Generator) -> np.ndarray:
    """Communities numbered from 0 that locally maximise modularity at this resolution."""
    penalty = resolution / max(network.degrees.sum(), 1e-30)
    levels = []
    while True:
        n_nodes = len(network.degrees)
        labels = _improve(network, np.arange(n_nodes), penalty, rng)
        if labels.max() + 1 == n_nodes:
            break
        levels.append((network, labels))
        network = contract(network, labels)
    # Going back down, each level may move nodes that were merged too early.
    for network, groups in reversed(levels):
        labels = _improve(network, labels[groups], penalty, rng)
    return labels


def contract(network: Network, labels: np.ndarray) -> Network:
    """The network whose nodes are the communities."""
    degrees = np.bincount(labels, network.degrees)
    indptr = np.zeros(len(degrees) + 1, np.int32)
    merged = Network(indptr, np.empty_like(network.indices), np.empty_like(network.weights), degrees)
    _contract(network, labels, np.argsort(labels, kind="stable"), np.full(len(degrees), -1), merged)
    return merged._replace(indices=merged.indices[: indptr[-1]], weights=merged.weights[: indptr[-1]])


def _improve(network: Network, labels: np.ndarray, penalty: float, rng: np.random.Generator) -> np.ndarray:
    n = len(labels)
    volumes = np.bincount(labels, network.degrees, minlength=n)
    scratch = np.ones(n, bool), np.zeros(n), np.empty(n + 1, np.int64)
    _move_nodes(network, labels, volumes, penalty, rng.permutation(n), *scratch)
    return (np.cumsum(np.bincount(labels) > 0) - 1)[labels]


@kernel
def _move_nodes(
    network: Network,
    labels: np.ndarray,
    volumes: np.ndarray,
    penalty: float,
    queue: np.ndarray,
    is_queued: np.ndarray,
    links: np.ndarray,
    linked: np.ndarray,
) -> None:
    """Move nodes to their best community, revisiting only the neighbours of those that moved."""
    indptr, indices, weights, degrees = network
    n = len(labels)
    head, waiting = 0, n
    while waiting:
        node = queue[head]
        head, waiting = (head + 1) % n, waiting - 1
        is_queued[node] = False
        n_linked = 0
        for edge in range(indptr[node], indptr[node + 1]):
            community = labels[indices[edge]]
            linked[n_linked] = community
            n_linked += links[community] == 0.0
            links[community] += weights[edge]
        own = best = labels[node]
        volumes[own] -= degrees[node]
        best_gain = links[own] - penalty * degrees[node] * volumes[own] + 1e-9 * degrees[node]
        for i in range(n_linked):
            gain = links[linked[i]] - penalty * degrees[node] * volumes[linked[i]]
            if gain > best_gain:
                best_gain, best = gain, linked[i]
            links[linked[i]] = 0.0
        volumes[best] += degrees[node]
        if best == own:
            continue
        labels[node] = best
        for edge in range(indptr[node], indptr[node + 1]):
            if not is_queued[indices[edge]] and labels[indices[edge]] != best:
                is_queued[indices[edge]] = True
                queue[(head + waiting) % n] = indices[edge]
                waiting += 1


@kernel
def _contract(
    network: Network, labels: np.ndarray, by_label: np.ndarray, last_edge: np.ndarray, merged: Network
) -> None:
    n_edges = 0
    for node in by_label:
        community = labels[node]
        for edge in range(network.indptr[node], network.indptr[node + 1]):
            other = labels[network.indices[edge]]
            if other == community:
                continue
            if last_edge[other] < merged.indptr[community]:
                last_edge[other] = n_edges
                merged.indices[n_edges] = other
                merged.weights[n_edges] = 0.0
                n_edges += 1
            merged.weights[last_edge[other]] += network.weights[edge]
        merged.indptr[community + 1] = n_edges
