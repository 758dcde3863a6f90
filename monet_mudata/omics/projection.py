"""An omic's fitted preprocessing: from the user's values to coordinates, one sample at a time."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp

from .._runtime.messages import examples, progress
from .matrix import Block, Omic, by_column, dense, stored_values, totals, with_values
from .normalise import DEPTH_REMOVED, Normalisation
from .scales import require_same_scale

LEAST_SHARE_PRESENT = 0.5


class Coordinates(NamedTuple):
    rows: np.ndarray  # the omic's rows that hold a measurement
    values: np.ndarray  # those rows x dimensions
    residuals: np.ndarray  # their squared distance from the components


@dataclass(frozen=True)
class Projection:
    """Normalise, keep some features, cap and scale them, centre, and apply the loadings if there are any."""

    features: np.ndarray
    scale: str  # the kind of numbers that it was fitted on, and their range
    extremes: np.ndarray
    recipe: str
    profile: np.ndarray
    kept: np.ndarray
    means: np.ndarray  # the next four have a value for each kept feature
    ceilings: np.ndarray
    spreads: np.ndarray
    centre: np.ndarray
    loadings: np.ndarray  # kept features x components, orthonormal; empty if the features are the coordinates
    stretch: np.ndarray  # per component

    @property
    def n_dimensions(self) -> int:
        return self.loadings.shape[1] if self.loadings.size else len(self.kept)

    def standardise(self, normalised: Block) -> Block:
        """The kept features, filled, capped and scaled. Not centred, so that sparse stays sparse."""
        block = normalised if len(self.kept) == normalised.shape[1] else take_columns(normalised, self.kept)
        values = stored_values(block)
        if (missing := np.isnan(values)).any():
            np.copyto(values, by_column(block, self.means), where=missing)
        np.minimum(values, by_column(block, self.ceilings), out=values)
        values /= by_column(block, self.spreads)
        return block

    def transform(self, omic: Omic, *, is_new: bool = False) -> Coordinates:
        """Coordinates of every measured sample. The features of a new omic are matched by name."""
        columns = self._match(omic) if is_new else None
        normalisation = Normalisation(self.recipe, self.profile)
        parts = []
        for span in progress(omic.spans(), f"Preparing {omic.name}"):
            block = omic.block(span)
            if columns is not None:
                block = take_columns(block, columns[columns >= 0])
                if span.start == 0 and not omic.is_embedding:
                    require_same_scale(block, self.scale, self.extremes, omic.name)
                block = _spread_columns(block, columns >= 0)
            rows = np.flatnonzero(is_measured(block, self.recipe))
            block = block if len(rows) == block.shape[0] else block[rows]
            parts.append((span.start + rows, *self.project(self.standardise(normalisation.apply(block)))))
        rows, values, residuals = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
        if columns is not None and self.loadings.size and (absent := columns[self.kept] < 0).any():
            # Absent features stand at their means, which would pull every sample towards the centre.
            values /= np.maximum(1 - (self.loadings[absent] ** 2).sum(axis=0), LEAST_SHARE_PRESENT)
        return Coordinates(rows, values, residuals)

    def project(self, standardised: Block) -> tuple[np.ndarray, np.ndarray]:
        if not self.loadings.size:
            return dense(standardised) - self.centre, np.zeros(standardised.shape[0], np.float32)
        scores = standardised @ self.loadings - self.centre @ self.loadings
        squares = totals(with_values(standardised, stored_values(standardised) ** 2), 1)
        length = squares - 2 * (standardised @ self.centre) + self.centre @ self.centre
        residuals = np.maximum(length - (scores**2).sum(axis=1), 0) * self.stretch.min() ** 2
        return scores * self.stretch, residuals.astype(np.float32)

    def _match(self, omic: Omic) -> np.ndarray:
        """For each fitted feature, its column in `omic` or -1. Repeated names pair up in their order."""
        columns = _numbered(omic.features).get_indexer(_numbered(pd.Index(self.features)))
        absent = self.kept[columns[self.kept] < 0]
        if len(absent) > (0 if self.recipe == "embedding" else (1 - LEAST_SHARE_PRESENT) * len(self.kept)):
            raise ValueError(
                f"Omic {omic.name!r} lacks {len(absent):,} of the {len(self.kept):,} features that the "
                f"reference uses, such as {examples(self.features[absent])}. "
                f"Its own are named like {examples(omic.features[:3])}."
            )
        return columns


def is_measured(block: Block, recipe: str) -> np.ndarray:
    """False for a row of nothing but NaN, and for one without a single count."""
    values = stored_values(block)
    if recipe in DEPTH_REMOVED:
        return totals(with_values(block, values > 0), 1) > 0
    missing = np.isnan(values)
    if not missing.any():
        return np.ones(block.shape[0], bool)
    return totals(with_values(block, missing), 1) < block.shape[1]


def take_columns(block: Block, columns: np.ndarray) -> Block:
    return (
        block.take(columns, axis=1) if isinstance(block, np.ndarray) else block[:, columns].sorted_indices()
    )


def _spread_columns(block: Block, present: np.ndarray) -> Block:
    """Put the block's columns where `present` is set, and NaN in the others."""
    if present.all():
        return block
    gaps = np.full((block.shape[0], np.count_nonzero(~present)), np.nan, np.float32)
    is_dense = isinstance(block, np.ndarray)
    joined = np.hstack([block, gaps]) if is_dense else sp.hstack([block, sp.csr_matrix(gaps)], format="csr")
    return take_columns(joined, np.argsort(np.argsort(~present, kind="stable")))


def _numbered(names: pd.Index) -> pd.MultiIndex:
    text = pd.Series(np.asarray(names.astype(str), dtype=object))
    return pd.MultiIndex.from_arrays([text, text.groupby(text).cumcount()])
