"""Whether samples are anything more than one featureless cloud."""

from dataclasses import replace

import numpy as np

from .islands import SEPARATION, find_humps, find_islands
from .louvain import Network, contract, louvain
from .neighbours import n_neighbours, nearest
from .separation import agreement_p_value
from .space import Space, lifted_directions

LEVEL = 0.005
N_TWINS = 6
N_RUNS = 3
MOST_SAMPLES_COMPARED = 600
FEWEST_COMPARED = 20
# The modularity must exceed that of Gaussian twins by this much, and by this many of their deviations.
LEAST_EXCESS = 0.035
LEAST_DEVIATIONS = 2.5
USUAL_DEVIATION = 0.22
RESOLUTION = 0.7
LEAST_SAY = 0.25


def has_structure(
    space: Space, omic: int, is_correlated: bool, min_size: int, rng: np.random.Generator
) -> bool:
    """Whether an omic agrees with another, clusters better than a Gaussian cloud, or has gaps or dips."""
    if _agrees_with_another(space, omic):
        return True
    points = space.omics[omic][space.measured[:, omic]]
    if len(points) < 2 * min_size:
        return False
    if is_correlated and is_clustered(points, rng):
        return True
    neighbours = space.own_neighbours(omic)
    islands = find_islands(points, neighbours, SEPARATION, rng)
    return (
        int((np.bincount(islands) >= min_size).sum()) > 1 or find_humps(points, neighbours, rng) is not None
    )


def featureless_parts(space: Space, rng: np.random.Generator) -> np.ndarray | None:
    """Labels if the samples are one featureless cloud, or a few with dips between them; else None."""
    humps = None
    if len(space) >= FEWEST_COMPARED:
        humps = find_humps(space.joined, space.neighbours_of(space, n_neighbours(len(space))), rng)
    if humps is None:
        return _parts_without_noise(space, rng)
    labels = np.zeros(len(space), int)
    for hump in range(humps.max() + 1):
        if (parts := featureless_parts(space[humps == hump], rng)) is None:
            return None
        labels[humps == hump] = labels.max() + 1 + parts
    return labels - 1


def _parts_without_noise(space: Space, rng: np.random.Generator) -> np.ndarray | None:
    """Look again without the omics that have nothing to say about these samples, as they blur the others."""
    weights = space.weights.copy()
    for omic in space.used:
        points = space.omics[omic][space.measured[:, omic]]
        weights[omic] *= _agrees_with_another(space, omic) or is_clustered(points, rng)
    if 0 < np.count_nonzero(weights) < len(space.used) and (space.measured @ weights).all():
        parts = featureless_parts(replace(space, weights=weights), rng)
        if parts is not None:
            return parts
    # Where those omics have nearly all the say, a cut would follow their noise.
    return np.zeros(len(space), int) if weights.sum() < LEAST_SAY * space.weights.sum() else None


def _agrees_with_another(space: Space, omic: int) -> bool:
    omics, at = [space.omics[other] for other in space.used], int(np.searchsorted(space.used, omic))
    return agreement_p_value(omics, space.measured[:, space.used], of=at) <= LEVEL


def is_clustered(points: np.ndarray, rng: np.random.Generator) -> bool:
    """Compare with Gaussian twins of the same covariance, which go through the same optimisation."""
    if len(points) < FEWEST_COMPARED:
        return False
    points = points[rng.permutation(len(points))[:MOST_SAMPLES_COMPARED]]
    points = points - points.mean(axis=0)
    deviations = np.linalg.svd(points, compute_uv=False)
    observed = _modularity(points, rng)
    twins: list[float] = []
    for _ in range(N_TWINS):
        # Given exactly the same spectrum: a fresh draw would spread it further.
        noise = rng.standard_normal((len(points), len(deviations)))
        twins.append(_modularity(np.linalg.qr(noise - noise.mean(axis=0))[0] * deviations, rng))
        if len(twins) > 1 and observed < np.mean(twins) + LEAST_EXCESS / 3:
            return False
    # A few twins can agree by chance, so their deviation is never taken to be less than usual for the size.
    deviation = max(float(np.std(twins, ddof=1)), USUAL_DEVIATION / np.sqrt(len(points)))
    return bool(observed - np.mean(twins) > max(LEAST_EXCESS, LEAST_DEVIATIONS * deviation))


def _modularity(centred: np.ndarray, rng: np.random.Generator) -> float:
    n = len(centred)
    directions = lifted_directions(
        centred * np.sqrt(n) / max(np.linalg.norm(centred), 1e-12), np.ones(n, bool)
    )
    network = Network.of_neighbours(nearest(directions, directions, n_neighbours(n)))
    total = network.degrees.sum()
    # The best of a few runs, or the comparison would mostly be of Louvain's luck.
    runs = (contract(network, louvain(network, RESOLUTION, rng)) for _ in range(N_RUNS))
    return float(
        max(1 - run.weights.sum() / total - RESOLUTION * ((run.degrees / total) ** 2).sum() for run in runs)
    )
