"""The judgements that pick an omic's normalisation, and the normalisations themselves."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from .._runtime.messages import examples
from .._runtime.parallel import one_blas_thread
from .gaps import GapRules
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
from .notes import describe_gap_rules
from .scales import PREVIEW_SAMPLES, Scale, column_quantiles, is_graded, judge_scale, preview

RECIPES = {
    "counts": "scaled to one total, logged and z-scored",
    "panel": "logged, centred within each sample and z-scored",
    "peaks": "scaled to one total, logged and weighted by rarity",
    "log": "logged and z-scored",
    "zscore": "z-scored",
    "center": "centred",
    "embedding": "used as it is",
}
SCALED_TO_TOTAL = ("counts", "peaks")
DEPTH_REMOVED = (*SCALED_TO_TOTAL, "panel")
LOGGED = (*DEPTH_REMOVED, "log")

LARGEST_PANEL = 500
# The total of fewer features than this is signal: of fewer counted ones, and of fewer of any other kind.
FEWEST_COUNTED = 5
FEWEST_TO_NORMALISE = 100
EVEN_TOTALS = 0.15  # the interquartile range over the median
LARGEST_SHARE_OF_DEPTH = 0.02
GENOMIC_INTERVAL = r"[\w.]+[:_-]\d+[-_]\d+"
SAMPLES_JUDGED = 2000


def choose_recipe(block: Block, shown: np.ndarray, scale: Scale, features: pd.Index) -> str:
    """From some rows of an omic and their preview. docs/preparation.md gives the rule as a table."""
    if scale.kind != "binary" and not scale.is_linear:
        return "zscore"
    thin = is_thin(block)
    if thin and features[:200].astype(str).str.fullmatch(GENOMIC_INTERVAL).mean() > 0.5:
        return "peaks"
    if scale.kind == "binary":
        return "center"
    if not thin and (is_graded(shown, scale) or _needs_no_log(shown)):
        return "zscore"
    if not _has_depth(block, scale):
        return "log"
    # Centring the logs removes depth only from values that grow with it. Antibodies have a background,
    # while most counts of a targeted RNA panel are zero at any depth.
    is_mostly_zero = thin or (scale.kind == "counts" and np.mean(shown == 0) > 0.5)
    return "panel" if block.shape[1] <= LARGEST_PANEL and not is_mostly_zero else "counts"


def _has_depth(block: Block, scale: Scale) -> bool:
    """Whether the samples' totals vary for technical reasons. TPM and proportions have one total already."""
    if scale.kind == "counts":
        return block.shape[1] >= FEWEST_COUNTED
    rows = block[:PREVIEW_SAMPLES]
    low, high = np.quantile(totals(with_values(rows, np.nan_to_num(stored_values(rows))), 1), [0.1, 0.9])
    return block.shape[1] >= FEWEST_TO_NORMALISE and high > 1.01 * low


def _needs_no_log(shown: np.ndarray) -> bool:
    """Whether the samples have about one total, and a log would only make the features more lopsided."""
    low, middle, high = column_quantiles(shown, [0.05, 0.5, 0.95])
    varies = high > low
    if not varies.any():
        return False
    clipped = np.clip(np.where(np.isnan(shown), middle, shown), low, high)[:, varies].clip(0).astype(float)
    # A few large features would make the total their own.
    sizes = clipped.mean(axis=0)
    levels = np.quantile(clipped @ (1 / np.maximum(sizes, np.quantile(sizes, 0.75))), [0.25, 0.5, 0.75])

    def skewness(features: np.ndarray) -> float:
        centred = features - features.mean(axis=0)
        squares = centred * centred
        return float(np.median(np.abs((squares * centred).mean(axis=0)) / squares.mean(axis=0) ** 1.5))

    is_even = levels[2] - levels[0] < EVEN_TOTALS * levels[1]
    return bool(is_even) and skewness(clipped) < skewness(np.log1p(clipped / _unit(shown)))


def _unit(shown: np.ndarray) -> float:
    """What counts as 1 in log(x + 1), which would leave proportions and other small numbers as they are."""
    positive = shown[shown > 0]
    typical = float(np.median(positive)) if len(positive) else 1.0
    return typical if typical < 0.5 else 1.0


@dataclass(frozen=True)
class Depth:
    """A sample's total over that of the typical sample, in the features that it has.

    The weights keep a few large features, such as haemoglobin or a column of library sizes, from deciding it.
    """

    profile: np.ndarray
    weights: np.ndarray

    @classmethod
    def fit(cls, block: Block) -> "Depth":
        block = with_values(block, stored_values(block).copy())
        gaps = take_gaps(block)
        sums = totals(block, 1)
        deepest = 10 * np.median(sums[sums > 0]) if sums.any() else 1.0
        damping = (deepest / np.maximum(sums, deepest)).astype(np.float32)
        stored_values(block)[...] *= by_row(block, damping)
        profile = totals(block, 0) / np.maximum(block.shape[0] - (0 if gaps is None else totals(gaps, 0)), 1)
        largest_share = max(LARGEST_SHARE_OF_DEPTH, 4 / (int(np.count_nonzero(profile)) or 1))
        cap = np.inf
        for _ in range(20):
            cap = largest_share * np.minimum(profile, cap).sum()
        weights = np.divide(cap, profile, out=np.ones_like(profile), where=profile > cap)
        return cls(profile.astype(np.float32), weights.astype(np.float32))

    def remove(self, block: Block, gaps: Block | None) -> None:
        """Scale the rows of a block whose gaps are zeroed, in place."""
        typical = self.profile * self.weights
        expected = typical.sum() - (0 if gaps is None else gaps @ typical)
        found = block @ self.weights
        factors = np.divide(expected, found, out=np.ones_like(found), where=found > 0)
        stored_values(block)[...] *= by_row(block, factors)


@dataclass(frozen=True)
class Normalisation:
    """Marks missing values, removes depth and takes logs, each sample on its own."""

    scale: Scale
    recipe: str
    gap_rules: GapRules = field(default_factory=GapRules)
    unit: float = 1.0
    depth: Depth | None = None  # for a panel, its profile is logged

    def of(self, omic: Omic) -> Omic:
        """The omic whose rows are normalised as they are read."""
        stays_sparse = self.recipe != "panel" and not self.gap_rules.zeros_are_missing
        return omic.computed(
            lambda block, _: self.rescale(self.gap_rules.apply(block)[0]),
            omic.features,
            is_sparse=omic.is_sparse and stays_sparse,
        )

    def rescale(self, block: Block) -> Block:
        """The steps after the gap rules, on a private block and in place where it can be. Gaps stay NaN."""
        if self.recipe not in LOGGED:
            return block
        block = dense(block) if self.recipe == "panel" else block
        values = stored_values(block)
        gaps = take_gaps(block)
        np.maximum(values, 0, out=values)
        if self.depth is not None and self.recipe in SCALED_TO_TOTAL:
            self.depth.remove(block, gaps)
        if self.unit != 1:
            values /= np.float32(self.unit)
        np.log1p(values, out=values)
        if self.depth is not None and self.recipe == "panel":
            expected = self.depth.profile.sum() - (0 if gaps is None else gaps @ self.depth.profile)
            observed = block.shape[1] - (0 if gaps is None else totals(gaps, 1))
            values -= by_row(block, (totals(block, 1) - expected) / np.maximum(observed, 1))
        if gaps is not None:
            values[stored_values(gaps) > 0] = np.nan
        return block


def fit_normalisation(
    omic: str, features: pd.Index, block: Block, recipe: str | None
) -> tuple[Normalisation, Block, np.ndarray]:
    """Fit on a private block in `name_order`; also return what the gap rules make of that block."""
    if recipe is not None and recipe not in RECIPES:
        raise ValueError(f"`preprocessing` must be one of {examples(RECIPES, len(RECIPES))}, not {recipe!r}.")
    shown = preview(block, features)
    scale = judge_scale(shown)
    if recipe == "embedding":
        return Normalisation(scale, recipe), block, np.zeros(block.shape[0], bool)
    if recipe in LOGGED and not scale.can_be_logged:
        raise ValueError(f"Omic {omic!r} has negative values, so preprocessing={recipe!r} cannot log it.")
    gap_rules = GapRules.fit(block, shown, scale, features)
    block, is_outlier = gap_rules.apply(block)
    if scale.is_linear:
        shown = preview(block, features)
    recipe = recipe or choose_recipe(block, shown, scale, features)
    unit, depth = _unit(shown) if recipe in LOGGED else 1.0, None
    if recipe in SCALED_TO_TOTAL:
        depth = Depth.fit(block)
    elif recipe == "panel":
        profile = feature_moments(with_values(block, np.log1p(stored_values(block).clip(0) / unit)))[0]
        depth = Depth(profile.astype(np.float32), np.ones(len(profile), np.float32))
    return Normalisation(scale, recipe, gap_rules, unit, depth), block, is_outlier


def normalisation_of(omic: Omic, recipe: str | None = None) -> Normalisation:
    """For those who need no more of the preparation than this first step."""
    block = omic.drawn(SAMPLES_JUDGED)
    with one_blas_thread:  # as in a run, whatever the number of cores
        normalisation = fit_normalisation(omic.name, omic.features, block, recipe)[0]
    describe_gap_rules(omic, np.asarray(omic.features), normalisation.gap_rules)
    return normalisation
