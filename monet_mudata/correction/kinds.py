"""Batches that hold another kind of sample altogether, as those of sorted cells do.

A shift moves a batch, but does not change how its samples vary. So batches are of one kind if they vary
alike, or lie about as near as any that do. The difference between kinds is no shift, and stays.
"""

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

from .model import rows_by_batch

FEWEST_SAMPLES = 20  # for a covariance
LEAST_SIMILARITY = 0.7  # Escoufier's RV coefficient
MARGIN = 1.5  # on the greatest squared distance between batches that vary alike


def kinds_of_batches(points: np.ndarray, batches: np.ndarray) -> np.ndarray:
    """Each sample's kind; all 0 if no two batches show how large a shift is."""
    parts = [(rows, points[rows]) for rows in rows_by_batch(batches, batches.max(initial=0) + 1) if len(rows)]
    large, kinds = [part for _, part in parts if len(part) >= FEWEST_SAMPLES], np.zeros(len(points), int)
    if len(large) < 3:
        return kinds
    covariances = np.array([np.cov(part.T).reshape(-1) for part in large])
    products = covariances @ covariances.T
    # Sampling errors add to a covariance's product with itself, but not to that with another.
    errors = [
        (part.var(axis=0).sum() ** 2 + own) / len(part)
        for part, own in zip(large, products.diagonal(), strict=True)
    ]
    lengths = np.sqrt(np.maximum(products.diagonal() - errors, 1e-12))
    are_alike = (products > LEAST_SIMILARITY * np.outer(lengths, lengths)) & ~np.eye(len(large), dtype=bool)
    if are_alike.any():
        means = np.array([part.mean(axis=0) for part in large])
        distances = cdist(means, means, "sqeuclidean")
        found = connected_components(are_alike | (distances < MARGIN * distances[are_alike].max()))[1]
        for rows, part in parts:
            kinds[rows] = found[np.square(means - part.mean(axis=0)).sum(axis=1).argmin()]
    return kinds
