"""How well each feature alone tells each group from the rest: the area under the ROC curve."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np
import scipy.sparse as sp

from .._runtime.sampling import draw_evenly
from ..omics.matrix import Block

MOST_RANKED = 3000
FEATURES_AT_ONCE = 500


class RankedRows:
    """Keeps an even draw of the grouped rows while the blocks pass, since ranks need them all at once."""

    def __init__(self, codes: np.ndarray, by_name: np.ndarray, n_groups: int) -> None:
        grouped = by_name[codes[by_name] >= 0]
        self.rows = np.sort(grouped[draw_evenly(codes[grouped], MOST_RANKED)])
        self.codes, self.parts = codes[self.rows], list[sp.csr_matrix]()
        self.drawn = np.bincount(self.codes, minlength=n_groups)
        self.weights = np.bincount(codes[grouped], minlength=n_groups) / np.maximum(self.drawn, 1)

    def watch(self, blocks: Iterable[tuple[slice, Block]]) -> Iterator[tuple[slice, Block]]:
        for span, block in blocks:
            here = self.rows[(self.rows >= span.start) & (self.rows < span.stop)]
            self.parts.append(sp.csr_matrix(block[here - span.start]))
            yield span, block

    def aucs(self, is_rest: np.ndarray) -> np.ndarray:
        """Groups x features, each against those of the groups marked in `is_rest` that are not itself."""
        matrix = sp.vstack(self.parts).tocsc()
        self.parts.clear()
        matrix.eliminate_zeros()
        starts = range(0, matrix.shape[1], FEATURES_AT_ONCE)
        weights = self.weights * is_rest
        return np.vstack([self._aucs(matrix[:, at : at + FEATURES_AT_ONCE], weights) for at in starts]).T

    def _aucs(self, matrix: sp.csc_matrix, weights: np.ndarray) -> np.ndarray:
        """From each group's summed rank among the rest. Zeros are one tie, which is not stored."""
        shape = matrix.shape[1], len(weights)
        order = np.concatenate([a + matrix.data[a:b].argsort() for a, b in pairwise(matrix.indptr)])
        values, codes = matrix.data[order], self.codes[matrix.indices[order]]
        columns = np.arange(shape[0]).repeat(np.diff(matrix.indptr))
        cells, is_known = columns * shape[1] + codes, ~np.isnan(values)

        def by_group(summands: np.ndarray | None) -> np.ndarray:
            return np.bincount(cells, summands, shape[0] * shape[1]).reshape(shape)

        zeros = self.drawn - by_group(None)
        counts, tied_at_zero = zeros + by_group(is_known), zeros @ weights
        below = np.r_[0, np.cumsum(weights[codes])]
        is_new = np.r_[True, (values[1:] != values[:-1]) | (columns[1:] != columns[:-1]), True]
        ties = np.flatnonzero(is_new[: len(values) + 1])
        midranks = (below[ties[:-1]] + below[ties[1:]]) / 2
        ranks = midranks.repeat(np.diff(ties)) - below[matrix.indptr[columns]]
        ranks += tied_at_zero[columns] * (values > 0)
        sums = (
            by_group(ranks * is_known) + zeros * (by_group(values < 0) @ weights + tied_at_zero / 2)[:, None]
        )
        own = counts * weights
        pairs = counts * (own.sum(axis=1, keepdims=True) - own)
        return (sums - counts * own / 2) / np.where(pairs > 1e-9, pairs, np.nan)
