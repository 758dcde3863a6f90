"""An omic's features without the effects of its design, on the scale on which they came.

Markers and MONTI then prepare them as they would the user's own matrix. Effects are estimated within
groups, so that the differences between the groups remain.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from ..omics.matrix import Block, Omic, by_column, by_row, dense, is_thin, stored_values, take_gaps, totals
from ..omics.normalise import DEPTH_REMOVED, SAMPLES_JUDGED, Normalisation, fit_normalisation, rows_by_name

LEAST_FACTOR = 0.1  # an effect that takes nearly all of a feature leaves too little to restore
CHUNK_VALUES = 2**22


@dataclass(frozen=True)
class CorrectedMatrix:
    """Corrects rows as they are read. Counts and intensities are divided, which keeps their zeros; so are
    the logs of thin counts, beneath the log. Other values are shifted."""

    omic: Omic
    normalisation: Normalisation
    is_logged_counts: bool
    terms: np.ndarray  # samples x terms, centred
    effects: np.ndarray  # terms x features; relative to the feature's mean where values are divided
    dtype = np.dtype(np.float32)

    @property
    def shape(self) -> tuple[int, int]:
        return self.omic.values.shape

    @property
    def _meta(self) -> Any:
        """Tells `Omic` whether the blocks are sparse, as a Dask array does."""
        return sp.csr_matrix((0, 0)) if self.omic.is_sparse else np.empty((0, 0))

    @property
    def is_divided(self) -> bool:
        return self.normalisation.scale.is_linear or self.is_logged_counts

    def linear(self, span: slice) -> Block:
        """Some rows, on the scale on which the effects act."""
        block = self.normalisation.gap_rules.apply(self.omic.block(span))[0]
        if self.is_logged_counts:
            np.expm1(stored_values(block), out=stored_values(block))
        return block if self.is_divided else dense(block)

    def __getitem__(self, span: slice) -> Block:
        block, terms = self.linear(span), self.terms[span]
        step = max(CHUNK_VALUES // self.shape[1], 1)
        for start in range(0, len(terms), step):
            effects = terms[start : start + step] @ self.effects
            if isinstance(block, np.ndarray):
                values = block[start : start + step]
            else:
                ends = block.indptr[start : start + step + 1]
                values, rows = block.data[ends[0] : ends[-1]], np.arange(len(effects)).repeat(np.diff(ends))
                effects = effects[rows, block.indices[ends[0] : ends[-1]]]
            if self.is_divided:
                values /= np.maximum(1 + effects, LEAST_FACTOR)
            else:
                values -= effects
        if self.is_logged_counts:
            np.log1p(stored_values(block), out=stored_values(block))
        return block


def without_effects(omic: Omic, groups: np.ndarray) -> Omic:
    """`groups` has a code for each of the omic's rows, or -1. An omic of 0 and 1 is left as it is."""
    if omic.design is None:
        return omic
    normalisation, judged, _ = fit_normalisation(
        omic.name, omic.features, rows_by_name(omic, SAMPLES_JUDGED)[1], None
    )
    scale = normalisation.scale
    if scale.kind == "binary" or (groups < 0).all():
        return omic
    terms = _terms(omic.design)
    is_logged_counts = not scale.is_linear and scale.can_be_logged and is_thin(judged)
    matrix = CorrectedMatrix(omic, normalisation, is_logged_counts, terms, np.empty(0))
    # Centred within groups, the terms cannot explain what the groups do.
    group_means = pd.DataFrame(terms).groupby(groups).transform("mean").to_numpy()
    contrasts = (terms - group_means) * (groups >= 0)[:, None]
    products, sums, counts = np.zeros((terms.shape[1], matrix.shape[1])), 0.0, 0.0
    for span in omic.spans():
        block = matrix.linear(span)
        gaps, values = take_gaps(block), stored_values(block)
        if normalisation.recipe in DEPTH_REMOVED:
            values /= by_row(block, np.maximum(totals(block, 1), 1e-9).astype(np.float32))
        observed, total = block.shape[0] - (0 if gaps is None else totals(gaps, 0)), totals(block, 0)
        if gaps is not None:
            values += stored_values(gaps) * by_column(block, total / np.maximum(observed, 1))
        products += (block.T @ contrasts[span]).T
        sums, counts = sums + total, counts + observed
    # Terms are in deviations, so this leaves alone what only a sample or two tell from the groups.
    effects = np.linalg.solve(contrasts.T @ contrasts + np.eye(terms.shape[1]), products)
    if matrix.is_divided:
        effects /= np.maximum(sums / np.maximum(counts, 1), 1e-30)
    return replace(omic, values=replace(matrix, effects=effects.astype(np.float32)))


def _terms(design: pd.DataFrame) -> np.ndarray:
    """A column for each batch and covariate, centred and of deviation 1; a missing value is the mean."""
    terms = pd.get_dummies(design, dtype=float).astype(float)
    return ((terms - terms.mean()) / terms.std()).fillna(0).to_numpy(dtype=np.float32)
