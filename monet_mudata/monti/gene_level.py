"""One omic as genes scaled to 0..1: fitted once, then applied to any samples."""

import threading
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp

from .._runtime.compiled import kernel
from ..omics.gaps import GapRules
from ..omics.matrix import (
    Block,
    Omic,
    dense,
    name_order,
    stored_values,
    take_gaps,
    totals,
    without,
)
from ..omics.normalise import (
    DEPTH_REMOVED,
    FEWEST_TO_NORMALISE,
    LOGGED,
    Depth,
    Normalisation,
    fit_normalisation,
)
from ..omics.notes import describe_gap_rules, name_outliers
from ..omics.scales import Scale
from ..omics.scaling import fit_scaling

Mean = Literal["arithmetic", "geometric"]

ROWS_RANKED = 50
RANGE_BITS = 5  # an extreme moves by under 1/32 of its gene's range

_lookup = threading.Lock()


class Recipe(NamedTuple):
    """How to prepare an omic; None leaves a step to the data."""

    mean: Mean
    log: bool | None
    quantile: bool | None


@dataclass(frozen=True)
class GeneLevel:
    """The fitted steps, in order: gaps, depth, mean over a gene's features, log, quantiles, 0..1."""

    name: str
    scale: Scale
    gap_rules: GapRules
    features: np.ndarray
    feature_means: np.ndarray  # stand in for missing features, so that a gene's level does not shift
    genes: np.ndarray  # positions among the tensor's genes
    pairs: np.ndarray  # positions in `features` and `genes`
    mean: str
    depth: Depth | None
    log: bool
    unit: float  # what counts as 1 in log2(x + 1)
    quantiles: np.ndarray  # empty without quantile normalisation
    low: np.ndarray
    span: np.ndarray  # NaN for a gene that did not vary, which masks it
    shift: tuple[np.ndarray, np.ndarray] | None = None  # a query's scale and offset, which are never stored

    def transform(self, omic: Omic, rows: np.ndarray) -> np.ndarray:
        """The samples at `rows` x `genes`, in 0..1 with NaN for what is missing."""
        values = dense(self.genes_of(omic).rows(rows))
        return self.scaled(
            self.ranked(values if self.shift is None else values * self.shift[0] + self.shift[1])
        )

    def genes_of(self, omic: Omic) -> Omic:
        """The same up to the log. Genes are named by their places."""
        return with_features(omic, self.features).computed(
            lambda block, _: self.averaged(self.gap_rules.apply(block)[0]),
            pd.RangeIndex(len(self.genes)).astype(str),
            is_sparse=False,
        )

    def scaled(self, values: np.ndarray) -> np.ndarray:
        values -= self.low
        values /= self.span
        return np.clip(values, 0, 1, out=values)

    def ranked(self, values: np.ndarray) -> np.ndarray:
        if len(self.quantiles):
            for row in values:
                _assign_quantiles(row, np.argsort(row), self.quantiles)
        return values

    def averaged(self, block: Block) -> np.ndarray:
        """Features to genes, logged if need be. Overwrites `block`."""
        if self.log:  # batch correction leaves a few values below zero
            np.maximum(stored_values(block), 0, out=stored_values(block))
        missing = take_gaps(block)
        filled = None if missing is None else missing @ sp.diags(self.feature_means)
        if self.depth is not None:
            self.depth.remove(block, missing)
        shares = self._shares()
        parts = [block] if filled is None else [block, filled]
        for part in parts if self.log and self.mean == "geometric" else []:
            self._log(stored_values(part))
        values = np.ascontiguousarray(sum(dense(part @ shares) for part in parts), dtype=np.float32)
        if missing is not None:
            links = shares.sign()
            values[dense(missing @ links) == totals(links, 0)] = np.nan
        return self._log(values) if self.log and self.mean == "arithmetic" else values

    def _log(self, values: np.ndarray) -> np.ndarray:
        return np.log2(values / np.float32(self.unit) + 1, out=values)

    def _shares(self) -> sp.csr_matrix:
        feature, gene = self.pairs.T
        weights = (1 / np.bincount(gene)[gene]).astype(np.float32)
        return sp.csr_matrix((weights, (feature, gene)), shape=(len(self.features), len(self.genes)))


def fit_gene_level(
    omic: Omic, rows: np.ndarray, pairs: pd.DataFrame, genes: pd.Index, recipe: Recipe
) -> tuple[GeneLevel, np.ndarray]:
    """Fit the steps on the samples at `rows`; also return those samples transformed."""
    features, feature_at = np.unique(pairs["feature"].to_numpy(dtype=object), return_inverse=True)
    own_genes, gene_at = np.unique(positions(genes, pairs["gene"]), return_inverse=True)
    order = name_order(omic.samples[rows])
    block = with_features(omic, features).rows(rows[order])
    judged, block, is_stray = fit_normalisation(omic.name, pd.Index(features), block, None)
    log = judged.scale.is_linear and judged.recipe in LOGGED if recipe.log is None else recipe.log
    if log and not judged.scale.can_be_logged:
        raise ValueError(
            f"Omic {omic.name!r} has negative values, which have no log. Leave `log` unset for it."
        )
    known = block.copy()
    missing = take_gaps(known)
    counts = np.full(len(features), len(rows)) - (0 if missing is None else totals(missing, 0))
    # A feature that no fitted sample has is never read, unless it is all that its gene has.
    keep = (counts[feature_at] > 0) | (np.bincount(gene_at, counts[feature_at])[gene_at] == 0)
    mostly_zero = np.count_nonzero(stored_values(known)) < counts.sum() / 2
    nothing = np.empty(0, np.float32)
    level = GeneLevel(
        name=omic.name,
        scale=judged.scale,
        gap_rules=judged.gap_rules,
        features=features,
        feature_means=(totals(known, 0) / np.maximum(counts, 1)).astype(np.float32),
        genes=own_genes,
        pairs=np.column_stack([feature_at, gene_at])[keep].astype(np.int32),
        mean=recipe.mean,
        depth=None,
        log=log,
        unit=judged.unit,
        quantiles=nothing,
        low=nothing,
        span=nothing,
    )
    del known
    wants_quantiles = recipe.quantile
    if wants_quantiles is None:
        wants_quantiles = not mostly_zero and _is_finely_graded(level.averaged(block[:ROWS_RANKED].copy()))
    # Quantiles remove depth too, unless most values tie at zero.
    has_depth = log and judged.recipe in DEPTH_REMOVED and len(features) >= FEWEST_TO_NORMALISE
    if has_depth and (mostly_zero or (recipe.quantile is None and not wants_quantiles)):
        level = replace(level, depth=Depth.fit(block))
    values = level.averaged(block)
    is_outlier = fit_scaling(values, is_stray, Normalisation(judged.scale, "zscore"), select=True)[2]
    name_outliers(omic, rows[order][is_outlier])
    describe_gap_rules(omic, features, judged.gap_rules)
    # Ranks would make a constant gene vary with the others.
    varies = _varies(without(values, is_outlier))
    if wants_quantiles and varies.any():
        level = replace(level, quantiles=_mean_quantiles(without(values, is_outlier)))
    ranked = without(level.ranked(values), is_outlier)
    low, high = np.fmin.reduce(ranked), np.fmax.reduce(ranked)
    low, span = rounded_range(low, np.where(varies & _varies(ranked), high - low, np.float32(np.nan)))
    level = replace(level, low=low, span=span)
    return level, level.scaled(values)[np.argsort(order)]


def rounded_range(low: np.ndarray, span: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each gene's extremes moved inward to round numbers, since they are single samples' exact values."""
    step = np.exp2(np.floor(np.log2(span, dtype=float)) - RANGE_BITS)
    first, last = np.ceil(low / step), np.floor((low + span.astype(float)) / step)
    return np.nan_to_num(first * step).astype(np.float32), ((last - first) * step).astype(np.float32)


def positions(index: pd.Index, names: Any) -> np.ndarray:
    """`index.get_indexer`, whose first call builds a table and must not meet another thread's."""
    with _lookup:
        return index.get_indexer(names)


def with_features(omic: Omic, features: np.ndarray) -> Omic:
    """The omic of the named features. A repeated name is averaged, and an absent one is NaN."""
    target = pd.Index(features).get_indexer(omic.features.astype(str))
    source = np.flatnonzero(target >= 0)
    counts = np.bincount(target[source], minlength=len(features))
    weights = (1 / counts[target[source]]).astype(np.float32)
    pick = sp.csr_matrix((weights, (source, target[source])), shape=(len(target), len(features)))

    def picked(block: Block, _: np.ndarray) -> Block:
        if counts.all():
            return block @ pick
        return np.where(counts == 0, np.nan, dense(block @ pick))

    return omic.computed(picked, pd.Index(features), is_sparse=omic.is_sparse and bool(counts.all()))


def _varies(values: np.ndarray) -> np.ndarray:
    """For each gene, whether its range is more than rounding."""
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    return high - low > 1e-6 * np.maximum(abs(low), abs(high))


def _is_finely_graded(values: np.ndarray) -> bool:
    """Whether a typical sample has enough distinct values for its quantiles to mean something."""
    rows = (row[~np.isnan(row)] for row in values)
    distinct = [len(np.unique(row)) for row in rows if len(row)]
    return bool(distinct) and bool(np.median(distinct) >= FEWEST_TO_NORMALISE)


def _mean_quantiles(values: np.ndarray) -> np.ndarray:
    """The mean of the samples' sorted values; a sample with missing genes is stretched to full length."""
    grid = np.linspace(0, 1, values.shape[1])
    total, n_samples = np.zeros(len(grid)), 0
    for row in values:
        if len(known := np.sort(row[~np.isnan(row)])):
            total += np.interp(grid, np.linspace(0, 1, len(known)), known)
            n_samples += 1
    return total / n_samples


@kernel
def _assign_quantiles(row: np.ndarray, order: np.ndarray, quantiles: np.ndarray) -> None:
    """Replace each value by the quantile at its rank. Ties take their mean rank, and NaN (last) stays."""
    n_known = len(row) - np.isnan(row).sum()
    first = 0
    while first < n_known:
        last = first
        while last + 1 < n_known and row[order[last + 1]] == row[order[first]]:
            last += 1
        position = (first + last) / 2 / (n_known - 1) if n_known > 1 else 0.5
        position *= len(quantiles) - 1
        below = int(position)
        above = min(below + 1, len(quantiles) - 1)
        value = quantiles[below] + (position - below) * (quantiles[above] - quantiles[below])
        for at in range(first, last + 1):
            row[order[at]] = value
        first = last + 1
