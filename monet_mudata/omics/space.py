"""Every omic's components over one list of samples."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

BLOCK = 8192


def squared_lengths(rows: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", rows, rows)


def unit_rows(points: np.ndarray) -> np.ndarray:
    return points / np.maximum(np.sqrt(np.einsum("ij,ij->i", points, points)), 1e-12)[:, None]


class View(NamedTuple):
    """One prepared omic. It may hold no sample at all."""

    name: str
    positions: np.ndarray  # where each row stands among all samples
    values: np.ndarray
    residuals: np.ndarray
    is_correlated: bool = True
    reliability: float = 1.0
    own: "View | None" = None  # on a tissue, where `values` are the neighbourhoods': the samples' own

    def locate(self, samples: np.ndarray, n_samples: int) -> tuple[np.ndarray, np.ndarray]:
        """Which of these positions it has, and their rows."""
        rows = np.full(n_samples, -1)
        rows[self.positions] = np.arange(len(self.positions))
        at = np.flatnonzero(rows[samples] >= 0)
        return at, rows[samples[at]]


def measured_in(views: Sequence[View], n_samples: int) -> np.ndarray:
    measured = np.zeros((n_samples, len(views)), bool)
    for omic, view in enumerate(views):
        measured[view.positions, omic] = True
    return measured


@dataclass(frozen=True)
class Space:
    points: list[np.ndarray]  # per omic, samples x components; 0 where the omic is lacking
    residuals: np.ndarray  # samples x omics: the squared distance from the omic's components
    measured: np.ndarray  # samples x omics

    @classmethod
    def of(cls, views: Sequence[View], n_samples: int) -> "Space":
        points = [np.zeros((n_samples, view.values.shape[1]), np.float32) for view in views]
        residuals = np.zeros((n_samples, len(views)), np.float32)
        for omic, view in enumerate(views):
            points[omic][view.positions], residuals[view.positions, omic] = view.values, view.residuals
        return cls(points, residuals, measured_in(views, n_samples))

    def __len__(self) -> int:
        return len(self.measured)

    def __getitem__(self, samples: np.ndarray | slice) -> "Space":
        points = [omic[samples] for omic in self.points]
        return Space(points, self.residuals[samples], self.measured[samples])

    def only(self, omics: np.ndarray) -> "Space":
        return Space([self.points[omic] for omic in omics], self.residuals[:, omics], self.measured[:, omics])

    def blocks(self) -> list[slice]:
        """Runs of samples that are small enough for their scores to stay in cache."""
        return [slice(start, start + BLOCK) for start in range(0, len(self), BLOCK)]
