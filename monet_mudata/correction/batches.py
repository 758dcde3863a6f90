"""Batch effects, estimated within soft clusters that all omics share.

Comparing batches within clusters keeps a type that only one batch has, and batches of unequal composition.
Clusters that favour mixing and a linear model in each are Harmony's idea (Korsunsky et al. 2019). Here the
clusters come from all omics, and a batch's common shift is kept apart from its shift in each cluster.
"""

from collections.abc import Sequence

import numpy as np

from ..groups.calibration import softmax
from ..omics.space import Space, unit_rows
from .model import BatchEffects, rows_by_batch

N_ROUNDS, N_STEPS = 10, 4
SAMPLES_A_CLUSTER, MOST_CLUSTERS = 30, 50
# A cluster is e times less likely for each step of this much in cosine.
SOFTNESS = 0.05
# The share of a cluster's imbalance between batches that is undone, on a log scale. At 1 all would be alike.
MIXING = 0.8
# A shift within one cluster is halved if it rests on this many samples.
PRIOR_SAMPLES = 10
# The weight of the belief that all batches have one composition.
ALIKE = 0.02


def fit_batches(
    space: Space, batches: np.ndarray, count: int, affected: Sequence[int], rng: np.random.Generator
) -> dict[int, BatchEffects]:
    """The effects in the `affected` omics. The other omics only help to find the clusters."""
    n, rows = len(space), rows_by_batch(batches, count)
    n_clusters = int(np.clip(n // SAMPLES_A_CLUSTER, 2, MOST_CLUSTERS))
    points, seeds = list(space.points), rng.choice(n, n_clusters, replace=False)
    centres, leanings = [unit_rows(x[seeds]) for x in points], np.zeros((count, n_clusters), np.float32)
    sharpness = (1 / SOFTNESS / space.measured.sum(axis=1)).astype(np.float32)
    sizes, effects = np.bincount(batches, minlength=count), {}
    for _ in range(N_ROUNDS):
        directions = [unit_rows(x) for x in points]
        for _ in range(N_STEPS):
            cosines = sum(centre @ unit.T for centre, unit in zip(centres, directions, strict=True))
            memberships = softmax(cosines * sharpness + leanings.T[:, batches])
            observed = np.array([memberships[:, each].sum(axis=1) for each in rows])
            expected = np.outer(sizes / n, observed.sum(axis=0))
            leanings = (MIXING * (leanings + np.log((expected + 1) / (observed + 1)))).astype(np.float32)
            centres = [unit_rows(memberships @ unit) for unit in directions]
        for omic in affected:
            has = space.measured[:, omic]
            effects[omic] = _estimate(space.points[omic], memberships * has, rows, leanings)
            points[omic] = space.points[omic].copy()
            for batch, each in enumerate(rows):
                moves = (
                    effects[omic].shifts[batch] + memberships[:, each].T @ effects[omic].interactions[batch]
                )
                points[omic][each] -= moves * has[each, None]
    return effects


def _estimate(
    points: np.ndarray, memberships: np.ndarray, rows: list[np.ndarray], leanings: np.ndarray
) -> BatchEffects:
    """Least squares of cluster plus batch. A cluster that one batch has to itself says nothing of batches."""
    counts = np.array([memberships[:, each].sum(axis=1) for each in rows], dtype=float)
    sums = np.array([memberships[:, each] @ points[each] for each in rows], dtype=float)
    sizes = counts.sum(axis=0)[:, None] + 1e-6
    totals, shares = sums.sum(axis=0), counts / sizes.T
    contrasts = sums.sum(axis=1) - shares @ totals
    # A faint pull towards its own mean settles a batch that shares no cluster with another.
    n_each = counts.sum(axis=1) + 1e-6
    pull = ALIKE * (sums.sum(axis=1) - np.outer(n_each, totals.sum(axis=0) / n_each.sum()))
    caution = 1 / n_each**2  # a batch of one is moved half way
    shifts = np.linalg.solve(np.diag((1 + ALIKE) * n_each + caution) - shares @ counts.T, contrasts + pull)
    explained = (shifts * (contrasts + pull)).sum()
    scatter = np.square(points, dtype=float).sum() - (totals**2 / sizes).sum() - (shifts * contrasts).sum()
    noise = max(scatter, 0) / sizes.sum()
    # James and Stein's shrinkage, so that batches without an effect change nothing.
    shifts *= max(1 - (len(rows) - 1) * noise / max(explained, 1e-12), 0)
    centres = (totals - counts.T @ shifts) / sizes
    excess = sums - counts[:, :, None] * (centres + shifts[:, None])
    interactions = excess / (counts + PRIOR_SAMPLES)[:, :, None]
    chance = noise * (counts * (1 - shares) / (counts + PRIOR_SAMPLES)).sum()
    interactions *= max(1 - chance / max((interactions * excess).sum(), 1e-12), 0)
    shifts, centres, interactions = (part.astype(np.float32) for part in (shifts, centres, interactions))
    return BatchEffects(shifts, centres, interactions, leanings, SOFTNESS)
