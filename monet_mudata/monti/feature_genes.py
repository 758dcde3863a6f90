"""The table of each group's feature genes."""

from dataclasses import replace

import numpy as np
import pandas as pd

from .._runtime.seeds import draw_seeds
from ..stats.sums import Sums, group_sums
from .fitting import Explanation, Factorisation, Settings, fit_basis, select


def feature_names(rank: int) -> pd.Index:
    return pd.Index([f"F{number}" for number in range(1, rank + 1)], dtype=object)


def with_directions(table: pd.DataFrame) -> pd.Series:
    """Such as "MLH1 (↑ methylation)": a direction means nothing without its omic."""
    arrows = np.select([table["difference"] < 0, table["difference"] > 0], ["↓ ", "↑ "], "")
    labels = [
        f"{gene} ({arrow}{omic})"
        for gene, arrow, omic in zip(table["gene"], arrows, table["omic"], strict=True)
    ]
    return pd.Series(labels, table.index, dtype=object)


def gene_weights(
    fitted: Factorisation, found: Explanation, codes: np.ndarray, settings: Settings, n_jobs: int | None
) -> np.ndarray:
    """Starts x groups x genes: the weight of the gene's feature where that is selected, and otherwise 0."""
    selections = [(found.weights, found.selected, found.gene_features)]
    for seed in draw_seeds(np.random.default_rng(settings.seed), settings.n_starts - 1):
        again, rank = replace(settings, seed=int(seed)), found.weights.shape[1]
        basis, factors, _ = fit_basis(fitted.scaler, fitted.tensor, rank, again, n_jobs, "Another start")
        selections.append(select(basis, factors, codes[fitted.samples], len(found.weights), settings)[:3])
    return np.array(
        [(weights * chosen)[:, features] * (features >= 0) for weights, chosen, features in selections]
    )


def feature_gene_table(
    fitted: Factorisation,
    found: Explanation,
    weights: np.ndarray,
    codes: np.ndarray,
    groups: pd.Index,
    most: int,
) -> pd.DataFrame:
    """Of the genes that any start selects for a group, those with the clearest difference.

    Starts divide correlated genes among their features in different ways. The order depends on none of them.
    """
    own, tables = codes[fitted.samples], []
    sums = [
        group_sums([(slice(None), values.astype(np.float64))], own, len(groups)) for values in fitted.tensor
    ]
    for group, by_start in enumerate(weights.swapaxes(0, 1)):
        counts = np.count_nonzero(by_start, axis=0)
        genes = np.flatnonzero((counts > 0) & (found.gene_features >= 0))
        differences, effects = np.stack([_contrast(each.at(genes), group) for each in sums], axis=1)
        omics, each = np.nan_to_num(abs(effects), nan=-1).argmax(axis=0), np.arange(len(genes))
        table = {
            "group": pd.Categorical.from_codes(np.full(len(genes), group), groups),
            "gene": fitted.scaler.genes[genes],
            "feature": feature_names(found.weights.shape[1])[found.gene_features[genes]],
            "weight": by_start[:, genes].sum(axis=0) / counts[genes],
            "loading": found.gene_strengths[genes],
            "omic": np.array(fitted.scaler.omics, dtype=object)[omics],
            "difference": differences[omics, each],
            "effect": effects[omics, each],
            "frequency": counts[genes] / len(by_start),
        }
        tables.append(pd.DataFrame(table).iloc[np.argsort(-abs(effects[omics, each]), kind="stable")[:most]])
    return pd.concat(tables, ignore_index=True)


def _contrast(sums: Sums, group: int) -> np.ndarray:
    """The group's mean less that of the others, as it is and over the gene's deviation in all of them."""
    everyone = list(range(len(sums.count)))
    with np.errstate(divide="ignore", invalid="ignore"):
        difference = sums.of([group]).mean - sums.of(everyone[:group] + everyone[group + 1 :]).mean
        spread = np.sqrt(sums.of(everyone).scatter / sums.of(everyone).count)
        return np.array([difference, difference / np.where(spread > 0, spread, np.nan)])
