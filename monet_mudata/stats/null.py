"""A copy of the data without groups, by a random rotation of the samples.

It keeps each omic's covariance and that between omics exactly, and a Gaussian cloud stays one. Samples are
mixed only with those that have the same omics.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..omics.matrix import Block, dense, feature_moments
from ..omics.space import Space

MOST_COPIED = 3000
MOST_MIXED = 200  # enough for a Gaussian, and linear in the samples


class Rotation(NamedTuple):
    blocks: list[tuple[np.ndarray, np.ndarray]]  # some samples, and the orthogonal matrix that mixes them

    @classmethod
    def of(cls, measured: np.ndarray, rng: np.random.Generator) -> "Rotation":
        blocks = []
        for pattern in np.unique(measured, axis=0):
            alike = rng.permutation(np.flatnonzero((measured == pattern).all(axis=1)))
            for samples in np.array_split(alike, -(-len(alike) // MOST_MIXED)):
                q, r = np.linalg.qr(rng.standard_normal((len(samples), len(samples)), np.float32))
                blocks.append((samples, q * np.sign(r.diagonal())))
        return cls(blocks)

    def apply(self, values: Block, has: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Rows of `values`, which has one for each sample in `has`, with their copies. Gaps stay gaps."""
        rows, mean = np.cumsum(has) - 1, feature_moments(values)[0].astype(np.float32)
        for samples, matrix in self.blocks:
            if has[samples[0]]:
                block = dense(values[rows[samples]]) - mean
                yield rows[samples], np.where(np.isnan(block), np.nan, matrix @ np.nan_to_num(block) + mean)

    def copy(self, space: Space) -> Space:
        points = [np.zeros_like(each) for each in space.points]
        for old, new, has in zip(space.points, points, space.measured.T, strict=True):
            for rows, block in self.apply(old[has], has) if old[has].size else ():
                new[np.flatnonzero(has)[rows]] = block
        return Space(points, np.zeros_like(space.residuals), space.measured)
