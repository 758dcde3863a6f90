"""Fit each omic's preparation, and give its samples coordinates."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from .imputation import factors_of, fill_gaps, fit_factors
from .matrix import Block, Omic, stored_values, totals
from .normalise import SCALED_TO_TOTAL, fit_normalisation, rows_by_name
from .projection import Coordinates, Projection, Standardised, is_measured, name_wild_samples
from .reduction import fit_components, log_depth
from .scaling import fit_scaling, squared_distances

MOST_SAMPLES_FITTED = 10_000
MOST_VALUES_FITTED = 2**27


@dataclass(frozen=True)
class Prepared:
    projection: Projection
    coordinates: Coordinates
    is_correlated: bool = True  # whether any component stands above noise
    # The share of the coordinates that is not noise, squared, as edges join two samples.
    reliability: float = 1.0


def prepare(omic: Omic, recipe: str | None, *, reduce: bool) -> Prepared:
    """Preprocess by `recipe`, or by the rule; `reduce` goes on to principal components."""
    rows, block = rows_by_name(omic, _most_rows(omic, omic.is_sparse))
    projection, fitted, depth = _fit_standardisation(omic, block, recipe, select=True)
    del block
    is_correlated, reliability = True, 1.0
    if reduce and len(projection.centre):
        tame = fitted.block[~fitted.is_wild] if fitted.is_wild.any() else fitted.block
        loadings, stretch, is_correlated, reliability = fit_components(
            tame,
            projection.centre,
            depth,
            is_embedding=projection.recipe == "embedding",
            is_binary=projection.normalisation.scale.kind == "binary",
        )
        projection = replace(projection, loadings=loadings, stretch=stretch)
        if not projection.factors.size:  # for the gaps of later samples
            total = squared_distances(tame[:500], projection.centre).mean()
            variances = (tame[:500] @ loadings).var(axis=0)
            projection = replace(projection, factors=factors_of(loadings, variances, total))
    if len(rows) < len(omic.samples):
        del fitted
        return Prepared(projection, projection.transform(omic), is_correlated, reliability)
    rows = rows[fitted.rows]
    name_wild_samples(omic, np.sort(rows[fitted.is_wild]))
    order = np.argsort(rows)
    values, residuals = projection.project(fitted)
    coordinates = Coordinates(rows[order], values[order], residuals[order])
    return Prepared(projection, coordinates, is_correlated, reliability)


def features_as_samples(omic: Omic, recipe: str | None) -> tuple[Omic, str]:
    """The omic transposed, and the recipe by which features were first made patterns rather than levels."""
    block = rows_by_name(omic, _most_rows(omic, is_sparse=False))[1]
    projection, fitted, _ = _fit_standardisation(omic, block, recipe, select=False)
    patterns = projection.project(fitted)[0][~fitted.is_wild].T
    if not len(patterns):
        raise ValueError(f"Every feature of omic {omic.name!r} is constant. Leave it out with `mods`.")
    features = omic.features[projection.scaling.kept]
    return Omic(omic.name, patterns, features, pd.RangeIndex(patterns.shape[1])), projection.recipe


def _most_rows(omic: Omic, is_sparse: bool) -> int:
    affordable = MOST_SAMPLES_FITTED if is_sparse else max(MOST_VALUES_FITTED // len(omic.features), 1000)
    return min(MOST_SAMPLES_FITTED, affordable)


def _fit_standardisation(
    omic: Omic, block: Block, recipe: str | None, select: bool
) -> tuple[Projection, Standardised, np.ndarray | None]:
    """The projection without loadings, what it makes of the block, and any log depths of tame samples."""
    recipe = "embedding" if recipe is None and omic.is_embedding else recipe
    normalisation, block, is_stray = fit_normalisation(omic.name, omic.features, block, recipe)
    rows = np.flatnonzero(is_measured(block, normalisation.recipe) | is_stray)
    block = block if len(rows) == block.shape[0] else block[rows]
    depth = log_depth(block) if normalisation.recipe in SCALED_TO_TOTAL else None
    scaling, scaled, is_wild = fit_scaling(
        normalisation.rescale(block), is_stray[rows], normalisation, select
    )
    tame = np.flatnonzero(~is_wild) if is_wild.any() else slice(None)
    projection = Projection(
        omic.features.astype(str).to_numpy(dtype=object), normalisation, scaling, scaling.centre
    )
    if np.isnan(stored_values(scaled[tame])).any():
        factors = fit_factors(scaled[tame], scaling.centre, np.random.default_rng(0))
        projection = replace(projection, factors=factors)
    n_gaps = fill_gaps(scaled, scaling.centre, projection.factors)
    centre = (totals(scaled[tame], 0) / max(np.count_nonzero(~is_wild), 1)).astype(np.float32)
    fitted = Standardised(rows, scaled, n_gaps, is_wild)
    return replace(projection, centre=centre), fitted, None if depth is None else depth[tame]
