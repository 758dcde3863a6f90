"""Sample factors for fixed gene and omic factors."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._runtime.parallel import run_tasks
from .hals import equal_rows
from .updates import descend

# What a sample lacks leaves some factors all but free. They are drawn to their typical value,
# with this share of the weight that the lacking entries would have had.
PULL = 0.01
MAX_SWEEPS = 1000
TOL = 1e-4
ROWS_A_TASK = 128


@dataclass(frozen=True)
class Basis:
    """The gene and omic factors of a decomposition, onto which samples are projected."""

    gene_factors: np.ndarray
    omic_factors: np.ndarray
    covered: np.ndarray  # omics x genes, as fitted
    typical: np.ndarray  # the mean sample factors
    pull: float = PULL

    @cached_property
    def _whole_gram(self) -> np.ndarray:
        return self._gram(self.covered)

    def _gram(self, entries: np.ndarray) -> np.ndarray:
        parts = (self.gene_factors[genes].astype(np.float64) for genes in entries)
        grams = [
            part.T @ part * np.outer(omic, omic) for part, omic in zip(parts, self.omic_factors, strict=True)
        ]
        return np.sum(grams, axis=0)

    def project(self, tensor: np.ndarray) -> np.ndarray:
        """Non-negative least squares over each sample's observed entries; NaN if it has none."""
        observed = ~np.isnan(tensor)
        products = np.zeros((tensor.shape[1], len(self.typical)))
        for values, known, omic in zip(tensor, observed, self.omic_factors, strict=True):
            products += np.where(known, values, np.float64(0)) @ self.gene_factors * omic
        factors = np.full(products.shape, np.nan, np.float32)
        for rows in equal_rows(np.hstack(list(observed))):
            known = observed[:, rows[0]]
            if not known.any():
                continue
            lacking = self.covered & ~known
            gram = (
                self._gram(known) if lacking.sum() > known.sum() else self._whole_gram - self._gram(lacking)
            )
            pull = self.pull * np.maximum(self._whole_gram.diagonal() - gram.diagonal(), 0)
            solutions = np.tile(self.typical.astype(np.float64), (len(rows), 1))
            targets, system = products[rows] + pull * self.typical, gram + np.diag(pull)
            run_tasks(_solve, range(0, len(rows), ROWS_A_TASK), solutions, targets, system, local=True)
            factors[rows] = solutions
        return factors


def _solve(start: int, solutions: np.ndarray, targets: np.ndarray, gram: np.ndarray) -> None:
    rows = slice(start, start + ROWS_A_TASK)
    descend(solutions[rows], targets[rows], gram, MAX_SWEEPS, TOL)
