"""The counts behind a centred log-ratio that was taken along each feature, as muon and Seurat do by default.

That transform, log(1 + count / the feature's geometric mean), leaves each cell's depth in.
"""

import numpy as np

from .matrix import Block, by_column, dense, stored_values
from .normalise import LARGEST_PANEL
from .scales import LARGEST_LOGGED

SAMPLES_JUDGED = 1000
FEATURES_TRIED = 9
LARGEST_EXACT_COUNT = 100  # in float32, after a log and back


def geometric_means(block: Block) -> np.ndarray:
    """Each feature's divisor if the block is such a transform, else nothing."""
    if block.shape[1] > LARGEST_PANEL or not _divisors(block[:SAMPLES_JUDGED, :FEATURES_TRIED]).size:
        return np.empty(0, np.float32)
    return _divisors(block[:SAMPLES_JUDGED])


def _divisors(block: Block) -> np.ndarray:
    """The smallest step between a feature's ratios is one count, if it makes them all whole."""
    ratios = np.sort(np.expm1(dense(block).clip(0, LARGEST_LOGGED), dtype=float), axis=0)
    steps = np.diff(ratios, axis=0)
    steps = np.vstack([np.where(steps > 0, steps, 1e9), np.full(ratios.shape[1], 1e9)])
    first = (steps < 1.5 * steps.min(axis=0)).argmax(axis=0)  # the lowest such step has the least rounding
    divisors = 1 / steps[first, np.arange(len(first))]
    counts = ratios * divisors
    is_judged = (counts > 1.5) & (counts < LARGEST_EXACT_COUNT)
    n_whole = (is_judged & (np.abs(counts - counts.round()) < 0.01)).sum(axis=0)
    is_counted = (n_whole > 0.95 * is_judged.sum(axis=0)) & (n_whole >= 5) & (divisors > 1.01)
    return divisors.clip(1, 1e6).astype(np.float32) if is_counted.mean() > 0.5 else np.empty(0, np.float32)


def as_counts(block: Block, divisors: np.ndarray) -> Block:
    """Undo the transform in place; without divisors there is none."""
    if divisors.size:
        values = stored_values(block)
        np.expm1(np.minimum(values, LARGEST_LOGGED), out=values)
        values *= by_column(block, divisors)
        np.round(values, 2, out=values)
    return block
