"""Sums over sets of rows, gathered in one pass over a matrix."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..omics.matrix import Block, dense, stored_values, take_gaps, totals, with_values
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
    sums = np.empty(0)
    for span, block in blocks:
        sums = sums if sums.size else np.zeros((4, n_groups, block.shape[1]))
        members = indicators(codes[span], n_groups)
        members = (members if weights is None else members.multiply(weights[span, None])).T.tocsr()
        gaps, values = take_gaps(block), stored_values(block)
        sums[0] += totals(members, 1)[:, None] - (0 if gaps is None else dense(members @ gaps))
        for part, summand in zip(
            sums[1:], (values, np.square(values, dtype=float), values != 0), strict=True
        ):
            part += dense(members @ with_values(block, summand))
    return Sums(*sums)
