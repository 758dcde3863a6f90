"""Numbers that stand for no measurement, and become missing values: codes, fill-ins and summaries."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
import scipy.sparse as sp

from .joins import zero_filled_features
from .matrix import Block, dense, is_thin, stored_values, totals, with_values
from .scales import Scale, column_quantiles, is_graded

# The reads that STAR and htseq-count gave to no gene.
STAR_ROWS = ("N_unmapped", "N_multimapping", "N_noFeature", "N_ambiguous")
HTSEQ_ROWS = ("no_feature", "ambiguous", "too_low_aQual", "not_aligned", "alignment_not_unique")
SUMMARY_FEATURES = (*STAR_ROWS, *(f"__{name}" for name in HTSEQ_ROWS))
# A value this many times the omic's range outside it is a code such as -999, or a slip.
STRAY_RANGES = 30
MOST_CODES = 2
OUTLIER_SHARE = 0.5  # of stray values in a sample


@dataclass(frozen=True)
class GapRules:
    """Which values of an omic are missing without being NaN. By default none are."""

    valid_range: np.ndarray = field(default_factory=lambda: np.array([-np.inf, np.inf]))
    zeros_are_missing: bool = False
    ignored: np.ndarray = field(default_factory=lambda: np.empty(0, int))  # positions of features
    # Sets x features: a sample that is zero in a whole set was not measured there.
    zero_filled: np.ndarray = field(default_factory=lambda: np.empty((0, 0), bool))

    @classmethod
    def fit(cls, block: Block, shown: np.ndarray, scale: Scale, features: pd.Index) -> "GapRules":
        """From the rows to fit on, and their preview."""
        rules = cls(ignored=np.flatnonzero(features.isin(SUMMARY_FEATURES)))
        if not shown.size:
            return rules
        # Among a few grades, zero and -1 are values like any other.
        has_few_values = (scale.kind == "binary" or is_graded(shown, scale)) and not is_thin(block)
        rules = replace(
            rules,
            valid_range=_valid_range(shown, scale.is_linear and not has_few_values),
            zeros_are_missing=not has_few_values and _zeros_stand_apart(shown, scale),
        )
        if rules.zeros_are_missing or has_few_values:
            return rules
        return replace(rules, zero_filled=zero_filled_features(block, features))

    def apply(self, block: Block) -> tuple[Block, np.ndarray]:
        """A private block with NaN for these values, in place if it can be; and its rows of mostly strays."""
        values, (low, high) = stored_values(block), self.valid_range
        is_outlier = np.zeros(block.shape[0], bool)
        if np.fmin.reduce(values, None, initial=0) < low or np.fmax.reduce(values, None, initial=0) > high:
            stray = (values < low) | (values > high)
            n_strays, n_gaps = (totals(with_values(block, marks), 1) for marks in (stray, np.isnan(values)))
            is_outlier = n_strays > np.maximum(OUTLIER_SHARE * (block.shape[1] - n_gaps), 1)
            values[stray] = np.nan
        if self.zeros_are_missing:
            block = dense(block)
            block[block == 0] = np.nan
        for lacking in self.zero_filled:
            found = with_values(block, np.abs(stored_values(block)) > 0) @ lacking.astype(np.float32)
            block = _with_gaps(block, np.flatnonzero(found == 0), np.flatnonzero(lacking))
        return _with_gaps(block, np.arange(block.shape[0]), self.ignored), is_outlier


def _valid_range(shown: np.ndarray, is_amount: bool) -> np.ndarray:
    """An amount can be of any size. If a correction took it below zero, it took it to many values."""
    if is_amount:
        return np.array([0 if len(np.unique(shown[shown < 0])) <= MOST_CODES else -np.inf, np.inf])
    lows, highs = column_quantiles(shown, [0.2, 0.8])
    # In thin data each feature's quantiles are zero.
    measured = column_quantiles(shown[np.abs(shown) > 0][:, None], [0.2, 0.8]).ravel()
    low, high = min(lows.min(), measured[0], 0), max(highs.max(), measured[1], 0)
    reach = STRAY_RANGES * (high - low)
    return np.array([low - reach, high + reach], float)


def _zeros_stand_apart(shown: np.ndarray, scale: Scale) -> bool:
    """Whether no measured value comes near zero on the log scale, as in mass spectrometry."""
    shown = shown[(shown > 0).any(axis=1)]  # an empty sample says nothing about the others' zeros
    measured = shown[shown > 0]
    if scale.kind == "binary" or scale.is_signed or not 0 < np.count_nonzero(shown == 0) < len(measured):
        return False
    quantiles = column_quantiles(measured[:, None], [0.01, 0.1, 0.9]).ravel()
    least, low, high = np.log1p(quantiles) if scale.is_linear else quantiles
    return bool(least > max(high - low, 5))


def _with_gaps(block: Block, rows: np.ndarray, columns: np.ndarray) -> Block:
    if not len(rows) or not len(columns):
        return block
    if isinstance(block, np.ndarray):
        block[np.ix_(rows, columns)] = np.nan
        return block
    starts = np.r_[0, np.cumsum(np.bincount(rows, minlength=block.shape[0]) * len(columns))]
    gaps = np.full(starts[-1], np.nan, np.float32), np.tile(columns.astype(np.int32), len(rows)), starts
    return block + sp.csr_matrix(gaps, shape=block.shape)
