"""Sums over sets of rows, gathered in one pass over a matrix."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse as sp

from ..omics.matrix import Block, stored_values, take_gaps, with_values
from .design import indicators


@dataclass(frozen=True)
class Sums:
    """Sums over the measured values of each feature, for one set of samples or for each of several."""

    count: np.ndarray
    total: np.ndarray
    squares: np.ndarray
    nonzero: np.ndarray

    def of(self, groups: list[int]) -> "Sums":
        """The sums of these groups together."""
        return Sums(*(part[groups].sum(axis=0) for part in vars(self).values()))

    def merged(self, members: Any) -> "Sums":
        """The sums of new sets, from a matrix of new sets x these."""
        return Sums(*(members @ part for part in vars(self).values()))

    def at(self, features: np.ndarray) -> "Sums":
        return Sums(*(part[..., features] for part in vars(self).values()))

    @property
    def mean(self) -> np.ndarray:
        return self.total / self.count

    @property
    def scatter(self) -> np.ndarray:
        """The sum of squared deviations; exactly 0 for a constant, whatever the rounding."""
        scatter = self.squares - self.total**2 / np.maximum(self.count, 1e-9)
        return np.where(scatter > 1e-11 * self.squares, scatter, 0.0)

    @property
    def is_binary(self) -> bool:
        return np.array_equal(self.total, self.nonzero) and np.array_equal(self.squares, self.nonzero)


def group_sums(
    blocks: Iterable[tuple[slice, Block]], codes: np.ndarray, n_groups: int, weights: np.ndarray | None = None
) -> Sums:
    """Groups x features sums. Rows with code -1, and NaN, count nowhere. The blocks' NaN become zero."""
    sums, weights = np.empty(0), np.ones(len(codes)) if weights is None else weights
    for span, block in blocks:
        sums = sums if sums.size else np.zeros((4, n_groups, block.shape[1]))
        members = indicators(codes[span], n_groups).multiply(weights[span, None]).T.tocsr()
        gaps, values = take_gaps(block), stored_values(block)
        summands = (values, np.square(values, dtype=float), values != 0)
        for part, summand in zip(sums, (gaps, *(with_values(block, each) for each in summands)), strict=True):
            if sp.issparse(summand):  # a block touches few of many donors' sums
                added = (members @ summand).tocoo()
                part[added.row, added.col] += added.data
            elif summand is not None:
                part += members @ summand
    sums[0] = np.bincount(codes.astype(int) + 1, weights, n_groups + 1)[1:, None] - sums[0]
    return Sums(*sums)
