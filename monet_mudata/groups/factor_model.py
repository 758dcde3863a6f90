"""A reference's groups in one omic: a mean each, and a shared covariance of a few factors and noise.

The model is of the features themselves, so those that a query lacks can be left out exactly.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..omics.components import principal_components
from ..omics.matrix import Block, stored_values, with_values
from ..omics.space import squared_lengths
from .neighbours import squared_distances

FEWEST_MEMBERS = 3  # the mean and variance of fewer would give their values away
MOST_FACTORS = 20
# Of the features' mean variance. Without it, one that is nearly constant within the groups would decide.
LEAST_VARIANCE = 0.25
DEGREES_OF_FREEDOM = 4  # of Student's distribution, under which a noisy sample gives weaker evidence


class Distances(NamedTuple):
    """Squared, in units of the noise. The span is that of the factors and the groups' means."""

    within_span: np.ndarray  # samples x groups
    off_span: np.ndarray  # the same for every group
    span_share: np.ndarray  # the part of a sample's distance from the reference's centre that is in the span
    to_others: np.ndarray  # samples x further means, over all directions

    @property
    def total(self) -> np.ndarray:
        return self.within_span + self.off_span[:, None]


@dataclass(frozen=True)
class GroupModel:
    """Values are standardised features, measured from the reference's centre."""

    counts: np.ndarray  # per group; 0 if it has too few members with this omic
    means: np.ndarray  # groups x features
    variances: np.ndarray  # groups x features
    weights: np.ndarray  # per feature: one over the noise's deviation, or 0 if it is left out
    factors: np.ndarray  # weighted features x factors
    matched: np.ndarray  # per group: its share of the mixture that a query was shifted onto, or 0

    @classmethod
    def fit(cls, values: np.ndarray, codes: np.ndarray, n_groups: int) -> "GroupModel":
        counts = np.bincount(codes, minlength=n_groups)
        counts[counts < FEWEST_MEMBERS] = 0
        values, codes = values[counts[codes] > 0], codes[counts[codes] > 0]
        members = (codes == np.arange(n_groups)[:, None]).astype(np.float32)
        sizes = np.maximum(counts, 1).astype(np.float32)[:, None]
        means = members @ values / sizes
        values -= means[codes]
        (n, width), squares = values.shape, members @ np.square(values)
        freedom = max(n - int(np.count_nonzero(counts)), 1)
        pooled = squares.sum(axis=0) / freedom
        overall = pooled.mean() + counts @ np.square(means).mean(axis=1) / max(n, 1)
        weights = (pooled + LEAST_VARIANCE * overall + 1e-12).astype(np.float32) ** -0.5
        values *= weights
        total, loadings, spectrum = float(pooled @ weights**2), np.empty((width, 0)), np.empty(0)
        if total and (rank := min(MOST_FACTORS, width // 2, n // 4)):
            rng = np.random.default_rng(0)
            loadings, lengths = principal_components(values, np.zeros(width, np.float32), rank, rng, 2)
            spectrum = lengths**2 / freedom
        noise = max((total - spectrum.sum()) / (width - len(spectrum)), 1e-3)
        # Noise alone gives variances up to the Marchenko-Pastur edge.
        excess = (spectrum - noise * (1 + np.sqrt(width / freedom)) ** 2).clip(0)
        noise = max((total - excess.sum()) / width, 1e-3)
        excess /= noise
        factors = (loadings[:, excess > 0] * np.sqrt(excess[excess > 0])).astype(np.float32)
        return cls(
            counts,
            means,
            (squares + pooled) / sizes,
            weights / np.float32(noise**0.5),
            factors,
            0 * sizes[:, 0],
        )

    def without(self, is_absent: np.ndarray) -> "GroupModel":
        """The model of the other features."""
        if not is_absent.any():
            return self
        return replace(self, weights=self.weights * ~is_absent, factors=self.factors * ~is_absent[:, None])

    @cached_property
    def n_features(self) -> int:
        return int(np.count_nonzero(self.weights))

    @cached_property
    def span(self) -> np.ndarray:
        """Features x directions, orthonormal."""
        vectors = np.hstack([self.factors, (self.means * self.weights).T]).astype(float)
        squares, rotation = np.linalg.eigh(vectors.T @ vectors)
        kept = squares > 1e-8 * squares[-1]
        return (vectors @ rotation[:, kept] / np.sqrt(squares[kept])).astype(np.float32)

    @cached_property
    def _whitening(self) -> np.ndarray:
        """Within the span. Symmetric, so that it changes nothing where there are no factors."""
        factors = (self.span.T @ self.factors).astype(float)
        variances, axes = np.linalg.eigh(np.eye(len(factors)) + factors @ factors.T)
        return (axes / np.sqrt(variances) @ axes.T).astype(np.float32)

    @cached_property
    def _centres(self) -> np.ndarray:
        return self.spanned(self.means)

    @cached_property
    def spreads(self) -> np.ndarray:
        """Per group: its members' mean squared distance from it."""
        own = self.variances @ self.weights**2
        pooled = self.counts @ own / max(self.counts.sum(), 1)
        return (own * self.n_features / max(pooled, 1e-12)).astype(np.float32)

    @cached_property
    def errors(self) -> np.ndarray:
        """Per group: how much the error in its mean adds to every squared distance from it."""
        return self.spreads / np.maximum(self.counts, 1).astype(np.float32)

    def unbiased(self, distances: Distances) -> np.ndarray:
        """Samples x groups. A query that was shifted onto the means has taken on their errors."""
        return distances.total - self.errors * (1 - 2 * self.matched)

    @cached_property
    def between(self) -> np.ndarray:
        """Groups x groups: the squared distances of the means."""
        return squared_distances(self._centres, self._centres)

    @cached_property
    def apart(self) -> np.ndarray:
        """`between`, without what the errors in the means add."""
        return np.maximum(self.between - self.errors - self.errors[:, None], 0)

    def spanned(self, values: np.ndarray) -> np.ndarray:
        """Coordinates within the span, in which a group has a variance of 1 in every direction."""
        return values @ (self.span @ self._whitening * self.weights[:, None])

    def distance_from_centre(self, sizes: np.ndarray) -> float:
        """Of the median feature's mean over groups of these sizes, in deviations of the noise."""
        return float(np.median(np.abs(sizes @ self.means * self.weights))) / max(sizes.sum(), 1)

    def whitened(self, values: np.ndarray) -> np.ndarray:
        """Rows whose plain distances are the model's."""
        weighted = values * self.weights
        scores = weighted @ self.span
        return weighted + (scores @ self._whitening - scores) @ self.span.T

    def distances(
        self, block: Block, centre: np.ndarray | None = None, others: np.ndarray | None = None
    ) -> Distances:
        """Of the rows of `block - centre`, from the groups' means and from any `others`."""
        others = self.means[:0] if others is None else others
        others_within = others * self.weights @ self.span
        others_off = others * self.weights - others_within @ self.span.T
        directions, squares = np.hstack([self.span, others_off.T]) * self.weights[:, None], self.weights**2
        if centre is not None and isinstance(block, np.ndarray):
            block, centre = block - centre, None  # a large mean would cost float32 its precision
        scores, lengths = block @ directions, with_values(block, np.square(stored_values(block))) @ squares
        if centre is not None:
            scores -= centre @ directions
            lengths += centre**2 @ squares - 2 * (block @ (centre * squares))
        scores, overlaps = np.split(scores, [self.span.shape[1]], axis=1)
        spanned, white = squared_lengths(scores), scores @ self._whitening
        off_span = np.maximum(lengths - spanned, 0)
        to_others = squared_distances(white, others_within @ self._whitening)
        to_others += off_span[:, None] - 2 * overlaps + squared_lengths(others_off)
        share = spanned / np.maximum(lengths, 1e-12)
        return Distances(squared_distances(white, self._centres), off_span, share, to_others)

    def log_density(self, distances: np.ndarray) -> np.ndarray:
        """Up to a constant."""
        width = self.n_features
        logs = np.log(DEGREES_OF_FREEDOM + np.maximum(distances, width / 50))
        return logs * np.float32(-(width + DEGREES_OF_FREEDOM) / 2)
