"""The corrections of all omics, fitted together on a draw of the samples. docs/batches.md gives the steps."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .._runtime.sampling import draw_evenly
from ..omics.components import principal_components
from ..omics.reduction import LEAST_SIGNAL, MOST_DIMENSIONS
from ..omics.space import View, squared_lengths
from ..omics.terms import Terms
from .batches import refine
from .composition import find_groups
from .kinds import kinds_of_batches
from .model import Correction
from .regression import Regression

MOST_FITTED = 10_000


def fit_corrections(
    views: list[View], terms: Sequence[Terms], stretches: Sequence[np.ndarray], n_samples: int
) -> dict[str, Correction]:
    """Also corrects the views, in place. `stretches` are what their dimensions were multiplied by."""
    used = [omic for omic, view in enumerate(views) if view.values.size]
    terms = [terms[omic].sorted() for omic in used]
    if not any(own.removed for own in terms):
        return {}
    rng = np.random.default_rng(0)  # like the rest of the preparation, the same whatever seed a run has
    fits, bases = _drawn([views[omic] for omic in used], terms, n_samples, rng)
    kinds = np.zeros(fits[0].n, int)
    for fit in fits:
        for labels in fit.terms.batches.values():
            if not kinds.any():
                kinds[fit.rows] = kinds_of_batches(fit.points, labels.codes)
    fits = [fit.protecting(kinds) for fit in fits]
    groups, effects = find_groups(
        fits, [stretches[omic][: fit.points.shape[1]] for omic, fit in zip(used, fits, strict=True)], rng
    )
    fitted = refine(
        [fit.protecting(groups) for fit in fits], effects, groups * (kinds.max() + 1) + kinds, rng
    )
    corrections = {}
    for omic, own, correction, basis in zip(used, terms, fitted, bases, strict=True):
        if own.removed:
            view, before = views[omic], _variances(views[omic].values, stretches[omic])
            correction = _applied(correction if basis is None else correction.turned(basis), view.values, own)
            after = _variances(view.values, stretches[omic]) / correction.scale**2
            views[omic] = view._replace(reliability=_reliability(view.reliability, before, after))
            corrections[view.name] = correction
    return corrections


def _variances(values: np.ndarray, stretch: np.ndarray) -> np.ndarray:
    """Of the components as they were before they were stretched, from evenly spaced samples."""
    return values[:: max(len(values) // MOST_FITTED, 1)].var(axis=0, dtype=float) / stretch**2 + 1e-30


def _reliability(uncorrected: float, before: np.ndarray, after: np.ndarray) -> float:
    """The effects counted as signal, so an omic would gain weight by having them."""
    # A component that was all effect takes its noise with it.
    noise = (1 - uncorrected) * np.mean(after / before) * before.sum()
    return min(max(1 - float(noise / after.sum()), LEAST_SIGNAL), uncorrected)


def _drawn(
    views: Sequence[View], terms: Sequence[Terms], n_samples: int, rng: np.random.Generator
) -> tuple[list[Regression], list[np.ndarray | None]]:
    """Evenly from every combination of batches, and in a random order. Also the bases of wide views."""
    strata, is_measured = np.zeros(n_samples, int), np.zeros(n_samples, bool)
    for view, own in zip(views, terms, strict=True):
        is_measured[view.positions] = True
        for labels in own.batches.values():
            strata *= len(labels.categories) + 1
            strata[view.positions] += labels.codes.astype(int) + 1
            strata = np.unique(strata, return_inverse=True)[1]
    samples = rng.permutation(np.flatnonzero(is_measured)[draw_evenly(strata[is_measured], MOST_FITTED)])
    fits, bases = [], []
    for view, own in zip(views, terms, strict=True):
        at, rows = view.locate(samples, n_samples)
        points, basis = view.values[rows], None
        if points.shape[1] > MOST_DIMENSIONS:  # the paper's weightings take the features themselves
            basis = principal_components(points, points.mean(axis=0), MOST_DIMENSIONS, rng).loadings.astype(
                np.float32
            )
            points = points @ basis
        fits.append(Regression(points, at, len(samples), own[rows]))
        bases.append(basis)
    return fits, bases


def _applied(correction: Correction, values: np.ndarray, terms: Terms) -> Correction:
    """What is left is made as large as an omic without batches, so that it keeps its weight."""
    before = squared_lengths(values).mean(dtype=float)
    correction.apply(values, terms)
    centre = values.mean(axis=0, dtype=float).astype(np.float32)
    after = squared_lengths(values).mean(dtype=float) - centre @ centre
    scale = float(np.sqrt(before / max(after, 1e-12 * before, 1e-30)))
    Correction({}, {}, centre, scale).apply(values, terms)
    return replace(correction, centre=centre, scale=scale)
