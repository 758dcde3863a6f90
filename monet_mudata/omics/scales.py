"""What kind of numbers an omic holds, judged so that a few odd values, rows or columns do not decide it."""

from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from .matrix import Block, dense, name_order, stored_values, totals, with_values

Kind = Literal["binary", "counts", "intensities", "continuous"]

PREVIEW_SAMPLES = 128
PREVIEW_FEATURES = 320
# No logarithm of a real measurement is this large, or this many times a sample's 85th percentile.
LARGEST_LOGGED = 50
LONGEST_LOGGED_TAIL = 3
# Background subtraction leaves a smaller share of the values below zero, and centring a larger.
SIGNED_SHARE = 0.25
# Of a counted feature's values. Averaging two replicates leaves half of them whole.
WHOLE_SHARE = 1 / 3
LARGEST_GRADE = 10
LARGEST_GENOTYPE = 2
NEGLIGIBLE_SHARE = 0.002


class Scale(NamedTuple):
    """The kind of numbers, and their range without the odd ones."""

    kind: Kind
    low: float
    high: float

    @property
    def is_linear(self) -> bool:
        return self.kind in ("counts", "intensities")

    @property
    def can_be_logged(self) -> bool:
        return self.is_linear or self.low >= 0

    @property
    def is_signed(self) -> bool:
        """Whether negative values are more than a fringe."""
        return self.low < -0.1 * abs(self.high)


def preview(block: Block, features: pd.Index) -> np.ndarray:
    """The dense corner on which an omic is judged: its first rows, in some features that are not empty."""
    rows = block[:PREVIEW_SAMPLES]
    filled = np.flatnonzero(totals(with_values(rows, np.abs(stored_values(rows)) > 0), 0))
    if len(filled) > PREVIEW_FEATURES:
        filled = np.sort(filled[name_order(features[filled])[:PREVIEW_FEATURES]])
    return dense(rows[:, filled])


def judge_scale(shown: np.ndarray) -> Scale:
    """Tell 0/1 data, counts and other linear values from logged and centred ones, in a `preview`."""
    kind, low, high = _exact_scale(shown)
    return Scale(kind, float(f"{low:.3g}"), float(f"{high:.3g}"))  # it is stored, so no sample's own values


def _exact_scale(shown: np.ndarray) -> Scale:
    known = np.abs(shown) > 0  # zeros look the same on every scale
    if not known.any():
        return Scale("binary", 0.0, 0.0)
    if _share(known & (shown != 1), known) < NEGLIGIBLE_SHARE:
        return Scale("binary", 0.0, 1.0)
    by_sample = np.where(known, shown, np.nan)[known.any(axis=1)].T
    upper, top = np.median(column_quantiles(by_sample, [0.85, 0.99]), axis=1)
    lows, highs = np.sort(column_quantiles(shown, [0.1, 0.9]), axis=1)
    odd = _few(len(highs))
    low, high = float(min(lows[odd], 0)), float(highs[-1 - odd])
    if _share(shown < 0, known) > SIGNED_SHARE:
        return Scale("continuous", low, high)
    high = max(high, float(upper))  # in a very thin matrix most features have no upper decile
    whole = np.count_nonzero(known & (shown == np.round(shown)), axis=0) / known.sum(axis=0)
    if np.sort(whole)[(len(whole) - 1) // 4] > WHOLE_SHARE:
        return Scale("counts", low, high)
    has_long_tail = min(top, high) > LONGEST_LOGGED_TAIL * upper > 0
    if high > LARGEST_LOGGED or has_long_tail or _grows_with_depth(shown, known):
        return Scale("intensities", low, high)
    return Scale("continuous", low, high)


def is_graded(shown: np.ndarray, scale: Scale) -> bool:
    """Whether the values are a few small whole numbers, as genotypes and copy numbers are."""
    if scale.kind != "counts":  # losses and gains are signed
        known = np.isfinite(shown)
        is_grade = (shown == np.round(shown)) & (np.abs(shown) <= LARGEST_GRADE)
        return scale.is_signed and _share(~is_grade, known) < NEGLIGIBLE_SHARE
    known = shown > 0
    largest = LARGEST_GENOTYPE if _grows_with_depth(shown, known) else LARGEST_GRADE
    return _share(shown > largest, known) < NEGLIGIBLE_SHARE


def _grows_with_depth(shown: np.ndarray, known: np.ndarray) -> bool:
    """Whether zeros abound, and samples with fewer of them have larger values. Normalising reverses that."""
    detected = known.sum(axis=1)
    if len(shown) < 20 or np.median(detected) > np.median((shown == 0).sum(axis=1)):
        return False
    levels = np.where(known, shown, 0).sum(axis=1) / np.maximum(detected, 1)
    return rank_correlation(detected, levels) > max(0.3, 3 / np.sqrt(len(shown)))


def rank_correlation(first: np.ndarray, second: np.ndarray) -> float:
    """Spearman's; 0 if either is constant."""
    ranks = [pd.Series(values).rank().to_numpy() - (len(values) + 1) / 2 for values in (first, second)]
    return float(ranks[0] @ ranks[1] / max(np.linalg.norm(ranks[0]) * np.linalg.norm(ranks[1]), 1e-9))


def _few(count: int) -> int:
    """How many of so many rows or columns may be odd: five, but under a quarter."""
    return min(5, (count - 1) // 4)


def _share(marked: np.ndarray, known: np.ndarray) -> float:
    """The share of the known values that is marked, without the few rows and columns that have most."""
    for _ in range(2):
        order = np.lexsort((known.sum(axis=1), marked.sum(axis=1)))
        usual = order[: len(order) - _few(int(known.any(axis=1).sum()) or 1)]
        marked, known = marked[usual].T, known[usual].T
    return float(marked.sum() / max(known.sum(), 1))


def column_quantiles(values: np.ndarray, shares: list[float]) -> np.ndarray:
    """Shares x columns, over the known values. NumPy's nanquantile loops over the columns in Python."""
    last = np.maximum(np.count_nonzero(~np.isnan(values), axis=0) - 1, 0)
    ranks = np.round(np.outer(shares, last)).astype(int)
    return np.take_along_axis(np.sort(values, axis=0), ranks, axis=0)
