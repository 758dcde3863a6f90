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


@kernel
def louvain(network: Network, resolution: float, order: np.ndarray) -> np.ndarray:
    """Communities numbered from 0 that locally maximise modularity. Nodes are visited in this random `order`.

    It is compiled whole, since a cohort's many short runs would otherwise wait for each other in Python.
    """
    penalty, levels = resolution / max(network.degrees.sum(), 1e-30), []
    while True:
        labels = np.arange(len(network.degrees))
        if _improve(network, labels, penalty, order) == len(labels):
            break
        levels.append((network, labels))
        network = contract(network, labels)
    # Going back down, each level may move nodes that were merged too early.
    while levels:
        network, groups = levels.pop()
        for node in range(len(groups)):
            groups[node] = labels[groups[node]]
        labels = groups
        _improve(network, labels, penalty, order)
    return labels


@kernel
def _improve(network: Network, labels: np.ndarray, penalty: float, order: np.ndarray) -> int:
    """Move nodes to their best community, revisiting only the neighbours of those that moved.

    The `labels` are changed in place, and numbered from 0. Returns their number.
    """
    indptr, indices, weights, degrees = network
    n, waiting = len(labels), 0
    volumes, links = np.zeros(n), np.zeros(n)
    queue, is_settled, linked = np.zeros(n, np.int64), np.zeros(n, np.int64), np.zeros(n + 1, np.int64)
    for node in order:
        if node < n:  # a merged network has only the first nodes
            volumes[labels[node]] += degrees[node]
            queue[waiting] = node
            waiting += 1
    head = 0
    while waiting:
        node = queue[head]
        head, waiting = (head + 1) % n, waiting - 1
        is_settled[node] = True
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
            if is_settled[indices[edge]] and labels[indices[edge]] != best:
                is_settled[indices[edge]] = False
                queue[(head + waiting) % n] = indices[edge]
                waiting += 1
    numbers, count = np.zeros(n, np.int64), 0
    for node in range(n):
        if not numbers[labels[node]]:
            count += 1
            numbers[labels[node]] = count
        labels[node] = numbers[labels[node]] - 1
    return count


@kernel
def contract(network: Network, labels: np.ndarray) -> Network:
    """The network whose nodes are the communities."""
    n, count, n_edges = len(labels), labels.max() + 1, 0
    # Each community's members are a linked list, of nodes counted from 1.
    first, following, degrees = np.zeros(count, np.int64), np.zeros(n, np.int64), np.zeros(count)
    for node in range(n):
        following[node] = first[labels[node]]
        first[labels[node]] = node + 1
        degrees[labels[node]] += network.degrees[node]
    indptr, ends = np.zeros(count + 1, np.int32), np.zeros(count, np.int64)  # of the last edge to each
    indices, weights = np.empty(len(network.indices), np.int32), np.empty(len(network.indices), np.float32)
    for community in range(count):
        node = first[community] - 1
        while node >= 0:
            for edge in range(network.indptr[node], network.indptr[node + 1]):
                other = labels[network.indices[edge]]
                if other == community:
                    continue
                if ends[other] <= indptr[community]:
                    indices[n_edges], weights[n_edges] = other, 0.0
                    n_edges += 1
                    ends[other] = n_edges
                weights[ends[other] - 1] += network.weights[edge]
            node = following[node] - 1
        indptr[community + 1] = n_edges
    return Network(indptr, indices[:n_edges], weights[:n_edges], degrees)
