"""Sums over sets of rows, gathered in one pass over a matrix."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import scipy.sparse as sp

from .._runtime.deferred import Deferred, results
from ..omics.matrix import Block, stored_values, take_gaps, totals, with_values
from .design import indicators

Blocks: TypeAlias = Iterable[tuple[slice | np.ndarray, Block | Deferred]]  # each with its rows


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


def group_sums(blocks: Blocks, codes: np.ndarray, n_groups: int, weights: np.ndarray | None = None) -> Sums:
    """Groups x features sums. Rows with code -1, and NaN, count nowhere. The blocks' NaN become zero."""
    members = weighted_members(codes, n_groups, weights)
    return added(results([Deferred(block_sums, members[span], block) for span, block in blocks]), members)


def weighted_members(codes: np.ndarray, n_groups: int, weights: np.ndarray | None) -> sp.csr_matrix:
    members = indicators(codes, n_groups)
    return members if weights is None else members.multiply(weights[:, None]).tocsr()


def block_sums(members: sp.csr_matrix, block: Block) -> list[Block]:
    """The groups' gaps, totals, squares and values other than zero. The block's NaN become zero."""
    gaps, values, by_group = take_gaps(block), stored_values(block), members.T.tocsr()
    summands = [with_values(block, each) for each in (values, np.square(values, dtype=float), values != 0)]
    return [by_group @ each for each in (sp.csr_matrix(block.shape) if gaps is None else gaps, *summands)]


def added(parts: Iterable[list[Block]], members: sp.csr_matrix) -> Sums:
    """Of the `block_sums` of all the `members`."""
    sums: np.ndarray = np.empty(0)
    for part in parts:
        sums = sums if sums.size else np.zeros((4, *part[0].shape))
        for at, own in enumerate(part):
            if sp.issparse(own):  # a block touches few of many donors' sums
                entries = sp.coo_matrix(own)
                sums[at, entries.row, entries.col] += entries.data
            else:
                sums[at] += own
    sums[0] = totals(members, 0)[:, None] - sums[0]
    return Sums(*sums)
