"""Missing values filled with what a sample's other values predict, by probabilistic PCA.

A feature's mean would pull a sample with many gaps towards the centre, and samples with the same gaps
into a group of their own. The model is `factors`: features x factors, in units of the noise's deviation.
"""

import numpy as np

from .components import noise_edge, principal_components
from .matrix import (
    Block,
    by_column,
    dense,
    feature_moments,
    has_gaps,
    stored_values,
    take_gaps,
    totals,
    with_values,
)
from .scales import rank_correlation
from .scaling import Scaling

MOST_FACTORS = 20
N_ROUNDS = 3
# Of the features' mean variance. Without it a model that leaves nothing over would trust any extrapolation.
LEAST_NOISE = 0.05
LARGEST_OFFSET = 4  # in deviations
ROWS_AT_ONCE = 2048


def factors_of(loadings: np.ndarray, variances: np.ndarray, total_variance: float) -> np.ndarray:
    """The model that orthonormal loadings with these variances stand for."""
    n_features, n_factors = loadings.shape
    noise = (total_variance - variances.sum()) / max(n_features - n_factors, 1)
    noise = max(noise, LEAST_NOISE * total_variance / n_features)
    return (loadings * np.sqrt(np.maximum(variances / noise - 1, 0))).astype(np.float32)


def fit_factors(scaled: Block, centre: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The model of a block with gaps, from its observed values alone."""
    n, p = scaled.shape
    total_variance = feature_moments(scaled)[1].sum()
    block = with_values(scaled, stored_values(scaled).copy())
    gaps = _fill_with_centre(block, centre)
    # The start leans on the features that most samples have, which cannot show who lacks what.
    present = 1 - totals(gaps, 0) / n
    trust = ((present / present.max()) ** 4).astype(np.float32)
    start = with_values(block, stored_values(block) * by_column(block, trust))
    loadings, sizes = principal_components(start, centre * trust, MOST_FACTORS, rng)
    edge = noise_edge(start, centre * trust, feature_moments(start)[1], rng)
    n_factors = int(np.count_nonzero(sizes > edge))
    if not n_factors:
        return np.zeros((p, 1), np.float32)
    # Factors of noise would plant correlations, unless samples far outnumber the features.
    n_factors = max(n_factors, min(n // p, int(trust.sum()) // 2))
    loadings = loadings[:, :n_factors].astype(np.float32)
    scores = start @ loadings - (centre * trust) @ loadings
    scores /= scores.std(axis=0)
    for _ in range(N_ROUNDS):
        products = block.T @ scores - np.outer(centre, scores.sum(axis=0))
        weights = _solve_observed(scores, products, gaps.T)
        basis, sizes, _ = np.linalg.svd(weights, full_matrices=False)
        factors = factors_of(basis, sizes**2, total_variance)
        factors = factors[:, factors.any(axis=0)] if factors.any() else factors[:, :1]
        scores = _solve_observed(factors, block @ factors - centre @ factors, gaps)
        variances, rotation = np.linalg.eigh(scores.T @ scores / n)
        scores = scores @ rotation / np.sqrt(np.maximum(variances, 1e-9))
    return factors


def fit_gap_offsets(scaled: Block, scaling: Scaling, factors: np.ndarray) -> np.ndarray:
    """How far below its prediction a feature's missing value lies; empty unless low features have most gaps.

    Under a detection limit, a less sensitive sample shows only its high values. The offset evens that out:
    with it, the feature no longer follows the samples' number of gaps.
    """
    gaps = with_values(scaled, np.isnan(stored_values(scaled)).astype(np.float32))
    if rank_correlation(scaling.means, totals(gaps, 0)) > -max(0.3, 3 / np.sqrt(scaled.shape[1])):
        return np.empty(0, np.float32)
    filled = with_values(scaled, stored_values(scaled).copy())
    n_gaps = fill_gaps(filled, scaling.centre, factors, np.empty(0))
    insensitivity = n_gaps - n_gaps.mean()
    bias, leverage = insensitivity @ filled, insensitivity @ gaps
    offsets = -bias * leverage / (leverage**2 + insensitivity @ insensitivity / LARGEST_OFFSET**2 + 1e-9)
    return offsets.clip(-LARGEST_OFFSET, LARGEST_OFFSET).astype(np.float32)


def fill_gaps(scaled: Block, centre: np.ndarray, factors: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Fill a block in place, with the centre if there are no factors; return each row's number of gaps."""
    values = stored_values(scaled)
    if not has_gaps(scaled):
        return np.zeros(scaled.shape[0])
    gaps = _fill_with_centre(scaled, centre)
    if factors.size:
        scores = _solve_observed(factors, scaled @ factors - centre @ factors, gaps)
        for start in range(0, len(scores), step := max(1, 2**22 // len(factors))):
            rows = slice(start, start + step)
            predicted = scores[rows] @ factors.T + (offsets if offsets.size else 0)
            if isinstance(scaled, np.ndarray):
                scaled[rows] += predicted * gaps[rows]
            else:
                ends = scaled.indptr[start : start + step + 1]
                at, owners = slice(ends[0], ends[-1]), np.arange(len(predicted)).repeat(np.diff(ends))
                values[at] += predicted[owners, scaled.indices[at]] * stored_values(gaps)[at]
    return totals(gaps, 1)


def _fill_with_centre(block: Block, centre: np.ndarray) -> Block:
    gaps = take_gaps(block)
    if gaps is None:
        return with_values(block, np.zeros_like(stored_values(block)))
    stored_values(block)[...] += stored_values(gaps) * by_column(block, centre)
    return gaps


def _solve_observed(design: np.ndarray, products: np.ndarray, gaps: Block) -> np.ndarray:
    """For each row of `gaps`, the ridge regression on those rows of `design` where it has no gap."""
    width = design.shape[1]
    whole = design.T.astype(float) @ design + np.eye(width)
    solutions = np.linalg.solve(whole, products.T).T
    rows, columns = (np.flatnonzero(totals(gaps, axis)) for axis in (1, 0))
    outer = (design[columns, :, None].astype(float) * design[columns, None, :]).reshape(len(columns), -1)
    gaps = gaps if isinstance(gaps, np.ndarray) else gaps.tocsr()
    # Rows with the same gaps share one inverse. A random projection tells the patterns apart.
    signatures = gaps @ np.random.default_rng(0).integers(2**32, size=gaps.shape[1]).astype(float)
    rows = rows[np.argsort(signatures[rows], kind="stable")]
    for part in np.array_split(rows, -(-len(rows) // ROWS_AT_ONCE)) if len(rows) else []:
        _, first, pattern = np.unique(signatures[part], return_index=True, return_inverse=True)
        lost = dense(gaps[part[first]][:, columns]) @ outer
        inverses = np.linalg.inv(whole - lost.reshape(-1, width, width))
        solutions[part] = np.einsum("ijk,ik->ij", inverses[pattern], products[part])
    return solutions.astype(np.float32)
