"""Samples' modules, with the association scores behind them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..search.state import LONELY
from .evidence import SampleEvidence


def module_names(count: int) -> list[str]:
    return [f"M{number}" for number in range(1, count + 1)]


@dataclass(frozen=True)
class Placement:
    omics: list[str]
    covers: np.ndarray  # omics x modules
    measured: np.ndarray  # samples x omics
    sums: np.ndarray  # omics x samples x modules: summed edge weights, 0 where the omic is lacking
    found: np.ndarray | None = None  # the labels, if a search chose them
    evidence: SampleEvidence | None = None  # under the adaptive weighting
    embedding: np.ndarray | None = None  # likewise

    @cached_property
    def gains(self) -> np.ndarray:
        """Samples x modules: the association score over the module's omics."""
        gains = np.zeros(self.sums.shape[1:], np.float32)
        for sums, covered in zip(self.sums, self.covers, strict=True):
            np.add(gains, sums, out=gains, where=covered)
        return gains

    @cached_property
    def labels(self) -> np.ndarray:
        if self.found is not None:
            return self.found
        return np.where(self.at_nearest(self.gains) > 0, self.nearest, LONELY)

    @cached_property
    def nearest(self) -> np.ndarray:
        """A sample's own module, or else its best among those that cover an omic that it has."""
        nearest = np.full(len(self.measured), LONELY) if self.found is None else self.found.copy()
        free = np.flatnonzero((nearest == LONELY) & self.measured[:, self.covers.any(axis=1)].any(axis=1))
        if len(free):
            nearest[free] = np.where(self.measured[free] @ self.covers, self.gains[free], -np.inf).argmax(
                axis=1
            )
        return nearest

    def with_labels(self, labels: np.ndarray, evidence: SampleEvidence | None) -> "Placement":
        """The same scores, which are not added up again, under other labels."""
        other = replace(self, found=labels, evidence=evidence)
        vars(other)["gains"] = self.gains
        return other

    def at_nearest(self, scores: np.ndarray) -> np.ndarray:
        """Each sample's entry of a samples x modules array, for its own or nearest module; NaN if none."""
        picked = np.full(len(scores), np.nan)
        known = np.flatnonzero(self.nearest != LONELY)
        picked[known] = scores[known, self.nearest[known]]
        return picked
