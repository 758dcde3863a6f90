"""One omic's points on its covariates and batches, given its protected columns and some clusters."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd
import scipy.sparse as sp

from ..omics.matrix import dense
from ..omics.terms import Terms, design_matrix

RIDGE = 0.01  # settles terms that repeat each other
# The variances that are tried for batches' means, relative to those of single samples.
VARIANCES = np.r_[0, np.geomspace(1e-4, 1e3, 29)]


class Regression:
    """Effects are terms x dimensions, and memberships clusters x all `n` samples, of which it has `rows`."""

    def __init__(self, points: np.ndarray, rows: np.ndarray, n: int, terms: Terms) -> None:
        self.points, self.rows, self.n, self.terms = points, rows, n, terms
        self.indicators = {name: _indicators(labels) for name, labels in terms.batches.items()}
        parts = [sp.csr_matrix(design_matrix(terms.covariates, len(rows))), *self.indicators.values()]
        ends = np.cumsum([0, *(part.shape[1] for part in parts)])
        self.of_covariates, *spans = (slice(*pair) for pair in pairwise(ends))
        self.spans = dict(zip(terms.batches, spans, strict=True))
        self.removed = sp.hstack(parts, format="csr")
        self.protected = design_matrix(terms.protected, len(rows))
        self._others = np.hstack([self.protected, points], dtype=float)
        gram, mixed = dense(self.removed.T @ self.removed), self.removed.T @ self._others
        self._products = np.block([[gram, mixed], [mixed.T, self._others.T @ self._others]])
        self.sizes = gram.diagonal()

    def first(self, n: int) -> "Regression":
        """Among the first `n` samples."""
        kept = np.flatnonzero(self.rows < n)
        return self if n >= self.n else Regression(self.points[kept], self.rows[kept], n, self.terms[kept])

    def protecting(self, groups: np.ndarray) -> "Regression":
        """With the differences between these groups of all samples kept too."""
        if not np.ptp(groups):
            return self
        protected = {
            **self.terms.protected,
            f"/{len(self.terms.protected)}": pd.Categorical(groups[self.rows]),
        }
        return Regression(self.points, self.rows, self.n, replace(self.terms, protected=protected))

    def over_all(self, values: np.ndarray) -> np.ndarray:
        """Rows for all samples, with zeros for those that lack the omic."""
        whole = np.zeros((self.n, values.shape[1]), np.float32)
        whole[self.rows] = values
        return whole

    def equations(self, memberships: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The terms' normal equations and the points' scatter, once all that is kept has been fitted."""
        own = np.ones((1, len(self.rows))) if memberships is None else memberships[:, self.rows].astype(float)
        sums = np.hstack([own @ self.removed, own @ self._others])
        left = self._products - sums.T @ (sums / (own.sum(axis=1)[:, None] + 1e-6))
        terms = slice(len(self.sizes))
        kept = slice(len(self.sizes), len(self.sizes) + self.protected.shape[1])
        left -= left[:, kept] @ ridge(left[kept, kept], left[kept])
        return left[terms, terms], left[terms, kept.stop :], left[kept.stop :, kept.stop :]

    def plain_effects(self) -> np.ndarray:
        """As if all batches had one composition."""
        return ridge(*self.equations()[:2])

    def share_of_plain(self, effects: np.ndarray) -> float:
        """How much of the differences between the batches' means these effects account for."""
        found, plain = (np.square(self.removed @ each).sum() for each in (effects, self.plain_effects()))
        return min(found / max(plain, 1e-12), 1)

    def technical_effects(self, stretch: np.ndarray, mix_variances: np.ndarray = VARIANCES) -> np.ndarray:
        """Without what the batches' compositions may explain. `stretch` has been applied to the points."""
        gram, products, scatter = self.equations()
        effects = ridge(gram, products)
        within = (
            (scatter - products.T @ effects) / max(len(self.rows) - len(gram), 1) / np.outer(stretch, stretch)
        )
        for span in self.spans.values():
            own = products[span] - gram[span] @ effects + gram[span, span] @ effects[span]
            effects[span] = predict_shifts(gram[span, span], own / stretch, within, mix_variances) * stretch
        return effects

    def without(self, effects: np.ndarray) -> np.ndarray:
        return self.points - self.removed @ effects.astype(np.float32)

    def residuals(self, effects: np.ndarray, memberships: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The points without the effects and the protected differences, and the clusters' centres there."""
        own, rest = memberships[:, self.rows], self.without(effects)
        shares = shares_of(own)
        if self.protected.size:
            contrasts = (self.protected - own.T @ (shares @ self.protected)).astype(float)
            rest -= self.protected @ ridge(contrasts.T @ self.protected, contrasts.T @ rest).astype(
                np.float32
            )
        return rest, shares @ rest


def predict_shifts(
    gram: np.ndarray, products: np.ndarray, within: np.ndarray, mix_variances: np.ndarray
) -> np.ndarray:
    """Batches x dimensions, from the normal equations of their indicators and the covariance within them.

    Batches' means differ for two reasons. Their mix of groups moves them only in directions in which the
    samples of one batch differ too, while a technical shift can point anywhere. Each reason gets its
    likeliest variance, the first among `mix_variances`. The shifts are the second's best linear prediction.
    """
    sizes, contrasts = np.linalg.eigh(gram)
    sizes, contrasts = sizes[sizes > RIDGE, None], contrasts[:, sizes > RIDGE]
    variances, axes = np.linalg.eigh(within)
    unit = max(variances.mean(), 1e-12)
    variances, found = np.maximum(variances / unit, 1e-4), contrasts.T @ products @ axes / np.sqrt(sizes)
    biological = (1 + sizes * mix_variances[:, None, None]) * variances

    def deviances(technical: float) -> np.ndarray:
        expected = sizes * technical + biological
        return (np.log(expected) + found**2 / unit / expected).sum(axis=(1, 2))

    technical, mix = divmod(int(np.argmin([deviances(each) for each in VARIANCES])), len(mix_variances))
    shares = sizes * VARIANCES[technical] / (sizes * VARIANCES[technical] + biological[mix])
    return contrasts @ (shares * found / np.sqrt(sizes)) @ axes.T


def shares_of(memberships: np.ndarray) -> np.ndarray:
    """Each sample's part in each cluster's mean."""
    return memberships / (memberships.sum(axis=1, keepdims=True) + np.float32(1e-6))


def ridge(gram: np.ndarray, products: np.ndarray, penalty: np.ndarray | float = RIDGE) -> np.ndarray:
    return np.linalg.solve(gram + penalty * np.eye(len(gram)), products)


def _indicators(labels: pd.Categorical) -> sp.csr_matrix:
    rows, shape = np.flatnonzero(labels.codes >= 0), (len(labels), len(labels.categories))
    return sp.csr_matrix((np.ones(len(rows), np.float32), (rows, labels.codes[rows])), shape=shape)
