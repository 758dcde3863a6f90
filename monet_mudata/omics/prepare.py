"""Fit each omic's preprocessing, and give its samples coordinates."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import scipy.sparse as sp

from .._runtime.messages import examples
from .components import noise_edge, principal_components
from .matrix import Block, Omic, dense, feature_moments, is_thin, stored_values, totals, with_values
from .normalise import RECIPES, Normalisation, choose_recipe
from .projection import Coordinates, Projection, is_measured
from .scales import detect_scale, value_range

MOST_SAMPLES_FITTED = 10_000
MOST_VALUES_FITTED = 2**27
MOST_FEATURES = 3000
MOST_PEAKS = 50_000
CAP_IN_DEVIATIONS = 10

FEWEST_COMPONENTS = 5
MOST_COMPONENTS = 30
MOST_DIMENSIONS = 50  # of an embedding, or of an omic whose features may be one
# Each component is divided by its deviation to this power, so that the first does not drown the rest.
FLATTENING = 0.2
DEPTH_CORRELATION = 0.9
LEAST_SIGNAL = 0.1
LONGEST_SAMPLE = 1.3  # times the median


@dataclass(frozen=True)
class Prepared:
    projection: Projection
    coordinates: Coordinates
    is_correlated: bool = True  # whether any component stands above noise
    reliability: float = (
        1.0  # the share of the coordinates that is not noise, squared, as edges join two samples
    )


def prepare(omic: Omic, recipe: str | None, *, reduce: bool) -> Prepared:
    """Preprocess by `recipe`, or by the rule; `reduce` goes on to principal components."""
    rows = rows_to_fit(omic)
    order = np.argsort(rows)
    block = omic.rows(rows[order])[np.argsort(order)]
    projection, block, depth = _fit_scaling(omic, block, recipe, select=True)
    is_correlated, reliability = True, 1.0
    if reduce and len(projection.kept):
        rng = np.random.default_rng(0)  # preprocessing is the same whatever seed a run has
        projection, is_correlated, reliability = _fit_components(projection, block, depth, rng)
    return Prepared(projection, projection.transform(omic), is_correlated, reliability)


def features_as_samples(omic: Omic, recipe: str | None) -> tuple[Omic, str]:
    """The omic transposed, and the recipe by which features were first made patterns rather than levels."""
    rows = np.sort(rows_to_fit(omic, is_dense=True))
    projection, block, _ = _fit_scaling(omic, omic.rows(rows), recipe, select=False)
    patterns = projection.project(block)[0].T
    if not len(patterns):
        raise ValueError(f"Every feature of omic {omic.name!r} is constant. Leave it out with `mods`.")
    transposed = Omic(omic.name, patterns, omic.features[projection.kept], pd.RangeIndex(patterns.shape[1]))
    return transposed, projection.recipe


def name_order(names: pd.Index) -> np.ndarray:
    """A shuffle that depends on the names alone, so that no result depends on the order of rows."""
    return np.argsort(pd.util.hash_array(names.to_numpy(dtype=object), categorize=False), kind="stable")


def rows_to_fit(omic: Omic, is_dense: bool = False) -> np.ndarray:
    is_dense = is_dense or not hasattr(omic.values, "format")
    affordable = max(MOST_VALUES_FITTED // len(omic.features), 1000) if is_dense else MOST_SAMPLES_FITTED
    return name_order(omic.samples)[: min(MOST_SAMPLES_FITTED, affordable)]


def _fit_scaling(
    omic: Omic, block: Block, recipe: str | None, select: bool
) -> tuple[Projection, Block, np.ndarray | None]:
    """The projection without loadings, the block that it makes, and each sample's log depth if it has one."""
    recipe = choose_recipe(omic, block) if recipe is None else recipe
    if recipe not in RECIPES:
        raise ValueError(f"`preprocessing` must be one of {examples(RECIPES, len(RECIPES))}, not {recipe!r}.")
    scale, extremes = detect_scale(block), value_range(block)
    normalisation = Normalisation.fit(recipe, block, omic.name)
    if not (measured := is_measured(block, recipe)).all():
        block = block[measured]
    depth = log_depth(block) if recipe in ("counts", "peaks") else None
    block = normalisation.apply(block)
    means, variances = feature_moments(block)
    kept = np.flatnonzero(variances > np.finfo(np.float32).tiny.astype(float) ** 2)
    most = MOST_PEAKS if recipe == "peaks" else MOST_FEATURES
    if select and recipe != "embedding" and len(kept) > most:
        # Features that came z-scored all tie, and are all kept.
        kept = np.flatnonzero(variances >= 0.999 * np.sort(variances)[-most])
    means, spreads = means[kept].astype(np.float32), np.sqrt(variances[kept]).astype(np.float32)
    ceilings = means + CAP_IN_DEVIATIONS * spreads
    if recipe in ("center", "embedding"):
        spreads, ceilings = np.ones_like(means), np.full_like(means, np.inf)
    elif recipe == "peaks" and len(kept):
        spreads = np.hypot(spreads, np.median(spreads))  # a peak seen twice is no marker
    nothing = np.empty((0, 0), np.float32)
    projection = Projection(
        *(omic.features.astype(str).to_numpy(dtype=object), scale, extremes, recipe, normalisation.profile),
        *(kept, means, ceilings, spreads, means / spreads, nothing, nothing.ravel()),
    )
    block = projection.standardise(block)
    centre = (totals(block, 0) / max(block.shape[0], 1)).astype(np.float32)
    return replace(projection, centre=centre), block, depth


def _fit_components(
    projection: Projection, block: Block, depth: np.ndarray | None, rng: np.random.Generator
) -> tuple[Projection, bool, float]:
    """The projection with its loadings, whether the features are correlated, and the reliability."""
    centre, is_embedding = projection.centre, projection.recipe == "embedding"
    block = sp.csr_matrix(block) if is_thin(block) else dense(block)  # so that storage changes nothing
    if isinstance(block, np.ndarray):
        block -= centre  # a large mean would cost float32 its precision
        centre = np.zeros_like(centre)
        if not is_embedding and projection.scale != "binary":
            _shorten_wild_samples(block)
    is_narrow = block.shape[1] <= 2 * MOST_DIMENSIONS and projection.scale != "binary"
    rank = MOST_DIMENSIONS if is_embedding or is_narrow else MOST_COMPONENTS
    loadings, sizes = principal_components(block, centre, rank, rng)
    strongest = sizes[0]
    if depth is not None and len(sizes) > 1:
        correlations = depth_correlations(block @ loadings.astype(np.float32), depth)
        strongest = (sizes * np.sqrt(1 - correlations**2)).max()  # what depth explains is no structure
        loadings, sizes = (
            loadings[:, correlations < DEPTH_CORRELATION],
            sizes[correlations < DEPTH_CORRELATION],
        )
    is_correlated, reliability, stretch = True, 1.0, np.ones(len(sizes))
    if not is_embedding:
        variances = feature_moments(block)[1]
        edge = noise_edge(block, centre, variances, rng)
        is_correlated = bool(strongest > edge)
        if is_correlated or not is_narrow:
            sizes = sizes[: np.clip(np.count_nonzero(sizes > edge), FEWEST_COMPONENTS, MOST_COMPONENTS)]
            unexplained = max(1 - (sizes**2).sum() / (block.shape[0] * variances.sum()), 0)
            reliability = (
                is_correlated * max(1 - unexplained * edge**2 / (sizes**2).mean(), LEAST_SIGNAL) ** 2
            )
        elif sizes[0] > np.sqrt(block.shape[0]) + np.sqrt(block.shape[1]) / 2:
            # A few features can hold groups without any correlation, so they stay, with little say.
            # Those that are less correlated than chance are someone's principal components.
            reliability = LEAST_SIGNAL**2
        stretch = sizes**-FLATTENING
    stretch *= np.sqrt(block.shape[0]) / np.linalg.norm(sizes * stretch)  # a mean squared length of 1
    loadings = loadings[:, : len(sizes)].astype(np.float32)
    fitted = replace(projection, loadings=loadings, stretch=stretch.astype(np.float32))
    return fitted, is_correlated, float(reliability)


def _shorten_wild_samples(centred: np.ndarray) -> None:
    """A few would otherwise take the components, and raise the noise edge over the real ones."""
    lengths = np.linalg.norm(centred, axis=1)
    if (longest := LONGEST_SAMPLE * np.median(lengths)) > 0:
        centred *= (longest / np.maximum(lengths, longest))[:, None]


def log_depth(counts: Block) -> np.ndarray:
    return np.log1p(totals(with_values(counts, stored_values(counts) > 0), 1))


def depth_correlations(scores: np.ndarray, depth: np.ndarray) -> np.ndarray:
    """Each column's absolute correlation with depth; 0 if either is constant."""
    scores, depth = scores - scores.mean(axis=0), depth - depth.mean()
    return np.abs(depth @ scores) / (np.linalg.norm(depth) * np.linalg.norm(scores, axis=0) * 1.0001 + 1e-6)
