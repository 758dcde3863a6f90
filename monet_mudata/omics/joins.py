"""Features that an outer join filled with zeros in the samples that were never measured in them."""

import numpy as np
import pandas as pd

from .components import principal_components
from .matrix import Block, dense, has_gaps, name_order, stored_values, take_columns, totals, with_values

SAMPLES_SEARCHED = 1000
FEATURES_SEARCHED = 256
N_DIRECTIONS = 6
FEWEST_SAMPLES = 8
FEWEST_FEATURES = 2
# Genes that are off in one kind of sample are a smaller share of what is detected in the others.
LEAST_SHARE = 0.04
# A feature is lacking if, at the others' rate, it would have been detected this many times.
LEAST_EXPECTED = 7
RARE = 1 / 3  # of the detections that are expected


def zero_filled_features(block: Block, features: pd.Index) -> np.ndarray:
    """Sets x features. Each set is exactly zero in some samples, and commonly detected in the others."""
    rows = block[:SAMPLES_SEARCHED]
    none, (n, p) = np.empty((0, 0), bool), rows.shape
    if isinstance(rows, np.ndarray):
        n_zeros = totals(rows == 0, 1)
        if np.count_nonzero(n_zeros >= LEAST_SHARE * (p - n_zeros) / 2) < FEWEST_SAMPLES:
            return none
    detected = with_values(rows, (np.abs(stored_values(rows)) > 0).astype(np.float32))
    counts, depths = np.ones(n, np.float32) @ detected, detected @ np.ones(p, np.float32)
    zeros = (
        n - counts - (totals(with_values(rows, np.isnan(stored_values(rows))), 0) if has_gaps(rows) else 0)
    )
    columns = np.flatnonzero((counts >= LEAST_EXPECTED) & (zeros >= FEWEST_SAMPLES))
    if len(columns) < FEWEST_FEATURES or counts[columns].sum() < LEAST_SHARE / 2 * counts.sum():
        return none
    # In a thin matrix only the commoner features tell a lacking sample from a shallow one.
    columns = columns[name_order(features[columns])]
    columns = columns[np.argsort(-np.minimum(counts[columns], n / 10), kind="stable")[:FEATURES_SEARCHED]]
    found = [
        _lacking_features(detected, np.isin(np.arange(p), columns[absent]), counts, depths)
        for absent in _absent_together(dense(take_columns(detected, columns))[depths > 0], depths[depths > 0])
    ]
    found = [lacking for lacking in found if lacking.any()]
    return np.array(list({lacking.tobytes(): lacking for lacking in found}.values())) if found else none


def _absent_together(detected: np.ndarray, depths: np.ndarray) -> list[np.ndarray]:
    """Sets of columns that are absent together, grown from both ends of each main pattern of detection."""
    n, counts = len(detected), detected.sum(axis=0)
    if n < 2 * FEWEST_SAMPLES or not (counts < n).any():
        return []
    rng = np.random.default_rng(0)
    loadings = principal_components(detected, counts / n, N_DIRECTIONS, rng, n_iterations=2).loadings
    ranks = np.argsort(np.argsort(detected @ loadings.astype(np.float32), axis=0), axis=0)
    sizes = max(FEWEST_SAMPLES, n // 25), n // 4
    members = np.hstack([end < size for end in (ranks, n - 1 - ranks) for size in sizes]).astype(np.float32)
    for tolerance in (0.1, 0.05, 0.02):
        inside, depth = members.T @ detected, (depths @ members)[:, None]
        rates = (counts - inside) / np.maximum(depths.sum() - depth, 1)
        is_telling = np.outer(members.mean(axis=0), counts) >= 3
        absent = (inside <= tolerance * depth * rates) & is_telling
        expected = np.outer(depths, (absent * rates).sum(axis=1))
        members = (detected @ absent.T.astype(np.float32) < RARE * expected).astype(np.float32)
    return list({each.tobytes(): each for each in absent if each.sum() >= FEWEST_FEATURES}.values())


def _lacking_features(
    detected: Block, lacking: np.ndarray, counts: np.ndarray, depths: np.ndarray
) -> np.ndarray:
    """All features that are absent with the `lacking` ones, if their zeros are too clean to be real."""
    none = np.zeros(len(counts), bool)
    for tolerance in (0.1, 0):  # at first a few shallow samples pass for lacking ones
        found = detected @ lacking.astype(np.float32)
        lacks, others = (found == 0) & (depths > 0), found > 0
        if min(lacks.sum(), others.sum()) < FEWEST_SAMPLES:
            return none
        inside, shared = lacks.astype(np.float32) @ detected, depths - found
        exposure = min(shared[lacks].sum() / max(shared[others].sum(), 1), lacks.sum() / others.sum())
        expected = (counts - inside) * exposure
        lacking = (inside <= tolerance * expected) & (expected >= LEAST_EXPECTED)
        if lacking.sum() < FEWEST_FEATURES or counts[lacking].sum() < LEAST_SHARE * depths[others].sum():
            return none
    # Another kind of sample also has features that are only rare, in it or in the others. A join has none.
    is_own = (inside >= LEAST_EXPECTED) & (expected > 0) & (expected < RARE * inside)
    n_rare = np.count_nonzero((inside > 0) & (inside < RARE * expected) | is_own)
    stands_apart = n_rare <= lacking.sum() / 2 and np.quantile(found[others], 0.1) >= FEWEST_FEATURES
    return lacking if stands_apart else none
