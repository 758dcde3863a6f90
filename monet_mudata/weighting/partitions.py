"""The adaptive weighting's base partitions of the landmarks."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from .._runtime.parallel import run_tasks
from .._runtime.seeds import draw_seeds
from .islands import SEPARATION, divide_islands, find_islands
from .louvain import Network, contract, louvain
from .neighbours import neighbour_network
from .space import Space
from .structure import featureless_parts

N_PARTITIONS = 24
RESOLUTIONS = (0.5, 0.9)
GROWTH = 0.17  # more samples support finer modules: a third more resolution at 10,000 than at 2,000
# The rest of the network's weight is on neighbours over all omics at once.
SINGLE_OMIC_SHARE = 0.7
MOST_RETRIES = 30
NO_CLOUD = -1


@dataclass(frozen=True)
class Landscape:
    whole: Network
    severed: Network  # without the edges between islands
    clouds: np.ndarray  # each sample's featureless cloud, which is never cut; or NO_CLOUD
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
    own_neighbours = {}
    if len(space.used) > 1:
        found = run_tasks(space.own_neighbours, list(space.used), n_jobs=n_jobs, local=True)
        own_neighbours = dict(zip(space.used, found, strict=True))
    separation = SEPARATION / min(resolution, 1)
    islands = find_islands(space.joined, neighbours, separation, rng, space.widths[space.used].tolist())
    for omic, own in own_neighbours.items():
        own_islands = find_islands(space.omics[omic][space.measured[:, omic]], own, separation, rng)
        islands = divide_islands(islands, space, omic, own_islands, separation, min_size)
    clouds = _find_clouds(space, islands, rng, n_jobs)
    if resolution > 1:  # clouds may be cut, but still never joined
        islands = np.where(clouds == NO_CLOUD, islands, -1 - clouds)
        clouds[:] = NO_CLOUD
    adjacency = _mixed_network(space, neighbours, own_neighbours).tocoo()
    whole = Network.of(adjacency.tocsr())
    adjacency.data[islands[adjacency.row] != islands[adjacency.col]] = 0
    adjacency.eliminate_zeros()
    landscape = Landscape(whole, Network.of(adjacency.tocsr()), clouds, space.joined)
    resolution *= max(len(space) / 2000, 1) ** GROWTH
    tasks = list(
        zip(resolution * np.geomspace(*RESOLUTIONS, N_PARTITIONS), draw_seeds(rng, N_PARTITIONS), strict=True)
    )
    found = run_tasks(_partition, tasks, landscape, n_modules, min_size, n_jobs=n_jobs, label="Partitioning")
    return np.column_stack(found)


def _find_clouds(
    space: Space, islands: np.ndarray, rng: np.random.Generator, n_jobs: int | None
) -> np.ndarray:
    clouds = np.full(len(space), NO_CLOUD)
    pieces = [(space[islands == i], seed) for i, seed in enumerate(draw_seeds(rng, islands.max() + 1))]
    for island, parts in enumerate(run_tasks(_featureless_parts, pieces, n_jobs=n_jobs, local=True)):
        if parts is not None and (len(pieces) > 1 or parts.any()):
            clouds[islands == island] = clouds.max() + 1 + parts
    return clouds


def _featureless_parts(piece: tuple[Space, int]) -> np.ndarray | None:
    return featureless_parts(piece[0], np.random.default_rng(piece[1]))


def _mixed_network(
    space: Space, neighbours: np.ndarray, own_neighbours: dict[int, np.ndarray]
) -> sp.csr_matrix:
    """A division that the omics do not share cuts many single-omic edges, so it needs more evidence."""
    n = len(space)
    joint = neighbour_network(neighbours, np.arange(n), n)
    if not own_neighbours:
        return joint
    singles = sum(
        space.weights[omic] * neighbour_network(own, np.flatnonzero(space.measured[:, omic]), n)
        for omic, own in own_neighbours.items()
    )
    evenness = sp.diags((space.measured @ space.weights) ** -0.5)  # lacking an omic costs no degree
    singles = evenness @ singles @ evenness
    return (1 - SINGLE_OMIC_SHARE) * joint + SINGLE_OMIC_SHARE * singles * (
        joint.sum() / max(singles.sum(), 1e-9)
    )


def _partition(
    task: tuple[float, int], landscape: Landscape, n_modules: int | None, min_size: int
) -> np.ndarray:
    resolution, rng = task[0], np.random.default_rng(task[1])
    for attempt in range(MOST_RETRIES):
        labels = louvain(landscape.severed, resolution, rng)
        if attempt == 0 or n_modules is None:
            labels = np.unique(
                np.where(landscape.clouds == NO_CLOUD, labels, -1 - landscape.clouds), return_inverse=True
            )[1]
        if np.count_nonzero(np.bincount(labels) >= min_size) >= (n_modules or 2):
            break
        resolution *= 1.15
    return labels if n_modules is None else _merge_down(landscape, labels, n_modules, min_size)


def _merge_down(landscape: Landscape, labels: np.ndarray, count: int, min_size: int) -> np.ndarray:
    """Join the two clusters with most edges for their size, or else the closest, until `count` remain."""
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
