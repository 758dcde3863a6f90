"""Whether samples fall into a reference's groups at all: a test that needs no calls, and ignores any shift.

Where a group is present, its markers rise and fall together. Genes do that within one group too, so the null
is their correlation within the reference's groups.
"""

from typing import NamedTuple

import numpy as np

from ..groups.factor_model import GroupModel

MOST_KEPT, MOST_TESTED = 50, 20  # a query may lack some
LEAST_EFFECT = 0.5  # in deviations within the groups


class Markers(NamedTuple):
    """Of each group against the rest, the strongest first."""

    features: np.ndarray  # groups x markers
    signs: np.ndarray  # 0 where the effect is too small
    covariances: np.ndarray  # groups x markers x markers, within the groups
    errors: np.ndarray  # per group: see `_variance_of_sum`

    @classmethod
    def of(cls, model: GroupModel, residuals: np.ndarray | None = None) -> "Markers":
        """Without the samples' residuals from their groups' means, the factors give the covariances."""
        counts = model.counts[:, None]
        rest = (model.counts @ model.means - counts * model.means) / np.maximum(counts.sum() - counts, 1)
        effects = (model.means - rest) * model.weights * (counts > 0)
        features = np.argsort(-np.abs(effects), axis=1)[:, :MOST_KEPT]
        effects = np.take_along_axis(effects, features, axis=1)
        parts = (model.factors if residuals is None else residuals.T)[features]
        covariances = parts @ parts.transpose(0, 2, 1) + np.eye(features.shape[1]) * (residuals is None)
        signs, errors = np.sign(effects) * (np.abs(effects) >= LEAST_EFFECT), np.full(len(features), 2**0.5)
        found = cls(features, signs, covariances, errors)
        if residuals is not None:
            varies = np.ptp(residuals, axis=0) > 0
            for group, at in enumerate(found.tested(group, varies) for group in range(len(features))):
                errors[group] = _variance_of_sum(residuals[:, features[group, at]] * signs[group, at])[1]
        return found

    def tested(self, group: int, is_usable: np.ndarray) -> np.ndarray:
        """As places among the group's markers."""
        return np.flatnonzero(is_usable[self.features[group]] & (self.signs[group] != 0))[:MOST_TESTED]

    def z_scores(self, model: GroupModel, values: np.ndarray) -> np.ndarray:
        """Per group: by how many standard errors the sum of its markers varies more than under the null."""
        found, is_usable = np.zeros(len(self.features)), (model.weights > 0) & (np.ptp(values, axis=0) > 0)
        for group, (features, signs, covariances, usual) in enumerate(zip(*self, strict=True)):
            if len(at := self.tested(group, is_usable)) < 2:
                continue
            scaled = signs[at] / np.sqrt(covariances[at, at] + 1e-12)
            expected = scaled @ covariances[np.ix_(at, at)] @ scaled
            variance, own = _variance_of_sum(values[:, features[at]] * signs[at])
            # Few samples understate their own error, so it is at least the reference's.
            error = np.sqrt(max(own, usual) ** 2 / len(values) + usual**2 / model.counts.sum() + 1e-9)
            found[group] = np.log(variance / (expected + 1e-9)) / error
        return found


def _variance_of_sum(values: np.ndarray) -> tuple[float, float]:
    """Of the columns' z-scores, and its relative error for one sample: by influence, as tails may be long."""
    scores = (values - values.mean(axis=0, dtype=float)) / values.std(axis=0)
    sums = scores.sum(axis=1)
    influence, variance = sums**2 - scores**2 @ (sums @ scores) / len(sums), sums.var() + 1e-9
    return variance, influence.std() / variance
