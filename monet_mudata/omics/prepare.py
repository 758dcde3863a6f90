"""Fit each omic's preparation, and give its samples coordinates."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from .clr import as_counts, geometric_means
from .imputation import factors_of, fill_gaps, fit_factors, fit_gap_offsets
from .matrix import Block, Omic, by_column, has_gaps, name_order, stored_values, totals, without
from .normalise import SCALED_TO_TOTAL, fit_normalisation
from .notes import describe_gap_rules, name_outliers
from .projection import Coordinates, Projection, Standardised, is_measured
from .reduction import fit_components, log_depth
from .scales import judge_scale, preview
from .scaling import fit_scaling, squared_distances

MOST_SAMPLES_FITTED = 10_000
MOST_VALUES_FITTED = 2**27
ROWS_FOR_VARIANCES = 300


@dataclass(frozen=True)
class Prepared:
    projection: Projection
    coordinates: Coordinates
    is_correlated: bool = True  # whether any component stands above noise
    reliability: float = 1.0  # the share of the coordinates that is not noise


def prepare(omic: Omic, recipe: str | None, *, reduce: bool) -> Prepared:
    """Preprocess by `recipe`, or by the rule; `reduce` goes on to principal components."""
    rows = name_order(omic.samples)[: _most_rows(omic, omic.is_sparse)]
    projection, fitted, depth = _fit_standardisation(omic, omic.rows(rows), recipe, select=True)
    is_correlated, reliability = True, 1.0
    if reduce and len(projection.centre):
        tame = without(fitted.block, fitted.is_outlier)
        loadings, stretch, is_correlated, reliability = fit_components(
            tame,
            projection.centre,
            depth,
            is_embedding=projection.recipe == "embedding",
            is_binary=projection.normalisation.scale.kind == "binary",
        )
        projection = replace(projection, loadings=loadings, stretch=stretch)
        if not projection.factors.size:  # for the gaps of later samples
            some = tame[:ROWS_FOR_VARIANCES]
            total, variances = (
                squared_distances(some, projection.centre).mean(),
                (some @ loadings).var(axis=0),
            )
            projection = replace(projection, factors=factors_of(loadings, variances, total))
    if len(rows) < len(omic.samples):
        del fitted
        return Prepared(projection, projection.transform(omic), is_correlated, reliability)
    rows = rows[fitted.rows]
    name_outliers(omic, rows[fitted.is_outlier])
    order = np.argsort(rows)
    values, residuals = projection.project(fitted)
    coordinates = Coordinates(rows[order], values[order], residuals[order])
    return Prepared(projection, coordinates, is_correlated, reliability)


def features_as_samples(omic: Omic, recipe: str | None) -> tuple[Omic, str]:
    """The omic transposed, and the recipe by which features were first made patterns rather than levels."""
    block = omic.drawn(_most_rows(omic, is_sparse=False))
    projection, fitted, _ = _fit_standardisation(omic, block, recipe, select=False)
    patterns = projection.project(fitted)[0][~fitted.is_outlier].T
    if not len(patterns):
        raise ValueError(f"Every feature of omic {omic.name!r} is constant. Leave it out with `mods`.")
    features = omic.features[projection.scaling.kept]
    return Omic(
        omic.name, patterns, features, pd.RangeIndex(patterns.shape[1]), is_transposed=True
    ), projection.recipe


def _most_rows(omic: Omic, is_sparse: bool) -> int:
    affordable = MOST_SAMPLES_FITTED if is_sparse else max(MOST_VALUES_FITTED // len(omic.features), 1000)
    return min(MOST_SAMPLES_FITTED, affordable)


def _fit_standardisation(
    omic: Omic, block: Block, recipe: str | None, select: bool
) -> tuple[Projection, Standardised, np.ndarray | None]:
    """The projection without loadings, what it makes of the block, and any log depths of tame samples."""
    recipe = "embedding" if recipe is None and omic.is_embedding else recipe
    divisors = geometric_means(block) if recipe in (None, "panel") else np.empty(0, np.float32)
    given = judge_scale(preview(block, omic.features)) if divisors.size else None
    normalisation, block, is_stray = fit_normalisation(
        omic.name, omic.features, as_counts(block, divisors), "panel" if given else recipe
    )
    normalisation = replace(normalisation, scale=given or normalisation.scale)  # what a query must look like
    rows = np.flatnonzero(is_measured(block, normalisation.recipe) | is_stray)
    block = block if len(rows) == block.shape[0] else block[rows]
    depth = log_depth(block) if normalisation.recipe in SCALED_TO_TOTAL else None
    scaling, scaled, is_outlier = fit_scaling(
        normalisation.rescale(block), is_stray[rows], normalisation, select
    )
    if omic.deviations is not None and normalisation.recipe == "embedding":
        weights = (omic.deviations / omic.deviations.max())[scaling.kept].astype(np.float32)
        scaling = replace(scaling, spreads=scaling.spreads / weights)
        stored_values(scaled)[...] *= by_column(scaled, weights)
    projection = Projection(
        omic.features.astype(str).to_numpy(dtype=object),
        normalisation,
        scaling,
        scaling.centre,
        clr_divisors=divisors,
    )
    describe_gap_rules(omic, projection.features, normalisation.gap_rules)
    if has_gaps(tame := without(scaled, is_outlier)):
        factors = fit_factors(tame, scaling.centre, np.random.default_rng(0))
        offsets = fit_gap_offsets(tame, scaling, factors)
        projection = replace(projection, factors=factors, gap_offsets=offsets)
    n_gaps = fill_gaps(scaled, scaling.centre, projection.factors, projection.gap_offsets)
    centre = (totals(without(scaled, is_outlier), 0) / max(np.count_nonzero(~is_outlier), 1)).astype(
        np.float32
    )
    fitted = Standardised(rows, scaled, n_gaps, is_outlier)
    return replace(projection, centre=centre), fitted, None if depth is None else depth[~is_outlier]
