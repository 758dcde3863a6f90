"""The communities of a network: the best of many Louvain runs."""

import numpy as np

from .._runtime.parallel import run_tasks
from .._runtime.seeds import draw_seeds
from .louvain import Network, contract, louvain

# Runs are spread this far around the resolution at which they are judged, so that they end differently.
SPREAD = 2**0.5


def renumber(labels: np.ndarray) -> np.ndarray:
    """Labels from 0 without gaps, in the same order."""
    return (np.cumsum(np.bincount(labels) > 0) - 1)[labels]


def find_communities(
    network: Network,
    parents: np.ndarray,
    resolution: float,
    n_runs: int,
    rng: np.random.Generator,
    n_jobs: int | None,
) -> np.ndarray:
    """Divide each parent cluster, as a network of its own, by the run of greatest modularity there."""
    network = _severed(network, parents)
    factors = np.geomspace(1 / SPREAD, SPREAD, n_runs + 2)[1:-1]
    tasks = list(zip(factors, draw_seeds(rng, n_runs), strict=True))
    runs = run_tasks(_run, tasks, network, parents, resolution, n_jobs=n_jobs, label="Clustering")
    partitions, modularities = map(np.array, zip(*runs, strict=True))
    labels = partitions[modularities.argmax(axis=0)[parents], np.arange(len(parents))]
    return renumber(labels * (parents.max() + 1) + parents)


def _run(
    task: tuple[float, int], network: Network, parents: np.ndarray, resolution: float
) -> tuple[np.ndarray, np.ndarray]:
    """A partition, and its modularity in each parent up to a constant and a factor."""
    order = np.random.default_rng(task[1]).permutation(len(parents))
    labels = louvain(network, task[0] * resolution * network.degrees.sum(), order)
    merged = contract(network, labels)
    cut = np.diff(np.r_[0, np.cumsum(merged.weights, dtype=float)][merged.indptr])
    parent = np.empty(len(cut), int)
    parent[labels] = parents
    return labels, -np.bincount(parent, cut + resolution * merged.degrees**2, parents.max() + 1)


def _severed(network: Network, parents: np.ndarray) -> Network:
    """Without edges between parents. Products of degrees are shares of the parent's own total."""
    if parents.any():
        adjacency = network.adjacency().copy()
        adjacency.data *= parents.repeat(np.diff(adjacency.indptr)) == parents[adjacency.indices]
        adjacency.eliminate_zeros()
        network = Network.of(adjacency)
    totals = np.maximum(np.bincount(parents, network.degrees), 1e-12)
    return network._replace(degrees=network.degrees / np.sqrt(totals)[parents])


def closeness(network: Network, labels: np.ndarray) -> np.ndarray:
    """Clusters x clusters: their edges over the product of their degrees, as modularity weighs them."""
    merged = contract(network, labels)
    return merged.adjacency().toarray() / np.maximum(np.outer(merged.degrees, merged.degrees), 1e-12)
