"""The features that are kept, their z-scores, and the gross outliers that have no part in either."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.distance import cdist

from .matrix import (
    Block,
    by_column,
    dense,
    feature_moments,
    stored_values,
    take_columns,
    totals,
    with_values,
    without,
)
from .normalise import Normalisation

MOST_FEATURES = 3000
MOST_PEAKS = 50_000
CAP_IN_DEVIATIONS = 10
# A gross outlier is this many times as far from the centre as the upper quartile. Without a cap on each
# feature, as in an embedding, a rare cell type can be much farther out.
OUTLIER_DISTANCE = 5
OUTLIER_UNCAPPED_DISTANCE = 50
SMALLEST_GROUP = 5
MOST_OUTLIER_SHARE = 0.05
FEWEST_TO_DIFFER = 20  # features, in which two real samples are never exact copies


@dataclass(frozen=True)
class Scaling:
    """All but `kept` and `farthest` have a value for each kept feature."""

    kept: np.ndarray
    means: np.ndarray
    spreads: np.ndarray
    floors: np.ndarray
    ceilings: np.ndarray
    farthest: float = np.inf  # the squared distance from the centre beyond which a sample is a gross outlier

    @property
    def centre(self) -> np.ndarray:
        return self.means / self.spreads

    @property
    def is_capped(self) -> bool:
        return bool(np.isfinite(self.ceilings).any())

    def apply(self, normalised: Block) -> Block:
        """A copy of the kept features, capped and scaled. Not centred, so that sparse stays sparse."""
        block = take_columns(normalised, self.kept)
        values = stored_values(block)
        if self.is_capped:
            np.minimum(values, by_column(block, self.ceilings), out=values)
            np.maximum(values, by_column(block, self.floors), out=values)
        values /= by_column(block, self.spreads)
        return block


def fit_scaling(
    normalised: Block, is_stray: np.ndarray, normalisation: Normalisation, select: bool
) -> tuple[Scaling, Block, np.ndarray]:
    """The scaling, the block that it makes, and the outliers, of which `is_stray` are known beforehand."""
    is_outlier = is_stray.copy()
    for remaining in (2, 1, 0):  # one gross outlier can hide a lesser one
        scaling = _moments(without(normalised, is_outlier), normalisation, select)
        scaled = scaling.apply(normalised)
        distances = squared_distances(scaled, scaling.centre)
        if normalisation.scale.kind == "binary" or not len(scaling.kept):
            break
        usual = float(np.quantile(distances, 0.75))
        farthest = (
            usual * (OUTLIER_DISTANCE if scaling.is_capped else OUTLIER_UNCAPPED_DISTANCE) ** 2 or np.inf
        )
        far = np.flatnonzero(distances > farthest)
        if 0 < len(far) <= max(MOST_OUTLIER_SHARE * len(distances), 2):
            far = far[_have_company(scaled[far], distances[far], scaling.centre)]
        if len(far):  # a long tail or a rare group, which the limit must take in
            farthest = 2 * float(distances[far].max())
        scaling = replace(scaling, farthest=farthest)
        if not remaining or not (distances[~is_outlier] > farthest).any():
            break
        is_outlier |= distances > farthest
    return scaling, scaled, is_stray | (distances > scaling.farthest)


def _moments(normalised: Block, normalisation: Normalisation, select: bool) -> Scaling:
    recipe = normalisation.recipe
    means, variances = feature_moments(normalised)
    kept = np.flatnonzero(variances > np.finfo(np.float32).tiny.astype(float) ** 2)
    most = MOST_PEAKS if recipe == "peaks" else MOST_FEATURES
    if select and recipe != "embedding" and len(kept) > most:
        # Features that came z-scored all tie, and are all kept.
        kept = np.flatnonzero(variances >= 0.999 * np.sort(variances)[-most])
    means, spreads = means[kept].astype(np.float32), np.sqrt(variances[kept]).astype(np.float32)
    reach = CAP_IN_DEVIATIONS * spreads
    if recipe in ("center", "embedding"):
        # No 0/1 feature deviates by more than a half, so one that does must not outweigh them.
        is_binary = recipe == "center" and normalisation.scale.kind == "binary"
        spreads, reach = np.maximum(2 * spreads * is_binary, 1), np.full_like(means, np.inf)
    elif recipe == "peaks" and len(kept):
        spreads = np.hypot(spreads, np.median(spreads))  # a peak seen twice is no marker
    # Zero stays zero, or sparse and dense matrices would differ.
    return Scaling(kept, means, spreads, np.minimum(means - reach, 0), np.maximum(means + reach, 0))


def squared_distances(scaled: Block, centre: np.ndarray) -> np.ndarray:
    """Each row's, from the centre. A missing value is taken to lie as far out as the row's others."""
    if isinstance(scaled, np.ndarray):
        offsets = scaled - centre
        squares = np.einsum("ij,ij->i", offsets, offsets).astype(float)
    else:
        squares = totals(with_values(scaled, scaled.data**2), 1) - 2 * (scaled @ centre) + centre @ centre
    if not np.isnan(squares).any():
        return np.maximum(squares, 0)
    values, middle = stored_values(scaled), by_column(scaled, centre).astype(float)
    missing = np.isnan(values)
    # Measured against a row of zeros, so that only the stored values count.
    changes = np.where(missing, 0, (values - middle) ** 2) - middle**2
    squares = np.maximum(totals(with_values(scaled, changes), 1) + np.square(centre, dtype=float).sum(), 0)
    n_known = scaled.shape[1] - totals(with_values(scaled, missing), 1)
    return squares * scaled.shape[1] / np.maximum(n_known, 1)


def _have_company(far: Block, distances: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """Which of the far samples form groups. Those are a rare kind of sample, and no outliers."""
    if len(distances) < SMALLEST_GROUP:
        return np.zeros(len(distances), bool)
    points = np.nan_to_num(dense(far) - centre)
    apart = cdist(points, points, "sqeuclidean")
    is_copy = apart == 0 if len(centre) >= FEWEST_TO_DIFFER else np.eye(len(apart), dtype=bool)
    return (~is_copy & (apart < distances[:, None] / 4)).sum(axis=1) >= SMALLEST_GROUP - 1
