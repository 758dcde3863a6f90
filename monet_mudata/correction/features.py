"""An omic's features without the effects of its batches and covariates, on the scale on which they came.

Figures and MONTI then prepare them as they would the user's own matrix. Effects are estimated within groups
and given the protected columns, so that the differences between those remain.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from .._runtime.deferred import Deferred, results
from ..omics.matrix import Block, Omic, by_column, by_row, dense, is_thin, stored_values, take_gaps, totals
from ..omics.normalise import DEPTH_REMOVED, Normalisation, normalisation_of
from ..omics.scales import PREVIEW_SAMPLES
from ..omics.terms import design_matrix

LEAST_FACTOR = 0.1  # an effect that takes nearly all of a feature leaves too little to restore
CHUNK_VALUES = 2**22


@dataclass(frozen=True)
class _Scale:
    """Counts and intensities are divided by their effects, which keeps their zeros; so are the logs of thin
    counts, beneath the log. Other values are shifted."""

    normalisation: Normalisation
    is_logged_counts: bool

    @property
    def is_divided(self) -> bool:
        return self.normalisation.scale.is_linear or self.is_logged_counts

    def linear(self, block: Block) -> Block:
        """On the scale on which the effects act."""
        block = self.normalisation.gap_rules.apply(block)[0]
        if self.is_logged_counts:
            np.expm1(stored_values(block), out=stored_values(block))
        return block if self.is_divided else dense(block)

    def corrected(self, block: Block, terms: np.ndarray, effects: np.ndarray) -> Block:
        """`effects` are terms x features, and relative to the feature's mean where values are divided."""
        block, step = self.linear(block), max(CHUNK_VALUES // effects.shape[1], 1)
        for start in range(0, len(terms), step):
            moves = terms[start : start + step] @ effects
            if isinstance(block, np.ndarray):
                values = block[start : start + step]
            else:
                ends = block.indptr[start : start + step + 1]
                values, owners = block.data[ends[0] : ends[-1]], np.arange(len(moves)).repeat(np.diff(ends))
                moves = moves[owners, block.indices[ends[0] : ends[-1]]]
            if self.is_divided:
                values /= np.maximum(1 + moves, LEAST_FACTOR)
            else:
                values -= moves
        if self.is_logged_counts:
            np.log1p(stored_values(block), out=stored_values(block))
        return block


def without_effects(omic: Omic, groups: np.ndarray) -> Omic:
    """`groups` has a code for each row, or -1. An omic of 0 and 1 is left as it is."""
    if not omic.terms.removed or (normalisation := normalisation_of(omic)).scale.kind == "binary":
        return omic
    is_log = not normalisation.scale.is_linear and normalisation.scale.can_be_logged
    scale = _Scale(normalisation, is_log and is_thin(omic.drawn(PREVIEW_SAMPLES)))
    terms = design_matrix(omic.terms.removed, len(groups))
    effects = _effects(
        omic, scale, _contrasts(terms, groups, design_matrix(omic.terms.protected, len(groups)))
    )
    stays_sparse = omic.is_sparse and scale.is_divided and not normalisation.gap_rules.zeros_are_missing
    return omic.computed(
        lambda block, rows: scale.corrected(block, terms[rows], effects),
        omic.features,
        is_sparse=stays_sparse,
    )


def _contrasts(terms: np.ndarray, groups: np.ndarray, protected: np.ndarray) -> np.ndarray:
    """What the groups and the protected columns leave of the terms. Without any group, all are one."""
    both = pd.DataFrame(np.hstack([terms, protected]))
    is_counted = (groups >= 0) | (groups < 0).all()
    centred = (both - both.groupby(groups).transform("mean")).to_numpy() * is_counted[:, None]
    terms, protected = np.split(centred, [terms.shape[1]], axis=1)
    return terms - protected @ np.linalg.lstsq(protected, terms, rcond=1e-4)[0]


def _effects(omic: Omic, scale: _Scale, contrasts: np.ndarray) -> np.ndarray:
    def summed(own: np.ndarray, block: Block) -> np.ndarray:
        block = scale.linear(block)
        gaps, values = take_gaps(block), stored_values(block)
        if scale.normalisation.recipe in DEPTH_REMOVED:
            values /= by_row(block, np.maximum(totals(block, 1), 1e-9).astype(np.float32))
        observed, total = block.shape[0] - (0 if gaps is None else totals(gaps, 0)), totals(block, 0)
        if gaps is not None:
            values += stored_values(gaps) * by_column(block, total / np.maximum(observed, 1))
        return np.vstack([(block.T @ own).T, total, np.broadcast_to(observed, total.shape)])

    found = sum(
        results([Deferred(summed, contrasts[span], block) for span, block in omic.blocks()]), np.zeros(())
    )
    products, (sums, counts) = found[:-2], found[-2:]
    # The ridge leaves alone what only a sample or two tell from the groups.
    effects = np.linalg.solve(contrasts.T.astype(float) @ contrasts + np.eye(len(products)) / 4, products)
    if scale.is_divided:
        effects /= np.maximum(sums / np.maximum(counts, 1), 1e-30)
    return effects.astype(np.float32)
