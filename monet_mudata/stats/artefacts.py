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


def are_parted_by_batch(is_second: np.ndarray, batches: pd.Categorical) -> bool:
    """Whether next to no batch holds both groups, so that the second may be wholly its batches' doing.

    It is not if it spans far more batches than the first.
    """
    counts = (
        pd.crosstab(np.asarray(batches), is_second).reindex(columns=[False, True], fill_value=0).to_numpy()
    )
    first, second = np.count_nonzero(counts, axis=0)
    return bool(0 < second <= 2 * first and (counts / counts.sum(axis=0)).min(axis=1).sum() < 0.05)
