"""How many principal components an omic keeps, how they are stretched, and how far they can be trusted."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from .components import noise_edge, principal_components
from .matrix import Block, dense, feature_moments, is_thin, stored_values, totals, with_values

MOST_COMPONENTS = 30  # and at most a quarter of the samples, or noise would be all that tells them apart
MOST_DIMENSIONS = 50  # of an embedding, or of an omic whose features may be one
# Each component is divided by its deviation to this power, so that the first does not drown the rest.
FLATTENING = 0.5
DEPTH_CORRELATION = 0.9
LEAST_SIGNAL = 0.1
LONGEST_SAMPLE = 1.3  # times the median


class Reduction(NamedTuple):
    loadings: np.ndarray  # features x components, orthonormal
    stretch: np.ndarray  # per component
    is_correlated: bool
    reliability: float


def fit_components(
    block: Block, centre: np.ndarray, depth: np.ndarray | None, *, is_embedding: bool, is_binary: bool
) -> Reduction:
    """From the standardised matrix, which has no gaps and no gross outliers and is left unchanged."""
    rng = np.random.default_rng(0)  # preprocessing is the same whatever seed a run has
    block = sp.csr_matrix(block) if is_thin(block) else dense(block)  # so that storage changes nothing
    if isinstance(block, np.ndarray):
        block = block - centre  # a large mean would cost float32 its precision
        centre = np.zeros_like(centre)
        if not is_embedding and not is_binary:
            _shorten_long_samples(block)
    is_narrow = block.shape[1] <= 2 * MOST_DIMENSIONS and not is_binary
    most = min(MOST_COMPONENTS, max(block.shape[0] // 4, 2))
    rank = MOST_DIMENSIONS if is_embedding or is_narrow else most
    loadings, sizes = principal_components(block, centre, rank, rng)
    strongest = sizes[0]
    if depth is not None and len(sizes) > 1:
        correlations = depth_correlations(block @ loadings.astype(np.float32), depth)
        strongest = (sizes * np.sqrt(1 - correlations**2)).max()  # what depth explains is no structure
        loadings, sizes = (
            loadings[:, correlations < DEPTH_CORRELATION],
            sizes[correlations < DEPTH_CORRELATION],
        )
    is_correlated, reliability, stretch = True, 1.0, np.ones(len(sizes))
    if not is_embedding:
        variances = feature_moments(block)[1]
        edge = noise_edge(block, centre, variances, rng)
        is_correlated = bool(strongest > edge)
        signal = np.ones(len(sizes))
        if is_correlated or not is_narrow:
            sizes = sizes[:most]
            unexplained = max(1 - (sizes**2).sum() / (block.shape[0] * variances.sum()), 0)
            # The share of each component's variance that is not noise, and then of them all.
            signal = np.maximum(1 - unexplained * edge**2 / sizes**2, LEAST_SIGNAL)
            reliability = is_correlated * max(1 - unexplained * edge**2 / (sizes**2).mean(), LEAST_SIGNAL)
        elif sizes[0] > np.sqrt(block.shape[0]) + np.sqrt(block.shape[1]) / 2:
            # A few features can hold groups without any correlation, so they stay, with little weight.
            # Those that are less correlated than chance are someone's principal components.
            reliability = LEAST_SIGNAL**2
        stretch = sizes**-FLATTENING * signal**0.5
    stretch *= np.sqrt(block.shape[0]) / np.linalg.norm(sizes * stretch)  # a mean squared length of 1
    loadings = loadings[:, : len(sizes)].astype(np.float32)
    return Reduction(loadings, stretch.astype(np.float32), is_correlated, float(reliability))


def _shorten_long_samples(centred: np.ndarray) -> None:
    """A few would otherwise take the components, and raise the noise edge over the real ones."""
    lengths = np.linalg.norm(centred, axis=1)
    if (longest := LONGEST_SAMPLE * np.median(lengths)) > 0:
        centred *= (longest / np.maximum(lengths, longest))[:, None]


def log_depth(counts: Block) -> np.ndarray:
    return np.log1p(totals(with_values(counts, stored_values(counts) > 0), 1))


def depth_correlations(scores: np.ndarray, depth: np.ndarray) -> np.ndarray:
    """Each column's absolute correlation with depth; 0 if either is constant."""
    scores, depth = scores - scores.mean(axis=0), depth - depth.mean()
    return np.abs(depth @ scores) / (np.linalg.norm(depth) * np.linalg.norm(scores, axis=0) * 1.0001 + 1e-6)
