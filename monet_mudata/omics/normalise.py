"""The rule that picks an omic's normalisation, and the normalisations themselves."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from .matrix import (
    Block,
    Omic,
    by_row,
    dense,
    feature_moments,
    is_thin,
    stored_values,
    take_gaps,
    totals,
    with_values,
)
from .scales import detect_scale

RECIPES = {
    "counts": "scaled to one total, logged and z-scored",
    "panel": "logged, centred within each sample and z-scored",
    "peaks": "scaled to one total, logged and weighted by rarity",
    "log": "logged and z-scored",
    "zscore": "z-scored",
    "center": "centred",
    "embedding": "used as it is",
}
DEPTH_REMOVED = ("counts", "panel", "peaks")
LOGGED = (*DEPTH_REMOVED, "log")

LARGEST_PANEL = 500
SMALLEST_PANEL = 5
LARGEST_GRADE = 10
EVEN_TOTALS = 0.1  # as a coefficient of variation
GENOMIC_INTERVAL = r"[\w.]+[:_-]\d+[-_]\d+"
SAMPLES_JUDGED = 2000


def choose_recipe(omic: Omic, block: Block) -> str:
    """The one rule, from some rows of the omic. docs/methods.md gives it as a table."""
    if omic.is_embedding:
        return "embedding"
    scale = detect_scale(block)
    if scale == "continuous":
        return "zscore"
    values = stored_values(block)
    thin = is_thin(block)
    if scale != "binary" and not thin and _needs_no_log(block):
        return "zscore"
    if scale == "intensities":
        return "log"
    if thin and pd.Index(omic.features[:200].astype(str)).str.fullmatch(GENOMIC_INTERVAL).mean() > 0.5:
        return "peaks"
    if scale == "binary":
        return "center"
    if not thin and np.nanmax(values) <= LARGEST_GRADE:
        return "zscore"  # genotypes, copy numbers and other grades
    if block.shape[1] < SMALLEST_PANEL:
        return "log"
    return "panel" if block.shape[1] <= LARGEST_PANEL and not thin else "counts"


def _needs_no_log(block: Block) -> bool:
    """Whether the samples have about one total, and a log would only make the features more lopsided."""
    step = -(-block.shape[1] // 300)
    values = dense(block[:500])
    values = values[:, np.flatnonzero(feature_moments(values)[1] > 0)]
    values = values[~np.isnan(values).all(axis=1)]
    if not values.size:
        return False
    levels = np.nanmean(values, axis=1)

    def skewness(features: np.ndarray) -> float:
        mean, variance = feature_moments(features)
        return float(
            np.median(np.abs(np.nanmean((features - mean) ** 3, axis=0)) / (variance + 1e-30) ** 1.5)
        )

    judged = values[:, ::step]
    return bool(levels.std() < EVEN_TOTALS * levels.mean()) and skewness(judged) < skewness(np.log1p(judged))


@dataclass(frozen=True)
class Normalisation:
    """Removes sequencing depth and takes logs, each sample on its own.

    `profile` is the typical sample, against which depth is judged over the features that a sample
    has, so that missing features do not shift the others.
    """

    recipe: str
    profile: np.ndarray

    @classmethod
    def fit(cls, recipe: str, block: Block, omic: str) -> "Normalisation":
        if recipe in LOGGED and np.nanmin(stored_values(block), initial=0) < 0:
            raise ValueError(f"Omic {omic!r} has negative values, so preprocessing={recipe!r} cannot log it.")
        profile = np.zeros(block.shape[1])
        if recipe == "panel":
            profile = feature_moments(with_values(block, np.log1p(stored_values(block))))[0]
        elif recipe in ("counts", "peaks"):
            profile = feature_moments(block)[0]
        return cls(recipe, profile.astype(np.float32))

    def apply(self, block: Block) -> Block:
        """Normalise a private block, in place where it can be. Gaps stay NaN."""
        if self.recipe not in LOGGED:
            return block
        block = dense(block) if self.recipe == "panel" else block
        values = stored_values(block)
        gaps = take_gaps(block)
        expected = self.profile.sum() - (0 if gaps is None else gaps @ self.profile)
        if self.recipe in ("counts", "peaks"):
            values *= by_row(block, (expected / np.maximum(totals(block, 1), 1e-9)).astype(np.float32))
        np.log1p(values, out=values)
        if self.recipe == "panel":
            observed = block.shape[1] - (0 if gaps is None else totals(gaps, 1))
            values -= by_row(block, (totals(block, 1) - expected) / np.maximum(observed, 1))
        if gaps is not None:
            values[stored_values(gaps) > 0] = np.nan
        return block


def normalised_blocks(omic: Omic) -> Iterator[tuple[slice, Block]]:
    """The whole omic, free of depth and logged where the rule says so, but not scaled."""
    n = len(omic.samples)
    judged = omic.rows(np.arange(0, n, -(-n // SAMPLES_JUDGED)))
    normalisation = Normalisation.fit(choose_recipe(omic, judged), judged, omic.name)
    return ((span, normalisation.apply(block)) for span, block in omic.blocks())
