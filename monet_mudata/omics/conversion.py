"""Omics whose values are computed from another's, a block of rows at a time."""

from collections.abc import Callable

import numpy as np

from .clr import as_counts, geometric_means
from .matching import match_features
from .matrix import Block, Omic, by_column, dense, stored_values, take_gaps, totals, with_values
from .normalise import DEPTH_REMOVED, SAMPLES_JUDGED, Depth, normalisation_of
from .projection import Projection
from .scales import LARGEST_LOGGED, PREVIEW_SAMPLES, Scale, judge_scale, preview

LARGEST_NATURAL_LOG = 8  # of common values; bulk data, which go higher, are logged to base 2


def unscaled(omic: Omic, means: np.ndarray, deviations: np.ndarray) -> Omic:
    """Z-scores as the values that they were made from."""
    means, deviations = means.astype(np.float32), deviations.astype(np.float32)

    def convert(block: Block, _: np.ndarray) -> Block:
        values = dense(block) * deviations + means
        values[np.abs(values) < 1e-5 * np.abs(means)] = 0  # what rounding left of a zero
        return values

    return omic.computed(convert, omic.features, is_sparse=False)


def with_clr_of(omic: Omic, reference: Projection) -> Omic | None:
    """An omic that had its own centred log-ratio, with the reference's divisors or none. Else None.

    Its own divisors follow its composition, and would make a query of one cell type an average one.
    """
    if not (reference.clr_divisors.size or reference.normalisation.scale.kind == "counts"):
        return None
    if not (own := geometric_means(omic.drawn(SAMPLES_JUDGED))).size:
        return None
    wanted, columns = own.copy(), match_features(omic, reference.features)
    if reference.clr_divisors.size:
        wanted[columns[columns >= 0]] = reference.clr_divisors[columns >= 0]
        if np.isclose(wanted, own, rtol=1e-3)[columns[columns >= 0]].mean() > 0.5:  # transformed together
            return None

    def convert(block: Block, _: np.ndarray) -> Block:
        values = stored_values(block := as_counts(block, own))
        if reference.clr_divisors.size:
            np.log1p(values / by_column(block, wanted), out=values)
        return block

    return omic.computed(convert, omic.features, is_sparse=omic.is_sparse)


def _log_base(logged: Block) -> float:
    """Of e if that gives all samples about one total, as scanpy and Seurat leave them; else of 2.

    Once the values are logged again, a wrong guess is only a factor.
    """
    values = np.clip(np.nan_to_num(stored_values(logged)), 0, LARGEST_LOGGED).astype(float)
    sums = [np.log1p(totals(with_values(logged, np.expm1(values * base)), 1)) for base in (1, np.log(2))]
    return 1.0 if sums[0].std() < sums[1].std() else float(np.log(2))


def logged_like(omic: Omic, reference: Scale) -> Omic:
    """The omic logged or unlogged, if that is how the reference differs. About a linear shift is left."""
    judged = omic.drawn(SAMPLES_JUDGED)
    scale = judge_scale(preview(judged, omic.features))
    if scale.is_linear == reference.is_linear:
        return omic
    linear = _without_depth(omic, judged) if scale.is_linear else _unlogged(judged, scale)
    # What the 1 in log(x + 1) does to small values depends on the unit, so that is made the reference's.
    high = reference.high
    if not reference.is_linear:
        high = np.expm1(high if high < LARGEST_NATURAL_LOG else high * np.log(2))
    found = judge_scale(preview(linear(judged.copy()), omic.features)).high
    factor = np.float32(1 if reference.is_signed or found <= 0 else high / found)

    def convert(block: Block, _: np.ndarray) -> Block:
        values = stored_values(block := linear(block))
        values *= factor
        if not reference.is_linear:
            np.log1p(values, out=values)
        return block

    return omic.computed(convert, omic.features, is_sparse=omic.is_sparse)


def _without_depth(omic: Omic, judged: Block) -> Callable[[Block], Block]:
    own = normalisation_of(omic)
    depth = Depth.fit(own.gap_rules.apply(judged.copy())[0]) if own.recipe in DEPTH_REMOVED else None

    def linear(block: Block) -> Block:
        values = stored_values(block := own.gap_rules.apply(block)[0])
        gaps = take_gaps(block)
        np.maximum(values, 0, out=values)
        if depth is not None:
            depth.remove(block, gaps)
        values /= np.float32(own.unit)
        if gaps is not None:
            values[stored_values(gaps) > 0] = np.nan
        return block

    return linear


def _unlogged(judged: Block, scale: Scale) -> Callable[[Block], Block]:
    log_base = np.float32(_log_base(judged[:PREVIEW_SAMPLES]))

    def linear(block: Block) -> Block:
        block = dense(block) - 2 * np.float32(scale.low) if scale.is_signed else block
        values = stored_values(block)
        np.expm1(np.clip(values * log_base, 0, LARGEST_LOGGED), out=values)
        return block

    return linear
