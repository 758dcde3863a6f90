"""Points on a plane: t-SNE (van der Maaten and Hinton 2008), or principal components.

For the thousand or so landmarks, exact gradients as matrix products are several times faster than a tree's.
"""

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from .._runtime.sampling import draw_evenly

LANDMARKS = 1200
FEWEST_FOR_TSNE = 10
# The number of steps, the exaggeration of the affinities, and the momentum.
PHASES = ((60, 12, 0.5), (240, 1, 0.8))


def first_two(values: np.ndarray) -> np.ndarray:
    return np.pad(values[:, :2], [(0, 0), (0, max(0, 2 - values.shape[1]))])


def flatten(points: pd.DataFrame, groups: pd.Series, basis: str | None) -> tuple[pd.DataFrame, str]:
    """Two coordinates, and the name of the method. Each of the `groups` gets its share of landmarks."""
    values = points.to_numpy(float)
    # Once batches are removed, the first components may be the emptiest.
    values = values - values.mean(axis=0) if len(values) else values
    components = first_two(values @ np.linalg.eigh(values.T @ values)[1][:, ::-1])
    if basis == "pca" or len(values) < FEWEST_FOR_TSNE or values.shape[1] <= 2 or not values.any():
        return pd.DataFrame(components, points.index), "PCA"
    landmarks = draw_evenly(groups[points.index].cat.codes.to_numpy(), LANDMARKS)
    placed = tsne(values[landmarks], components[landmarks])
    if len(landmarks) < len(values):
        placed = _among_landmarks(values, landmarks, placed)
    return pd.DataFrame(placed, points.index), "t-SNE"


def affinities(values: np.ndarray) -> np.ndarray:
    """The joint probabilities of pairs, from Gaussians whose widths give each point one perplexity."""
    n, perplexity = len(values), min(30, len(values) // 5)
    squares = cdist(values, values, "sqeuclidean") + np.diag(np.full(n, np.inf))
    nearest = np.argpartition(squares, 3 * perplexity)[:, : 3 * perplexity]
    near = np.take_along_axis(squares, nearest, 1)
    near = (near - near.min(axis=1, keepdims=True)) / (near.mean() or 1)
    precision = np.ones((n, 1))
    for factor in np.exp(16 / 2 ** np.arange(20)):  # a bisection of its logarithm
        sums = (weights := np.exp(-precision * near)).sum(axis=1, keepdims=True)
        entropy = np.log(sums) + precision * (weights * near).sum(axis=1, keepdims=True) / sums
        precision *= np.where(entropy > np.log(perplexity), factor, 1 / factor)
    np.put_along_axis(given := np.zeros((n, n), np.float32), nearest, weights / sums, 1)
    return (given + given.T) / (2 * n)


def tsne(values: np.ndarray, start: np.ndarray) -> np.ndarray:
    joint, ones = affinities(values), np.ones((len(values), 1), np.float32)
    points = (1e-4 * start / (start[:, 0].std() or 1)).astype(np.float32)
    step, gains = np.zeros_like(points), np.ones_like(points)
    kernel, forces = np.empty_like(joint), np.empty_like(joint)
    for n_steps, exaggeration, momentum in PHASES:
        for _ in range(n_steps):
            lengths = (points**2).sum(axis=1, keepdims=True)
            np.matmul(np.c_[points, lengths + 1, ones], np.c_[-2 * points, ones, lengths].T, out=kernel)
            np.fill_diagonal(np.reciprocal(kernel, out=kernel), 0)
            np.multiply(kernel, -1 / (exaggeration * kernel.sum()), out=forces)
            forces += joint
            pulls = np.multiply(forces, kernel, out=forces) @ np.c_[points, ones]
            gradient = pulls[:, 2:] * points - pulls[:, :2]
            gains = np.where(gradient * step < 0, gains + 0.2, gains * 0.8).clip(0.01)
            # Exaggerating by a weaker repulsion makes this a rate of n / exaggeration (Belkina et al. 2019).
            step = momentum * step - len(points) * gains * gradient
            points = points + step
    return points.astype(float)


def _among_landmarks(values: np.ndarray, landmarks: np.ndarray, placed: np.ndarray) -> np.ndarray:
    """Every other sample goes among its nearest landmarks."""
    from sklearn.neighbors import NearestNeighbors

    near = placed[NearestNeighbors(n_neighbors=5).fit(values[landmarks]).kneighbors(values)[1]]
    # Neighbours far from their median lie on another island, and would pull the sample into the sea.
    away = np.linalg.norm(near - np.median(near, axis=1, keepdims=True), axis=2)
    weights = np.random.default_rng(0).exponential(size=away.shape)
    weights *= away <= 2 * np.median(away, axis=1, keepdims=True)
    points = (near * weights[..., None]).sum(axis=1) / weights.sum(axis=1, keepdims=True)
    points[landmarks] = placed
    return points
