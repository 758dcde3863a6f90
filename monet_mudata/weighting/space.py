"""All omics side by side, as one space in which samples that lack omics still have neighbours."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from .neighbours import n_neighbours, nearest
from .scheme import View, measured_in

# Directions are taken from a point this far above the centre. Without it, groups on one ray would coincide.
LIFT = 0.25
N_DONORS = 10


def lifted_directions(points: np.ndarray, measured: np.ndarray) -> np.ndarray:
    lifted = np.column_stack([points, np.float32(LIFT) * measured]).astype(np.float32)
    return lifted / np.maximum(np.linalg.norm(lifted, axis=1, keepdims=True), 1e-12)


@dataclass(frozen=True)
class Space:
    points: np.ndarray  # samples x the dimensions of all omics; 0 where an omic is lacking
    measured: np.ndarray  # samples x omics
    widths: np.ndarray  # each omic's number of dimensions
    weights: np.ndarray  # each omic's say in who is whose neighbour
    residuals: np.ndarray  # samples x omics: the squared distance from the omic's components

    @classmethod
    def of(cls, views: Sequence[View], n_samples: int, weights: np.ndarray) -> "Space":
        widths = np.array([view.values.shape[1] for view in views])
        points, residuals = (np.zeros((n_samples, width), np.float32) for width in (widths.sum(), len(views)))
        space = cls(points, measured_in(views, n_samples), widths, weights, residuals)
        for omic, view in enumerate(views):
            space.omics[omic][view.positions], residuals[view.positions, omic] = view.values, view.residuals
        return space

    def __len__(self) -> int:
        return len(self.points)

    def __getitem__(self, samples: np.ndarray | slice) -> "Space":
        return Space(
            self.points[samples], self.measured[samples], self.widths, self.weights, self.residuals[samples]
        )

    @property
    def omics(self) -> list[np.ndarray]:
        return [self.points[:, start:stop] for start, stop in pairwise([0, *np.cumsum(self.widths)])]

    @property
    def used(self) -> np.ndarray:
        return np.flatnonzero(self.weights)

    @cached_property
    def directions(self) -> dict[int, np.ndarray]:
        """Unit vectors in each omic that has a say; 0 where it is lacking."""
        return {omic: lifted_directions(self.omics[omic], self.measured[:, omic]) for omic in self.used}

    def own_neighbours(self, omic: int) -> np.ndarray:
        """The nearest in one omic alone, among the samples that have it."""
        directions = self.directions[omic][self.measured[:, omic]]
        return nearest(directions, directions, n_neighbours(len(directions)))

    @cached_property
    def as_queries(self) -> np.ndarray:
        return np.hstack([np.float32(self.weights[omic]) * unit for omic, unit in self.directions.items()])

    @cached_property
    def donors(self) -> dict[int, np.ndarray]:
        """For each sample that lacks an omic, the most alike in its other omics among those that have it."""
        joined = np.hstack(list(self.directions.values()))
        donors = {}
        for omic in self.used:
            has = self.measured[:, omic]
            if has.any() and not has.all():
                donors[omic] = np.flatnonzero(has)[nearest(self.as_queries[~has], joined[has], N_DONORS)]
        return donors

    def _filled(self, omic: int, values: np.ndarray) -> np.ndarray:
        if omic not in self.donors:
            return values
        filled = values.copy()
        filled[~self.measured[:, omic]] = values[self.donors[omic]].mean(axis=1)
        return filled

    @cached_property
    def as_candidates(self) -> np.ndarray:
        """A lacking omic is the mean of its donors' directions, which is shorter the more they disagree."""
        return np.hstack([self._filled(omic, unit) for omic, unit in self.directions.items()])

    @cached_property
    def joined(self) -> np.ndarray:
        """Points for measuring distances over all omics, with the lacking ones filled in."""
        scales = np.sqrt(self.weights).astype(np.float32)
        return np.hstack([scales[omic] * self._filled(omic, self.omics[omic]) for omic in self.used])

    def neighbours_of(self, others: "Space", k: int, n_jobs: int | None = 1) -> np.ndarray:
        """The nearest here to each of `others`, by weighted mean cosine over the omics that it has."""
        return nearest(others.as_queries, self.as_candidates, k, n_jobs)
