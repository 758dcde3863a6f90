"""Whether a cluster holds together in an omic."""

import numpy as np
import scipy.sparse as sp

# Members must be this much closer to each other than to the rest, in mean squared distance.
CLOSER = 0.9
# A cluster whose residuals are this many times the others' is scattered outside the components.
NOISIER = 1.5


def cohesive_clusters(
    clusters: np.ndarray, n_clusters: int, points: np.ndarray, directions: np.ndarray, residuals: np.ndarray
) -> np.ndarray:
    """Judge every cluster on the samples measured in one omic; `clusters` is those samples x partitions.

    Directions catch a distinct but spread cluster. Distances catch one that lies at the centre, as a
    large majority does.
    """
    n, n_partitions = clusters.shape
    ones = np.ones(clusters.size)
    members = sp.csc_matrix((ones, clusters.ravel(), np.arange(n + 1) * n_partitions), shape=(n_clusters, n))
    sizes = members @ np.ones(n)
    inside, outside = np.maximum(sizes, 1), np.maximum(n - sizes, 1)

    def means(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        sums = members @ values
        return (sums.T / inside).T, ((values.sum(axis=0, dtype=float) - sums).T / outside).T

    def is_close(values: np.ndarray) -> np.ndarray:
        (centre, other_centre), (square, other_square) = means(values), means((values**2).sum(axis=1))
        within = 2 * (square - (centre**2).sum(axis=1)) * inside / np.maximum(sizes - 1, 1)
        return within < CLOSER * (square + other_square - 2 * (centre * other_centre).sum(axis=1))

    residual, other_residual = means(residuals)
    is_cohesive = is_close(directions) | (is_close(points) & (residual <= NOISIER * other_residual + 1e-3))
    return is_cohesive & (sizes > 2) & (sizes < n)
