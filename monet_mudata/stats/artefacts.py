"""Whether the difference between two groups is one of quality, depth or batch."""

import numpy as np
import pandas as pd

FEWEST_SAMPLES = 5


def explained_share(points: np.ndarray, is_second: np.ndarray, values: np.ndarray) -> float:
    """How much of the squared distance between two groups' centres a measurement accounts for.

    Its slope is taken within the groups. Two real types may well differ in it, but then their difference does
    not point the way in which it moves the members of either.
    """
    known = np.isfinite(values)
    sides = [np.flatnonzero(known & side) for side in (~is_second, is_second)]
    if min(map(len, sides)) < FEWEST_SAMPLES:
        return 0.0
    offsets = np.concatenate([values[side] - values[side].mean() for side in sides])
    slope = offsets @ points[np.concatenate(sides)] / max(offsets @ offsets, 1e-30)
    difference = points[sides[1]].mean(axis=0) - points[sides[0]].mean(axis=0)
    predicted = slope * (values[sides[1]].mean() - values[sides[0]].mean())
    # A slope that is too steep, as where the effect levels off, still accounts for the difference.
    predicted *= min(1, max(predicted @ difference, 0) / max(predicted @ predicted, 1e-30))
    return float(1 - np.square(difference - predicted).sum() / max(difference @ difference, 1e-30))


def is_outlying(value: float, values: pd.Series) -> bool:
    """Three median deviations above the median, as in quality control; and at least twice the median."""
    median = values.median()
    return bool(value > max(median + 3 * (values - median).abs().median(), 2 * median))


def batch_twins(labels: np.ndarray, batches: pd.Categorical, separations: np.ndarray) -> np.ndarray:
    """For each group, another that it may differ from by its batches alone, or -1.

    Next to no batch holds both. The twin is the nearest group of all or, if no group bridges their batches,
    the nearest across them. The side with far more batches, or far more groups, is not blamed.
    """
    known, counts = (
        (labels >= 0) & (batches.codes >= 0),
        np.zeros((len(separations), len(batches.categories))),
    )
    np.add.at(counts, (labels[known], batches.codes[known]), 1)
    spans, twins = np.count_nonzero(counts, axis=1), np.full(len(counts), -1)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    are_parted = np.array([np.minimum(own, shares).sum(axis=1) < 0.05 for own in shares])
    across = np.where(are_parted, separations, np.inf)
    for group, twin in enumerate(across.argmin(axis=1)):
        here, there = ~are_parted[group], ~are_parted[twin]
        is_copy = not (here & there).any() and here.sum() <= 2 * there.sum()
        is_twin = is_copy or twin == separations[group].argmin()
        if is_twin and across[group, twin] < np.inf and 0 < spans[group] <= 2 * spans[twin]:
            twins[group] = twin
    return twins
