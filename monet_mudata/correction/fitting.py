"""The corrections of all omics, fitted together."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .._runtime.sampling import draw_evenly
from ..omics.space import Space, View, squared_lengths
from ..omics.terms import Terms, design_matrix
from .batches import fit_batches
from .model import Correction, Slope, codes_among

MOST_FITTED = 10_000


def fit_corrections(views: Sequence[View], terms: Sequence[Terms], n_samples: int) -> dict[str, Correction]:
    """Also corrects the views' values, in place."""
    rng = np.random.default_rng(0)  # like the rest of the preparation, the same whatever seed a run has
    found = {}
    for view, own in zip(views, terms, strict=True):
        if not (own.removed and view.values.size):
            continue
        length = squared_lengths(view.values).mean()
        matrix = design_matrix(own.covariates, len(view.values))
        effects = np.linalg.lstsq(matrix, view.values)[0]
        slopes = {
            name: Slope(np.nanmean(values), effect / np.float32(np.nanstd(values, ddof=1) or 1))
            for (name, values), effect in zip(own.covariates.items(), effects, strict=True)
        }
        correction = Correction(slopes, {}, np.zeros(view.values.shape[1], np.float32), 1)
        correction.apply(view.values, own)
        for column, labels in own.batches.items():
            names = labels.categories.sort_values()
            codes = codes_among(labels, names)
            order = np.argsort(view.positions)
            rows = order[codes[order] >= 0]
            rows = rows[draw_evenly(codes[rows], MOST_FITTED)]
            space = Space([view.values[rows]], view.residuals[rows, None], np.ones((len(rows), 1), bool))
            correction.batches[column] = names, fit_batches(space, codes[rows], len(names), [0], rng)[0]
            correction.batches[column][1].remove(view.values, codes)
        centre = view.values.mean(axis=0)
        scale = float(np.sqrt(length / max(squared_lengths(view.values - centre).mean(), 1e-12 * length)))
        Correction({}, {}, centre, scale).apply(view.values, own)
        found[view.name] = replace(correction, centre=centre, scale=scale)
    return found
