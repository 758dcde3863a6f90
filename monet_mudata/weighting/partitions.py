"""The adaptive weighting's base partitions of the landmarks."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from .._runtime.parallel import run_tasks
from .._runtime.seeds import draw_seeds
from .louvain import Network, contract, louvain
from .neighbours import nearest, neighbour_network
from .regions import find_islands, is_featureless, n_neighbours
from .space import Space

N_PARTITIONS = 24
RESOLUTIONS = (0.5, 0.9)
# The rest of the network's weight is on neighbours over all omics at once.
SINGLE_OMIC_SHARE = 0.6
MOST_RETRIES = 30


@dataclass(frozen=True)
class Landscape:
    whole: Network
    severed: Network  # without the edges between islands
    islands: np.ndarray
    featureless: np.ndarray  # per island
    points: np.ndarray


def base_partitions(
    space: Space,
    neighbours: np.ndarray,
    *,
    resolution: float,
    n_modules: int | None,
    min_size: int,
    rng: np.random.Generator,
    n_jobs: int | None,
) -> np.ndarray:
    """Landmarks x partitions: cluster labels. `neighbours` are the landmarks' own, over all omics."""
    islands = find_islands(space, neighbours, resolution, rng)
    featureless = [resolution <= 1 and is_featureless(space[islands == i]) for i in range(islands.max() + 1)]
    adjacency = _mixed_network(space, neighbours, n_jobs).tocoo()
    whole = Network.of(adjacency.tocsr())
    adjacency.data[islands[adjacency.row] != islands[adjacency.col]] = 0
    adjacency.eliminate_zeros()
    landscape = Landscape(whole, Network.of(adjacency.tocsr()), islands, np.array(featureless), space.joined)
    tasks = list(
        zip(resolution * np.geomspace(*RESOLUTIONS, N_PARTITIONS), draw_seeds(rng, N_PARTITIONS), strict=True)
    )
    found = run_tasks(_partition, tasks, landscape, n_modules, min_size, n_jobs=n_jobs, label="Partitioning")
    return np.column_stack(found)


def _mixed_network(space: Space, neighbours: np.ndarray, n_jobs: int | None) -> sp.csr_matrix:
    """A division that the omics do not share cuts many single-omic edges, so it needs more evidence."""
    n = len(space)
    joint = neighbour_network(neighbours, np.arange(n), n)
    if len(space.used) == 1:
        return joint
    singles = sum(run_tasks(_single_omic_network, list(space.used), space, n_jobs=n_jobs, local=True))
    evenness = sp.diags((space.measured @ space.weights) ** -0.5)  # lacking an omic costs no degree
    singles = evenness @ singles @ evenness
    return (1 - SINGLE_OMIC_SHARE) * joint + SINGLE_OMIC_SHARE * singles * (
        joint.sum() / max(singles.sum(), 1e-9)
    )


def _single_omic_network(omic: int, space: Space) -> sp.csr_matrix:
    samples = np.flatnonzero(space.measured[:, omic])
    directions = space.directions[omic][samples]
    neighbours = nearest(directions, directions, n_neighbours(len(samples)))
    return space.weights[omic] * neighbour_network(neighbours, samples, len(space))


def _partition(
    task: tuple[float, int], landscape: Landscape, n_modules: int | None, min_size: int
) -> np.ndarray:
    resolution, rng = task[0], np.random.default_rng(task[1])
    is_plain = landscape.featureless[landscape.islands]
    for attempt in range(MOST_RETRIES):
        labels = louvain(landscape.severed, resolution, rng)
        if attempt == 0 or n_modules is None:
            labels = np.unique(np.where(is_plain, -1 - landscape.islands, labels), return_inverse=True)[1]
        if np.count_nonzero(np.bincount(labels) >= min_size) >= (n_modules or 2):
            break
        resolution *= 1.15
    return labels if n_modules is None else _merge_down(landscape, labels, n_modules, min_size)


def _merge_down(landscape: Landscape, labels: np.ndarray, count: int, min_size: int) -> np.ndarray:
    """Join the two clusters with the most edges for their size, or else the closest, until `count` are left."""
    while len(large := np.flatnonzero(np.bincount(labels) >= min_size)) > count:
        merged = contract(landscape.whole, labels)
        degrees = merged.degrees[large]
        closeness = merged.adjacency().toarray()[np.ix_(large, large)] / np.outer(degrees, degrees)
        if not closeness.any():
            centres = np.array([landscape.points[labels == cluster].mean(axis=0) for cluster in large])
            closeness = -np.linalg.norm(centres[:, None] - centres, axis=2)
        np.fill_diagonal(closeness, -np.inf)
        one, other = large[list(np.unravel_index(closeness.argmax(), closeness.shape))]
        labels = np.unique(np.where(labels == other, one, labels), return_inverse=True)[1]
    return labels
