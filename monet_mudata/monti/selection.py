"""The features (components) that tell each group from the rest, and the genes that belong to them."""

import math
from typing import Literal

import numpy as np
from sklearn.linear_model import Lasso

from .projection import Basis

Penalty = Literal["l1", "l2"]


def group_weights(
    sample_factors: np.ndarray, codes: np.ndarray, n_groups: int, penalty: Penalty, alpha: float
) -> np.ndarray:
    """Groups x features: a penalised regression of each group's 0/1 indicator on the sample factors.

    The factors are standardised, so that neither their free scale nor the number of samples
    changes what `alpha` means. The L1 penalty is `alpha` for a group of half the samples, and falls
    with the indicator's standard deviation: otherwise a rare group could never get a feature.
    """
    centred = sample_factors - sample_factors.mean(axis=0, dtype=np.float64)
    spread = centred.std(axis=0)
    standard = centred / np.where(spread > 0, spread, np.inf)
    indicators = (codes[:, None] == np.arange(n_groups)).astype(float)
    if penalty == "l1" and alpha > 0:
        balance = 2 * indicators.std(axis=0)
        lasso = Lasso(alpha, precompute=True, max_iter=100_000)
        weights = np.zeros((n_groups, len(spread)))
        for group in np.flatnonzero(balance):
            weights[group] = lasso.fit(standard, indicators[:, group] / balance[group]).coef_ * balance[group]
        return weights
    gram = standard.T @ standard / len(codes) + alpha * np.eye(len(spread))
    return np.linalg.lstsq(gram, standard.T @ indicators / len(codes))[0].T * (spread > 0)


def strongest(weights: np.ndarray, top_fraction: float) -> np.ndarray:
    """Mark each group's largest non-zero weights by size, rounding their number up."""
    selected = np.zeros(weights.shape, bool)
    for marks, row in zip(selected, weights, strict=True):
        count = math.ceil(round(top_fraction * np.count_nonzero(row), 9))
        marks[np.argsort(-abs(row), kind="stable")[:count]] = True
    return selected


def assign_genes(basis: Basis, sample_factors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each gene's strongest feature (-1 for none), and that strength.

    Strength is how much the feature makes the gene vary between samples in the omics that cover
    it. Unlike a bare loading, it does not depend on how a component's scale is split.
    """
    strength = (
        basis.gene_factors * np.sqrt(basis.covered.T @ basis.omic_factors**2) * sample_factors.std(axis=0)
    )
    largest = strength.max(axis=1)
    return np.where(largest > 0, strength.argmax(axis=1), -1), largest
