"""Omics stacked into an omics x samples x genes tensor, in which NaN is what was not measured."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from .._runtime.messages import examples
from .._runtime.options import one_of
from ..omics.cohort import Cohort, per_omic
from ..omics.matching import match_query, shared_omics
from .gene_level import GeneLevel, Recipe, fit_gene_level, positions
from .gene_maps import GeneChoice, GeneLinks, link_genes

CHUNK_VALUES = 2**23


@dataclass(frozen=True)
class TensorPlan:
    """What follows from names and options alone, and so may be shared by the folds of a validation."""

    links: GeneLinks
    recipes: dict[str, Recipe]

    @property
    def omics(self) -> list[str]:
        return list(self.links.pairs)

    def only(self, omics: list[str]) -> "TensorPlan":
        return replace(self, links=GeneLinks(self.links.genes, {k: self.links.pairs[k] for k in omics}))


def plan_tensor(
    cohort: Cohort, gene_maps: Any, genes: GeneChoice, mean: Any, log: Any, quantile: Any, *, strict: bool
) -> TensorPlan:
    if not isinstance(gene_maps, Mapping | None):
        raise TypeError("`gene_maps` must map an omic's name to its table, as in {'mirna': targets}.")
    means: dict[str, Any] = per_omic(mean, cohort.omics, "mean", "arithmetic")
    logs, quantiles = (
        per_omic(log, cohort.omics, "log", None),
        per_omic(quantile, cohort.omics, "quantile", None),
    )
    recipes = {name: Recipe(means[name], logs[name], quantiles[name]) for name in cohort.omics}
    for recipe in recipes.values():
        one_of(recipe.mean, "mean", ("arithmetic", "geometric"))
        one_of(recipe.log, "log", (True, False, None))
        one_of(recipe.quantile, "quantile", (True, False, None))
    links = link_genes(cohort, per_omic(gene_maps, cohort.omics, "gene_maps", None), genes, strict=strict)
    Cohort(cohort.samples, {name: cohort.omics[name] for name in links.pairs}).require_overlap()
    return TensorPlan(links, recipes)


@dataclass(frozen=True)
class GeneScaler:
    """The fitted way from a cohort to its tensor."""

    genes: np.ndarray
    levels: list[GeneLevel]

    @property
    def omics(self) -> list[str]:
        return [level.name for level in self.levels]

    def covered(self) -> np.ndarray:
        """Omics x genes: whether the omic measures the gene, with values that varied in the fit."""
        covered = np.zeros((len(self.levels), len(self.genes)), bool)
        for row, level in zip(covered, self.levels, strict=True):
            row[level.genes] = ~np.isnan(level.span)
        return covered

    def coverage(self, cohort: Cohort) -> pd.DataFrame:
        """A row an omic: how much of it is used, and how it is prepared."""
        return pd.DataFrame(
            {
                "omic": level.name,
                "samples": len(cohort.omics[level.name].samples),
                "features": len(cohort.omics[level.name].features),
                "features_used": len(level.features),
                "genes": int(covered.sum()),
                "scale": level.scale.kind,
                "depth": level.depth is not None,
                "log": level.log,
                "quantile": bool(len(level.quantiles)),
            }
            for level, covered in zip(self.levels, self.covered(), strict=True)
        )

    def require_comparable(self, cohort: Cohort) -> None:
        shared = shared_omics(cohort.omics, self.omics)
        for level in self.levels:
            if level.name in shared:
                match_query(
                    cohort.omics[level.name], level.features, np.arange(len(level.features)), level.scale
                )

    def chunks(self, samples: np.ndarray) -> list[np.ndarray]:
        """`samples` in runs whose tensors are small."""
        step = max(
            1, CHUNK_VALUES // sum(max(len(self.genes), len(level.features) // 8) for level in self.levels)
        )
        return np.split(samples, range(step, len(samples), step))

    def transform(self, cohort: Cohort, samples: np.ndarray) -> np.ndarray:
        """The tensor of the samples at these positions of the cohort."""
        tensor = np.full((len(self.levels), len(samples), len(self.genes)), np.nan, np.float32)
        for into, level in zip(tensor, self.levels, strict=True):
            at, rows = locate(cohort, level.name, samples)
            if len(rows):
                into[np.ix_(at, level.genes)] = level.transform(cohort.omics[level.name], rows)
        return tensor


def locate(cohort: Cohort, omic: str, samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which of `samples` have the omic, and their rows in it."""
    if omic not in cohort.omics:
        return samples[:0], samples[:0]
    rows = positions(cohort.omics[omic].samples, cohort.samples[samples])
    return np.flatnonzero(rows >= 0), rows[rows >= 0]


def fit_tensor(cohort: Cohort, samples: np.ndarray, plan: TensorPlan) -> tuple[GeneScaler, np.ndarray]:
    """Fit the preparation of each omic that `samples` have; also return their tensor."""
    genes = plan.links.genes
    located = {name: locate(cohort, name, samples) for name in plan.omics}
    located = {name: place for name, place in located.items() if len(place[0])}
    tensor = np.full((len(located), len(samples), len(genes)), np.nan, np.float32)
    levels = []
    for into, (name, (at, rows)) in zip(tensor, located.items(), strict=True):
        level, values = fit_gene_level(
            cohort.omics[name], rows, plan.links.pairs[name], genes, plan.recipes[name]
        )
        into[np.ix_(at, level.genes)] = values
        levels.append(level)
    scaler = GeneScaler(genes.to_numpy(dtype=object), levels)
    if not scaler.covered().any():
        raise ValueError(f"No gene varies between the samples in {examples(plan.omics, 10)}.")
    return scaler, tensor
