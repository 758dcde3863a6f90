"""NEMO on one omic (Rappoport and Shamir 2019): spectral clustering of a neighbour graph."""

import numpy as np
import scipy.linalg
from scipy.sparse.linalg import eigsh

MOST_CLUSTERS = 15
LARGEST_FULL_SOLVE = 400


def nemo(distances: np.ndarray, n_clusters: int | None, rng: np.random.Generator) -> np.ndarray:
    """Cluster labels from squared distances. The eigengap picks their number if it is not given."""
    values, vectors = spectrum(affinity(distances), max(n_clusters or 0, MOST_CLUSTERS + 1))
    return discretise(vectors[:, : n_clusters or eigengap(values)], rng)


def affinity(distances: np.ndarray) -> np.ndarray:
    n = len(distances)
    k = min(max(round(n / 6), 2), n - 1)
    reach = np.partition(distances, k, axis=1)[:, : k + 1].sum(axis=1) / k  # the sample itself adds 0
    deviation = (reach[:, None] + reach + distances) / 6
    np.maximum(deviation, 1e-6 * deviation.max() + 1e-30, out=deviation)  # identical samples
    similarity = np.exp(-0.5 * (distances / deviation) ** 2) / deviation
    similarity *= similarity >= np.partition(similarity, n - k, axis=1)[:, n - k, None]
    similarity /= similarity.sum(axis=1, keepdims=True)
    return similarity + similarity.T


def spectrum(graph: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The smallest eigenvalues of the normalised Laplacian, and their vectors."""
    n = len(graph)
    np.fill_diagonal(graph, 0)
    scaling = np.maximum(graph.sum(axis=1), 1e-12) ** -0.5
    graph *= scaling[:, None] * scaling
    if n <= LARGEST_FULL_SOLVE or count > n // 4:
        # The default driver fails on the clustered eigenvalues that tied samples give.
        values, vectors = scipy.linalg.eigh(graph, subset_by_index=[max(n - count, 0), n - 1], driver="evx")
    else:
        # Lanczos finds the repeated eigenvalues of a disconnected graph only if it runs to full precision.
        values, vectors = eigsh(graph, k=count, which="LA", v0=np.sin(np.arange(1, n + 1, dtype=np.float32)))
    return 1 - values[::-1], vectors[:, ::-1]


def eigengap(values: np.ndarray) -> int:
    """The K from 2 on that maximises K times the gap after the K-th eigenvalue."""
    weighted = (np.diff(values) * np.arange(1, len(values)))[1:MOST_CLUSTERS]
    return int(weighted.argmax()) + 2 if len(weighted) else 2


def discretise(vectors: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Yu and Shi (2003): rotate the rows as close as possible to the axes, and name the nearest axis."""
    rows = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
    n, k = rows.shape
    axes = [rows[rng.integers(n)]]
    overlap = np.zeros(n)
    while len(axes) < k:
        overlap += np.abs(rows @ axes[-1])
        axes.append(rows[overlap.argmin()])
    labels = (rows @ np.transpose(axes)).argmax(axis=1)
    for _ in range(30):
        left, _, right = np.linalg.svd(rows.T @ np.eye(k)[labels])
        previous, labels = labels, (rows @ (left @ right)).argmax(axis=1)
        if np.array_equal(previous, labels):
            break
    return labels
