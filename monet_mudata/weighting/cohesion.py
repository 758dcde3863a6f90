"""Whether a cluster holds together in an omic."""

import numpy as np
import scipy.sparse as sp

from .space import Space

# Members must be this much closer to each other than to the rest, or than any two samples,
# in mean squared distance.
CLOSER = 0.9
# A cluster whose residuals are this many times the others' is scattered outside the components.
NOISIER = 1.5


def cohesive_clusters(space: Space, clusters: np.ndarray) -> np.ndarray:
    """Omics x clusters, from samples x partitions of cluster ids.

    A cluster that is tighter than the omic as a whole is cohesive there. One that is nowhere so, as a vast
    majority can hardly be, is cohesive where it is at least apart from the rest.
    """
    grades = np.zeros((len(space.widths), clusters.max() + 1), int)
    for omic in space.used:
        has = space.measured[:, omic]
        arrays = space.omics[omic][has], space.directions[omic][has], space.residuals[has, omic]
        grades[omic] = _grade(clusters[has], grades.shape[1], *arrays)
    return (grades > 0) & (grades == grades.max(axis=0))


def _grade(
    clusters: np.ndarray, n_clusters: int, points: np.ndarray, directions: np.ndarray, residuals: np.ndarray
) -> np.ndarray:
    """1 for a cluster apart from the rest, and 2 if it is also tighter than the whole.

    Directions catch a distinct but spread cluster, and distances one that lies at the centre.
    """
    n, n_partitions = clusters.shape
    ones = np.ones(clusters.size)
    members = sp.csc_matrix((ones, clusters.ravel(), np.arange(n + 1) * n_partitions), shape=(n_clusters, n))
    sizes = members @ np.ones(n)
    inside, outside = np.maximum(sizes, 1), np.maximum(n - sizes, 1)

    def means(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        sums = members @ values
        return (sums.T / inside).T, ((values.sum(axis=0, dtype=float) - sums).T / outside).T

    def grade(values: np.ndarray) -> np.ndarray:
        (centre, other_centre), (square, other_square) = means(values), means((values**2).sum(axis=1))
        within = 2 * (square - (centre**2).sum(axis=1)) * inside / np.maximum(sizes - 1, 1)
        is_apart = within < CLOSER * (square + other_square - 2 * (centre * other_centre).sum(axis=1))
        return is_apart * (1 + (within < CLOSER * 2 * values.var(axis=0).sum()))

    residual, other_residual = means(residuals)
    grades = np.maximum(grade(directions), grade(points) * (residual <= NOISIER * other_residual + 1e-3))
    return grades * ((sizes > 2) & (sizes < n))
