"""An omic's fitted preparation: from the user's values to coordinates, one sample at a time."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from .._runtime.deferred import Deferred, results
from .clr import as_counts
from .imputation import fill_gaps
from .matching import LEAST_SHARE_PRESENT, in_reference_order, match_query
from .matrix import Block, Omic, dense, has_gaps, stored_values, totals, with_values
from .normalise import DEPTH_REMOVED, Normalisation
from .notes import name_outliers
from .scaling import Scaling, squared_distances


class Coordinates(NamedTuple):
    rows: np.ndarray  # the omic's rows that hold a measurement
    values: np.ndarray  # those rows x dimensions
    residuals: np.ndarray  # their squared distance from the components


class Standardised(NamedTuple):
    """Some samples in the kept features: scaled and filled, but not centred, so that sparse stays sparse."""

    rows: np.ndarray
    block: Block
    n_gaps: np.ndarray
    is_outlier: np.ndarray


def _no_values() -> np.ndarray:
    return np.empty(0, np.float32)


def _no_matrix() -> np.ndarray:
    return np.empty((0, 0), np.float32)


@dataclass(frozen=True)
class Projection:
    """Normalise, scale some features, fill their gaps, centre, and apply the loadings if there are any."""

    features: np.ndarray
    normalisation: Normalisation
    scaling: Scaling
    centre: np.ndarray  # of the standardised features
    factors: np.ndarray = field(default_factory=_no_matrix)  # see imputation.py; if empty, gaps are means
    gap_offsets: np.ndarray = field(default_factory=_no_values)
    clr_divisors: np.ndarray = field(default_factory=_no_values)  # see clr.py
    loadings: np.ndarray = field(default_factory=_no_matrix)  # if empty, the features are the coordinates
    stretch: np.ndarray = field(default_factory=_no_values)  # per component

    @property
    def recipe(self) -> str:
        return self.normalisation.recipe

    @property
    def n_dimensions(self) -> int:
        return self.loadings.shape[1] if self.loadings.size else len(self.scaling.kept)

    def transform(self, omic: Omic, *, is_new: bool = False) -> Coordinates:
        """Coordinates of every measured sample. The features of a new omic are matched by name."""
        kept, scale = self.scaling.kept, self.normalisation.scale
        columns = match_query(omic, self.features, kept, scale) if is_new else None

        def coordinates(first: int, block: Block) -> tuple[np.ndarray, ...]:
            part = self.standardise(block if columns is None else in_reference_order(block, columns))
            return first + part.rows, *self.project(part, columns), part.is_outlier

        work = [Deferred(coordinates, span.start, block) for span, block in omic.blocks()]
        n, count = len(omic.samples), 0
        # Filled as they come, since joining the parts would take twice the memory.
        values, residuals = np.empty((n, self.n_dimensions), np.float32), np.empty(n, np.float32)
        whole: tuple[np.ndarray, ...] = np.empty(n, int), values, residuals, np.empty(n, bool)
        for part in results(work, label=f"Preparing {omic.name}"):
            for array, own in zip(whole, part, strict=True):
                array[count : count + len(own)] = own
            count += len(part[0])
        rows, values, residuals, is_outlier = (array[:count] for array in whole)
        name_outliers(omic, rows[is_outlier])
        return Coordinates(rows, values, residuals)

    def shifted(self, scale: np.ndarray, offset: np.ndarray) -> "Projection":
        """The projection of values that, once standardised and centred, lack this `scale` and `offset`."""
        old, centre = self.scaling, scale * self.centre - offset
        means, floors, ceilings = (
            (values + (centre - self.centre) * old.spreads) / scale
            for values in (old.means, old.floors, old.ceilings)
        )
        # Zero stays zero, or sparse and dense matrices would differ.
        new = replace(
            old,
            means=means,
            spreads=old.spreads / scale,
            floors=floors.clip(None, 0),
            ceilings=ceilings.clip(0),
        )
        return replace(self, scaling=new, centre=centre)

    def standardise(self, block: Block) -> Standardised:
        """The measured rows of a private block."""
        block, is_outlier = self.normalisation.gap_rules.apply(as_counts(block, self.clr_divisors))
        rows = np.flatnonzero(is_measured(block, self.recipe) | is_outlier)
        block = block if len(rows) == block.shape[0] else block[rows]
        scaled = self.scaling.apply(self.normalisation.rescale(block))
        is_outlier = is_outlier[rows] | (
            squared_distances(scaled, self.scaling.centre) > self.scaling.farthest
        )
        n_gaps = fill_gaps(scaled, self.scaling.centre, self.factors, self.gap_offsets)
        return Standardised(rows, scaled, n_gaps, is_outlier)

    def project(
        self, standardised: Standardised, columns: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Coordinates and residuals. A gross outlier has no scores, and lies far off the components.

        `columns` are those of `match_features`, if the samples are new.
        """
        _, block, n_gaps, is_outlier = standardised
        n_features = block.shape[1]
        far = self.scaling.farthest if np.isfinite(self.scaling.farthest) else 25.0 * n_features
        if not self.loadings.size:
            values = dense(block) - self.centre
            values[is_outlier] = np.sqrt(far / max(n_features, 1))
            return values, np.zeros(len(values), np.float32)
        scores = block @ self.loadings - self.centre @ self.loadings
        residuals = np.maximum(
            squared_distances(block, self.centre) - np.einsum("ij,ij->i", scores, scores), 0
        )
        if self.factors.size:  # a predicted value has no noise
            residuals *= n_features / np.maximum(n_features - n_gaps, 1)
        elif columns is not None:
            # Absent features stand at their means, which would pull every sample towards the centre.
            absent = self.loadings[columns[self.scaling.kept] < 0]
            scores /= np.maximum(1 - (absent**2).sum(axis=0), LEAST_SHARE_PRESENT)
        scores[is_outlier], residuals[is_outlier] = 0, far
        return scores * self.stretch, (residuals * self.stretch.min() ** 2).astype(np.float32)


def is_measured(block: Block, recipe: str) -> np.ndarray:
    """False for a row of nothing but NaN, and for one without a single count."""
    values = stored_values(block)
    if recipe in DEPTH_REMOVED:
        return totals(with_values(block, values > 0), 1) > 0
    if not has_gaps(block):
        return np.ones(block.shape[0], bool)
    return totals(with_values(block, np.isnan(values)), 1) < block.shape[1]
