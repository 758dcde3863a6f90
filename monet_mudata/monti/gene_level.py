"""One omic as genes scaled to 0..1: fitted once, then applied to any samples."""

import threading
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp

from .._runtime.compiled import kernel
from .._runtime.messages import examples
from ..omics.matrix import BLOCK_VALUES, Block, Omic, dense, stored_values, take_gaps, totals
from ..omics.scales import LARGEST_LOGGED, detect_scale

Mean = Literal["arithmetic", "geometric"]

# The total and the distribution of a handful of genes are signal, which normalising would erase.
FEWEST_TO_NORMALISE = 100
# New samples must have at least this share of the features that the fit used.
LEAST_PRESENT = 0.5

_lookup = threading.Lock()


class Recipe(NamedTuple):
    """How to prepare an omic; None leaves a step to the data."""

    mean: Mean
    log: bool | None
    quantile: bool | None


@dataclass(frozen=True)
class GeneLevel:
    """The fitted steps, in order: depth, mean over a gene's features, log, quantiles, 0..1."""

    name: str
    scale: str  # what `detect_scale` saw in the fitted samples
    largest: float
    features: np.ndarray
    feature_means: np.ndarray  # stand in for missing features, so that a gene's level does not shift
    genes: np.ndarray  # positions among the tensor's genes
    pairs: np.ndarray  # positions in `features` and `genes`
    mean: str
    depth: bool
    log: bool
    quantiles: np.ndarray  # empty without quantile normalisation
    low: np.ndarray
    span: np.ndarray  # NaN for a gene that did not vary, which masks it

    def transform(self, omic: Omic, rows: np.ndarray) -> np.ndarray:
        """The samples at `rows` x `genes`, in 0..1 with NaN for what is missing."""
        return self.scaled(self.ranked(self.averaged(read_features(omic, rows, self.features))))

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
        if self.depth:
            expected = self.feature_means.sum() - (0 if filled is None else totals(filled, 1))
            depths = totals(block, 1)
            block = sp.diags((expected / np.where(depths > 0, depths, 1)).astype(np.float32)) @ block
        shares = self._shares()
        parts = [block] if filled is None else [block, filled]
        for part in parts if self.log and self.mean == "geometric" else []:
            _log(stored_values(part))
        values = np.ascontiguousarray(sum(dense(part @ shares) for part in parts), dtype=np.float32)
        if missing is not None:
            links = shares.sign()
            values[dense(missing @ links) == totals(links, 0)] = np.nan
        return _log(values) if self.log and self.mean == "arithmetic" else values

    def _shares(self) -> sp.csr_matrix:
        feature, gene = self.pairs.T
        weights = (1 / np.bincount(gene)[gene]).astype(np.float32)
        return sp.csr_matrix((weights, (feature, gene)), shape=(len(self.features), len(self.genes)))

    def require_comparable(self, omic: Omic) -> None:
        """Refuse new samples that lack most features, or are logged where the fitted ones were not."""
        present = pd.Index(self.features).isin(omic.features.astype(str))
        if present.mean() < LEAST_PRESENT:
            raise ValueError(
                f"Omic {self.name!r} has only {present.sum():,} of the {len(present):,} features of the "
                f"reference: it lacks {examples(self.features[~present])}, and has {examples(omic.features)}."
            )
        first = np.arange(min(len(omic.samples), 500))
        scale, largest = _describe(read_features(omic, first, self.features[present]))
        unlogged = ("counts", "intensities")
        # A few samples may fall on the other side of a threshold that the reference is close to.
        borderline = "counts" not in (scale, self.scale) and self.largest / 4 < largest < self.largest * 4
        whole_by_chance = scale == "counts" and not self.log and largest <= self.largest
        if (scale in unlogged) != (self.scale in unlogged) and not (
            scale == "binary" or borderline or whole_by_chance or np.isnan(largest)
        ):
            raise ValueError(
                f"Omic {self.name!r} holds {scale} values up to {largest:.4g}, but the reference held "
                f"{self.scale} values up to {self.largest:.4g}. Give it on the reference's scale; "
                "`layer` chooses another matrix."
            )


def fit_gene_level(
    omic: Omic, rows: np.ndarray, pairs: pd.DataFrame, genes: pd.Index, recipe: Recipe
) -> tuple[GeneLevel, np.ndarray]:
    """Fit the steps on the samples at `rows`; also return those samples transformed."""
    features, feature_at = np.unique(pairs["feature"].to_numpy(dtype=object), return_inverse=True)
    own_genes, gene_at = np.unique(positions(genes, pairs["gene"]), return_inverse=True)
    block = read_features(omic, rows, features)
    scale, largest = _describe(block)
    log = scale in ("counts", "intensities") if recipe.log is None else recipe.log
    if log and (stored_values(block) < 0).any():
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
        scale=scale,
        largest=largest,
        features=features,
        feature_means=(totals(known, 0) / np.maximum(counts, 1)).astype(np.float32),
        genes=own_genes,
        pairs=np.column_stack([feature_at, gene_at])[keep].astype(np.int32),
        mean=recipe.mean,
        depth=bool(log and scale == "counts" and mostly_zero and len(features) >= FEWEST_TO_NORMALISE),
        log=log,
        quantiles=nothing,
        low=nothing,
        span=nothing,
    )
    del known
    values = level.averaged(block)
    wants_quantiles = (
        not mostly_zero and _is_finely_graded(values) if recipe.quantile is None else recipe.quantile
    )
    # Ranks would make a constant gene vary with the others.
    varies = _varies(values)
    if wants_quantiles and varies.any():
        level = replace(level, quantiles=_mean_quantiles(values))
    low, high = np.fmin.reduce(level.ranked(values)), np.fmax.reduce(values)
    level = replace(level, low=low, span=np.where(varies & _varies(values), high - low, np.float32(np.nan)))
    return level, level.scaled(values)


def positions(index: pd.Index, names: Any) -> np.ndarray:
    """`index.get_indexer`, whose first call builds a table and must not meet another thread's."""
    with _lookup:
        return index.get_indexer(names)


def read_features(omic: Omic, rows: np.ndarray, features: np.ndarray) -> Block:
    """The samples at `rows` x the named features. A repeated name is averaged, and an absent one is NaN."""
    target = pd.Index(features).get_indexer(omic.features.astype(str))
    source = np.flatnonzero(target >= 0)
    counts = np.bincount(target[source], minlength=len(features))
    weights = (1 / counts[target[source]]).astype(np.float32)
    pick = sp.csr_matrix((weights, (source, target[source])), shape=(len(target), len(features)))
    ascending = np.argsort(rows)
    step = max(1, BLOCK_VALUES // len(target))
    parts = [
        _read_rows(omic, part) @ pick for part in np.split(rows[ascending], range(step, len(rows), step))
    ]
    block = sp.vstack(parts, format="csr") if sp.issparse(parts[0]) else np.vstack(parts)
    if not counts.all():
        block = dense(block)
        block[:, counts == 0] = np.nan
    return block[np.argsort(ascending)]


def _read_rows(omic: Omic, rows: np.ndarray) -> Block:
    where = slice(rows[0], rows[-1] + 1) if rows[-1] - rows[0] == len(rows) - 1 else rows
    return replace(omic, values=omic.values[where], samples=omic.samples[where]).block(slice(0, len(rows)))


def _describe(block: Block) -> tuple[str, float]:
    """The scale and the largest value, whether the block is sparse or dense."""
    values = stored_values(block)
    if not values.size:
        return "binary", 0.0
    smallest, largest = (float(extreme.reduce(values, axis=None)) for extreme in (np.fmin, np.fmax))
    scale = "continuous" if smallest < 0 else detect_scale(values[values != 0] if largest > 0 else values)
    # `detect_scale` looks at a sample of the values, which may miss the large ones.
    return (
        "intensities" if scale == "continuous" and smallest >= 0 and largest > LARGEST_LOGGED else scale,
        largest,
    )


def _log(values: np.ndarray) -> np.ndarray:
    return np.log2(values + 1, out=values)


def _varies(values: np.ndarray) -> np.ndarray:
    """For each gene, whether its range is more than rounding."""
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    return high - low > 1e-6 * np.maximum(abs(low), abs(high))


def _is_finely_graded(values: np.ndarray) -> bool:
    """Whether a typical sample has enough distinct values for its quantiles to mean something."""
    rows = (row[~np.isnan(row)] for row in values[:: max(1, len(values) // 50)])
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
