"""Features that an outer join filled with zeros in the samples that were never measured in them."""

import numpy as np
import pandas as pd

from .components import principal_components
from .matrix import Block, dense, name_order, stored_values, totals, with_values

SAMPLES_SEARCHED = 1500
FEATURES_SEARCHED = 400
N_DIRECTIONS = 8
FEWEST_SAMPLES = 8
FEWEST_FEATURES = 2
# Genes that are off in one kind of sample are a smaller share of what is detected in the others.
LEAST_SHARE = 0.04
# A feature is lacking if, at the others' rate, it would have been detected this many times.
LEAST_EXPECTED = 7


def zero_filled_features(block: Block, features: pd.Index) -> np.ndarray:
    """Sets x features. Each set is exactly zero in some samples, and commonly detected in the others."""
    rows = block[:SAMPLES_SEARCHED]
    detected = with_values(rows, np.abs(stored_values(rows)) > 0)
    counts = totals(detected, 0)
    zeros = rows.shape[0] - counts - totals(with_values(rows, np.isnan(stored_values(rows))), 0)
    columns = np.flatnonzero((counts >= LEAST_EXPECTED) & (zeros >= FEWEST_SAMPLES))
    found: list[np.ndarray] = []
    if len(columns) >= FEWEST_FEATURES and counts[columns].sum() >= LEAST_SHARE / 2 * counts.sum():
        detected = detected.astype(np.float32)
        depths = totals(detected, 1)
        columns = columns[name_order(features[columns])]
        # In a thin matrix only the commoner features tell a lacking sample from a shallow one.
        columns = columns[np.argsort(counts[columns] < rows.shape[0] / 10, kind="stable")[:FEATURES_SEARCHED]]
        searched = dense(detected[:, columns])
        for suspects in _suspects(searched[depths > 0]):
            lacks = (detected @ np.isin(np.arange(len(counts)), columns[suspects]).astype(np.float32)) == 0
            lacking = _lacking_features(detected, lacks & (depths > 0), counts, depths)
            if lacking.any() and not any(np.array_equal(lacking, earlier) for earlier in found):
                found.append(lacking)
    return np.array(found, bool).reshape(len(found), block.shape[1] if found else 0)


def _suspects(detected: np.ndarray) -> list[np.ndarray]:
    """Sets of columns that are absent together, grown from both ends of each main pattern of detection."""
    n, rates = len(detected), detected.mean(axis=0)
    if n < 2 * FEWEST_SAMPLES or np.ptp(detected, axis=0).max() == 0:
        return []
    loadings = principal_components(detected, rates, N_DIRECTIONS, np.random.default_rng(0)).loadings
    order = np.argsort(detected @ loadings, axis=0, kind="stable")
    size = max(FEWEST_SAMPLES, n // 25)
    members = np.zeros((n, 2 * order.shape[1]), np.float32)
    np.put_along_axis(members, np.hstack([order[:size], order[-size:]]), 1, axis=0)
    for tolerance in (0.1, 0.05, 0.02, 0):
        inside, sizes = members.T @ detected, members.sum(axis=0)[:, None]
        outside_rates = (n * rates - inside) / np.maximum(n - sizes, 1)
        absent = (inside <= tolerance * sizes * outside_rates) & (sizes * outside_rates >= 3)
        expected = (absent * outside_rates).sum(axis=1)
        members = (detected @ absent.T.astype(np.float32) <= tolerance * expected).astype(np.float32)
    return list(np.unique(absent[absent.sum(axis=1) >= FEWEST_FEATURES], axis=0))


def _lacking_features(
    detected: Block, lacks: np.ndarray, counts: np.ndarray, depths: np.ndarray
) -> np.ndarray:
    """The features that these samples lack, if their zeros are too many and too clean to be real."""
    none = np.zeros(len(counts), bool)
    others = ~lacks & (depths > 0)
    if min(lacks.sum(), others.sum()) < FEWEST_SAMPLES:
        return none
    is_absent = lacks.astype(np.float32) @ detected == 0
    # Shallow samples are expected to detect less.
    shared = detected @ (~is_absent).astype(np.float32)
    exposure = min(shared[lacks].sum() / max(shared[others].sum(), 1), lacks.sum() / others.sum())
    lacking = is_absent & (counts * exposure >= LEAST_EXPECTED)
    is_clear = (
        lacking.sum() >= FEWEST_FEATURES
        and counts[lacking].sum() >= LEAST_SHARE * depths[others].sum()
        # Real zeros shade into rare detections. Those of a join stand apart, in features and in samples.
        and np.count_nonzero(_is_rare(detected, lacks, counts, exposure)) <= lacking.sum() / 2
        and np.quantile((detected @ lacking.astype(np.float32))[others], 0.1) >= FEWEST_FEATURES
    )
    return lacking if is_clear else none


def _is_rare(detected: Block, lacks: np.ndarray, counts: np.ndarray, exposure: float) -> np.ndarray:
    inside = lacks.astype(np.float32) @ detected
    return (inside > 0) & (inside < (counts - inside) * exposure / 3)
