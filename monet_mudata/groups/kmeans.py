"""A few quick steps of k-means, for where clusters are only a means to something else."""

import numpy as np

from ..omics.space import squared_lengths

N_STEPS = 10


def kmeans(points: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Clusters x samples, 1 for a member. scikit-learn's takes longer to check its input than this to run."""
    centres, distances = points[:0], np.ones(len(points))
    for _ in range(count):  # k-means++
        centres = np.vstack([centres, points[rng.choice(len(points), p=distances / distances.sum())]])
        found = squared_lengths(points - centres[-1]).astype(float) + 1e-12
        distances = np.minimum(distances, found) if len(centres) > 1 else found
    for _ in range(N_STEPS):
        nearest = (points @ centres.T - squared_lengths(centres) / 2).argmax(axis=1)
        members = (nearest == np.unique(nearest)[:, None]).astype(np.float32)
        centres = members @ points / members.sum(axis=1, keepdims=True)
    return members
