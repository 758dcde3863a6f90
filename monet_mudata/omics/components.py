"""Principal components of a dense or sparse block, and how many of them stand above noise."""

from typing import NamedTuple

import numpy as np
import scipy.linalg
from scipy.sparse.linalg import LinearOperator, eigsh

from .matrix import Block, by_column, stored_values, totals, with_values

POWER_ITERATIONS = 5
OVERSAMPLING = 10


class Components(NamedTuple):
    loadings: np.ndarray  # features x components
    singular_values: np.ndarray


def principal_components(
    block: Block,
    centre: np.ndarray,
    rank: int,
    rng: np.random.Generator,
    n_iterations: int = POWER_ITERATIONS,
) -> Components:
    """Randomised SVD of `block - centre`. scikit-learn's cannot centre a sparse matrix."""
    width = min(rank + OVERSAMPLING, *block.shape)
    # Starting among the samples makes the result independent of the order of the features.
    basis = rng.standard_normal((block.shape[0], width), dtype=np.float32)
    for iteration in range(n_iterations + 1):
        directions = (basis.T @ block).T - np.outer(centre, basis.sum(axis=0))
        if iteration < n_iterations:
            scores = block @ directions - centre @ directions
            basis = scipy.linalg.qr(scores, mode="economic", check_finite=False)[0]
    squares, rotation = np.linalg.eigh(directions.T.astype(float) @ directions)
    order = np.flatnonzero(squares > 1e-9 * squares[-1])[::-1][:rank]
    singular_values = np.sqrt(squares[order])
    return Components(directions @ rotation[:, order] / singular_values, singular_values)


def noise_edge(block: Block, centre: np.ndarray, variance: np.ndarray, rng: np.random.Generator) -> float:
    """The singular value that features without any correlation would rarely exceed.

    Random signs remove the correlations, but keep noisy samples noisy and gaps where they are.
    """
    n, p = block.shape
    values = stored_values(block) - by_column(block, centre)
    bits = np.unpackbits(np.frombuffer(rng.bytes(values.size // 8 + 1), np.uint8), count=values.size)
    values *= (bits.view(np.int8) * np.int8(2) - np.int8(1)).reshape(values.shape)
    if not isinstance(block, np.ndarray):
        # The stored values must also carry the variance of the zeros.
        carried = totals(with_values(block, values**2), 0)
        values *= by_column(block, np.sqrt(n * variance / np.maximum(carried, 1e-30)).astype(np.float32))
    flipped = with_values(block, values)
    if min(n, p) < 3:
        return float(1.001 * np.sqrt(n * variance.sum()))  # clear of what one feature has, and its rounding
    gram = LinearOperator((n, n), lambda v: flipped @ (flipped.T @ v), dtype=np.float32)
    start = rng.standard_normal(n, dtype=np.float32)
    largest = eigsh(gram, k=1, tol=1e-2, v0=start, return_eigenvectors=False)[0]
    # About three standard deviations of the difference between two such values (Tracy-Widom scaling).
    margin = 2.5 * (n**-0.5 + p**-0.5) ** (1 / 3) / (n**0.5 + p**0.5)
    return float(np.sqrt(largest) * (1 + margin))
