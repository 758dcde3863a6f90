"""The table of each group's feature genes."""

import numpy as np
import pandas as pd

from .fitting import Explanation, Factorisation


def feature_names(rank: int) -> pd.Index:
    return pd.Index([f"F{number}" for number in range(1, rank + 1)], dtype=object)


def feature_gene_table(
    fitted: Factorisation, found: Explanation, codes: np.ndarray, groups: pd.Index
) -> pd.DataFrame:
    """A row for each gene of each feature selected for a group, the clearest difference first."""
    group, gene = np.nonzero(found.selected[:, found.gene_features] & (found.gene_features >= 0))
    feature = found.gene_features[gene]
    omic = np.where(fitted.basis.covered[:, gene], fitted.basis.omic_factors[:, feature], -1).argmax(axis=0)
    own = codes[fitted.samples]
    difference = np.empty(len(gene))
    for code in np.unique(group):
        rows = group == code
        values = pd.DataFrame(fitted.tensor[omic[rows], :, gene[rows]].T)
        difference[rows] = values[own == code].mean() - values[(own != code) & (own >= 0)].mean()
    weight, loading = found.weights[group, feature], found.gene_strengths[gene]
    table = pd.DataFrame(
        {
            "group": pd.Categorical.from_codes(group, groups),
            "gene": fitted.scaler.genes[gene],
            "feature": feature_names(found.weights.shape[1])[feature],
            "weight": weight,
            "loading": loading,
            "omic": np.array(fitted.scaler.omics, dtype=object)[omic],
            "difference": difference,
        }
    )
    return table.iloc[np.lexsort((-np.sign(weight) * difference, group))].reset_index(drop=True)
