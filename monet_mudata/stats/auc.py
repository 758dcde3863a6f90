"""How well each feature alone tells each group from the rest: the area under the ROC curve."""

from itertools import pairwise

import numpy as np
import scipy.sparse as sp

from .._runtime.deferred import Deferred
from .._runtime.sampling import draw_evenly
from ..omics.matrix import Omic, name_order

FEATURES_AT_ONCE = 500


def group_aucs(omic: Omic, rows: np.ndarray, codes: np.ndarray, is_rest: np.ndarray, most: int) -> np.ndarray:
    """Groups x features, each against those of the groups marked in `is_rest` that are not itself.

    Ranks need all values at once, so they are those of an even draw of at most `most` of the `rows`.
    """
    by_name = name_order(omic.samples[rows])
    drawn = np.sort(by_name[draw_evenly(codes[by_name], most)])
    sizes, n_drawn = (np.bincount(each, minlength=len(is_rest)) for each in (codes, codes[drawn]))
    weights = is_rest * sizes / np.maximum(n_drawn, 1)
    blocks = [Deferred(sp.csr_matrix, block) for _, block in omic.blocks(rows[drawn])]
    return Deferred(_all_aucs, codes[drawn], weights, *blocks).result()


def _all_aucs(groups: np.ndarray, weights: np.ndarray, *blocks: sp.csr_matrix) -> np.ndarray:
    matrix = sp.vstack(blocks).tocsc()
    matrix.eliminate_zeros()
    starts = range(0, matrix.shape[1], FEATURES_AT_ONCE)
    return np.vstack([_aucs(matrix[:, at : at + FEATURES_AT_ONCE], groups, weights) for at in starts]).T


def _aucs(matrix: sp.csc_matrix, groups: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """From each group's summed rank among the rest. Zeros are one tie, which is not stored."""
    shape = matrix.shape[1], len(weights)
    order = np.concatenate([a + matrix.data[a:b].argsort() for a, b in pairwise(matrix.indptr)])
    values, codes = matrix.data[order], groups[matrix.indices[order]]
    columns = np.arange(shape[0]).repeat(np.diff(matrix.indptr))
    cells, is_known = columns * shape[1] + codes, ~np.isnan(values)

    def by_group(summands: np.ndarray | None) -> np.ndarray:
        return np.bincount(cells, summands, shape[0] * shape[1]).reshape(shape)

    zeros = np.bincount(groups, minlength=shape[1]) - by_group(None)
    counts, tied_at_zero = zeros + by_group(is_known), zeros @ weights
    below = np.r_[0, np.cumsum(weights[codes])]
    is_new = np.r_[True, (values[1:] != values[:-1]) | (columns[1:] != columns[:-1]), True]
    ties = np.flatnonzero(is_new[: len(values) + 1])
    midranks = (below[ties[:-1]] + below[ties[1:]]) / 2
    ranks = midranks.repeat(np.diff(ties)) - below[matrix.indptr[columns]]
    ranks += tied_at_zero[columns] * (values > 0)
    sums = by_group(ranks * is_known) + zeros * (by_group(values < 0) @ weights + tied_at_zero / 2)[:, None]
    own = counts * weights
    pairs = counts * (own.sum(axis=1, keepdims=True) - own)
    return (sums - counts * own / 2) / np.where(pairs > 1e-9, pairs, np.nan)
