"""The final effects of batches and covariates, estimated within soft clusters that all omics share.

Clusters that favour mixing and a linear model in each are Harmony's idea (Korsunsky et al. 2019). Here the
clusters come from all omics, and batches are only mixed and compared within the groups that are to stay.
"""

from collections.abc import Sequence

import numpy as np

from ..groups.calibration import softmax
from ..omics.space import unit_rows
from .composition import SAMPLES_A_CLUSTER
from .model import BatchEffects, Correction, Slope, rows_by_batch
from .regression import Regression, shares_of

N_ROUNDS, N_STEPS = 6, 3
MOST_CLUSTERS = 50
# A cluster is e times less likely for each step of this much in cosine.
SOFTNESS = 0.05
# The share of a cluster's imbalance between batches that is undone, on a log scale. At 1 all would be alike.
MIXING = 2 / 3
# What a cluster says of a batch's shift counts half if it rests on this many samples.
PRIOR_SAMPLES = 10


def refine(
    fits: Sequence[Regression], starts: Sequence[np.ndarray], groups: np.ndarray, rng: np.random.Generator
) -> list[Correction]:
    """By omic. One without any term only helps to find the clusters."""
    n, members = len(groups), (groups == np.unique(groups)[:, None]).astype(np.float32)
    count = int(np.clip(n // SAMPLES_A_CLUSTER, 2, MOST_CLUSTERS))
    estimates = [
        _Estimate(fit, start, members[:, fit.rows], count) for fit, start in zip(fits, starts, strict=True)
    ]
    n_omics = np.sum([np.bincount(fit.rows, minlength=n) for fit in fits], axis=0, dtype=np.float32)
    n_columns = np.sum(
        [np.bincount(fit.rows, minlength=n) * len(fit.spans) for fit in fits], axis=0, dtype=np.float32
    )
    memberships = np.zeros((count, n), np.float32)
    memberships[np.arange(count), rng.choice(n, count, replace=False)] = 1
    for _ in range(N_ROUNDS):
        directions = [each.fit.over_all(unit_rows(each.points)) for each in estimates]
        for _ in range(N_STEPS):
            cosines = sum(unit_rows(memberships @ each) @ each.T for each in directions)
            log_priors = sum(each.log_prior() for each in estimates)
            memberships = softmax(cosines / (SOFTNESS * n_omics) + log_priors / np.maximum(n_columns, 1))
            for each in estimates:
                each.favour_mixing(memberships)
        for each in estimates:
            each.refit(memberships)
    return [each.correction() for each in estimates]


class _Estimate:
    """One omic's effects, from a first estimate that small batches mostly keep."""

    def __init__(self, fit: Regression, start: np.ndarray, groups: np.ndarray, n_clusters: int) -> None:
        self.fit, self.start, self.groups, self.points = fit, start, groups, fit.without(start)
        self.members = {
            name: rows_by_batch(each.codes, len(each.categories)) for name, each in fit.terms.batches.items()
        }
        self.log_priors = {
            name: np.zeros((len(each), n_clusters), np.float32) for name, each in self.members.items()
        }
        self.interactions: dict[str, np.ndarray] = {}
        # Batches whose means differ mostly by their composition are not pressed to mix.
        self.mixing = MIXING * min(4 * fit.share_of_plain(start), 1)

    def log_prior(self) -> np.ndarray | int:
        """Clusters x all samples."""
        return sum(
            self.fit.over_all(each @ self.log_priors[name]).T for name, each in self.fit.indicators.items()
        )

    def favour_mixing(self, memberships: np.ndarray) -> None:
        """A cluster is expected to have the batches of its samples' groups."""
        own, shares = memberships[:, self.fit.rows], shares_of(self.groups)
        for name, indicators in self.fit.indicators.items():
            expected = own @ self.groups.T @ (shares @ indicators)
            lacking = np.log((expected + 1) / (own @ indicators + 1)).T
            self.log_priors[name] = (self.mixing * (self.log_priors[name] + lacking)).astype(np.float32)

    def refit(self, memberships: np.ndarray) -> None:
        """Each batch's common shift, then its own in each group, and then in each cluster."""
        fit, own = self.fit, memberships[:, self.fit.rows]
        gram, products, scatter = fit.equations(memberships)
        excess = products - gram @ self.start
        inverse = np.linalg.inv(gram + PRIOR_SAMPLES * np.eye(len(gram)))
        change = inverse @ excess
        noise = max(scatter.trace() - ((self.start + change) * products).sum(), 0) / len(fit.rows)
        self.effects = self.start + change * _beyond_chance(
            (change * excess).sum(), noise * (inverse * gram).sum()
        )
        self.points, rest = fit.without(self.effects), fit.residuals(self.effects, memberships)[0]
        self.centres = shares_of(own) @ self.points
        for name, members in self.members.items():
            in_groups = _interactions(rest, self.groups, members, noise)
            in_clusters = _interactions(rest - _moves(in_groups, self.groups, members), own, members, noise)
            self.interactions[name] = shares_of(own) @ self.groups.T @ in_groups + in_clusters
            moves = _moves(self.interactions[name], own, members)
            rest -= moves
            self.points -= moves

    def correction(self) -> Correction:
        effects, terms = self.effects.astype(np.float32), self.fit.terms
        slopes = {
            name: Slope(numbers.mean(), effect / np.float32(numbers.std(ddof=1) or 1))
            for (name, values), effect in zip(
                terms.covariates.items(), effects[self.fit.of_covariates], strict=True
            )
            if len(numbers := values[~np.isnan(values)]) > 1
        }
        batches = {
            name: (
                terms.batches[name].categories,
                BatchEffects(
                    effects[span], self.centres, self.interactions[name], self.log_priors[name], SOFTNESS
                ),
            )
            for name, span in self.fit.spans.items()
        }
        return Correction(slopes, batches, np.zeros(effects.shape[1], np.float32), 1.0)


def _interactions(
    points: np.ndarray, memberships: np.ndarray, members: list[np.ndarray], noise: float
) -> np.ndarray:
    """Batches x clusters x dimensions. Those of a tiny batch would only pull its samples onto the centres."""
    counts = np.array([memberships[:, rows].sum(axis=1) for rows in members])[:, :, None]
    sums = np.array([memberships[:, rows] @ points[rows] for rows in members])
    shares, sizes = counts / (counts.sum(axis=0) + np.float32(1e-6)), counts.sum(axis=1, keepdims=True)
    excess = sums - shares * sums.sum(axis=0)
    found = excess / (counts + PRIOR_SAMPLES)
    chance = noise * (counts * (1 - shares) / (counts + PRIOR_SAMPLES)).sum()
    return found * _beyond_chance((found * excess).sum(), chance) * sizes / (sizes + PRIOR_SAMPLES)


def _moves(interactions: np.ndarray, memberships: np.ndarray, members: list[np.ndarray]) -> np.ndarray:
    moves = np.zeros((memberships.shape[1], interactions.shape[2]), np.float32)
    for rows, own in zip(members, interactions, strict=True):
        moves[rows] = memberships[:, rows].T @ own
    return moves


def _beyond_chance(found: float, chance: float) -> np.float32:
    """James and Stein's shrinkage of a sum of squares, so that batches without an effect change nothing."""
    return np.float32(max(1 - chance / max(found, 1e-12), 0))
