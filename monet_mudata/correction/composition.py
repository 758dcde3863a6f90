"""The groups of which each batch has its own mix, and whose differences must therefore stay.

The model is a mixture of Gaussians with one covariance, plus a shift for each batch.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

from ..groups.calibration import log_sum, softmax
from ..groups.kmeans import kmeans
from ..omics.space import squared_lengths
from .regression import Regression, ridge

MOST_FITTED = 2000
COUNTS = (2, 3, 4, 6, 10)  # of components
SAMPLES_A_CLUSTER = 30
N_HELD_STEPS, N_STEPS = 3, 10  # the shifts wait until the components have settled
# Starts for batches of unequal mix: see `predict_shifts`. What is left of their differences
# is magnified for k-means, which would otherwise cut along larger gradients.
MIX_VARIANCES, MAGNIFICATION = (0.3, 1.0), 3
PRIOR_SAMPLES = 10  # a batch of this size gets about half of its own mix and shift, and a large one all
APART = 4.5  # deviations between the centres of two groups
LEAST_OVERLAP = 0.2  # of two groups that occur in the same batches: 99 to 1


class Mixture(NamedTuple):
    score: float  # the log likelihood, less the penalty of BIC
    memberships: np.ndarray  # components x samples
    effects: list[np.ndarray]  # by omic


def find_groups(
    fits: Sequence[Regression], stretches: Sequence[np.ndarray], rng: np.random.Generator
) -> tuple[np.ndarray, list[np.ndarray]]:
    """Each sample's group, and each omic's effects within the groups. The samples are in a random order."""

    def start(*variances: np.ndarray) -> list[np.ndarray]:
        return [fit.technical_effects(each, *variances) for fit, each in zip(fits, stretches, strict=True)]

    few, technical = [fit.first(MOST_FITTED) for fit in fits], start()
    # Shifts that are not refitted suit batches that are tiny, or have no effect.
    paths = [_grow(few, technical, MAGNIFICATION, False, rng), _grow(few, technical, 0, True, rng)]
    paths += [_grow(few, start(np.array([each])), MAGNIFICATION, True, rng) for each in MIX_VARIANCES]
    # With enough components any shifts fit, so a start is judged by all its mixtures.
    path = max(paths, key=lambda mixtures: sum(each.score for each in mixtures))
    _, memberships, effects = max(path, key=lambda each: each.score)
    if (n := fits[0].n) > MOST_FITTED:
        memberships = np.pad(memberships, [(0, 0), (0, n - MOST_FITTED)])
        memberships = softmax(_log_likelihoods(fits, effects, memberships))
    return _joined(fits, effects, memberships)[memberships.argmax(axis=0)], effects


def _grow(
    fits: Sequence[Regression],
    start: list[np.ndarray],
    magnification: float,
    is_free: bool,
    rng: np.random.Generator,
) -> list[Mixture]:
    """Mixtures of more and more components, each from the shifts of the best so far."""
    found, plain = list[Mixture](), [fit.plain_effects() for fit in fits]
    for count in (each for each in COUNTS if each <= max(fits[0].n // SAMPLES_A_CLUSTER, 2)):
        start = max(found, key=lambda each: each.score).effects if found else start
        parts = [
            fit.over_all(fit.without(own - magnification * (whole - own)))
            for fit, own, whole in zip(fits, start, plain, strict=True)
        ]
        found.append(_climb(fits, start, kmeans(np.hstack(parts), count, rng), is_free))
    return found


def _climb(
    fits: Sequence[Regression], start: list[np.ndarray], memberships: np.ndarray, is_free: bool
) -> Mixture:
    """By expectation and maximisation. A shift that the components leave open stays at its start."""
    (count, n), effects = memberships.shape, list(start)
    for step in range(N_STEPS):
        for omic, fit in enumerate(fits) if is_free and step >= N_HELD_STEPS else ():
            gram, products, _ = fit.equations(memberships)
            effects[omic] = start[omic] + ridge(
                gram, products - gram @ start[omic], PRIOR_SAMPLES**2 / (fit.sizes + 1)
            )
        scores = _log_likelihoods(fits, effects, memberships)
        memberships = softmax(scores)
    penalty = 0.0
    for fit, own in zip(fits, effects, strict=True):
        of_batches = np.log1p(fit.sizes).sum() * (1 - len(fit.spans) / max(len(fit.sizes), 1))
        fitted = 1 if is_free else fit.share_of_plain(own)
        penalty += (
            fit.points.shape[1] * (count * np.log(n) + fitted * of_batches) + count * of_batches / len(fits)
        ) / 2
    return Mixture(log_sum(scores).sum(dtype=float) - penalty, memberships, effects)


def _log_likelihoods(
    fits: Sequence[Regression], effects: Sequence[np.ndarray], memberships: np.ndarray
) -> np.ndarray:
    """Components x samples, with the mix of each sample's own batches as the prior."""
    scores, priors = np.zeros((2, *memberships.shape), np.float32)
    shares = memberships.sum(axis=1, keepdims=True) / memberships.sum()
    for fit, own in zip(fits, effects, strict=True):
        points, centres, whitening = _whitened(fit, own, memberships)
        squares = squared_lengths(centres)[:, None] + squared_lengths(points)
        scores[:, fit.rows] += np.log(whitening.diagonal()).sum() + centres @ points.T - squares / 2
        for indicators in fit.indicators.values():
            counts = memberships[:, fit.rows] @ indicators
            counts += shares * PRIOR_SAMPLES**2 / (counts.sum(axis=0) + 1)
            priors[:, fit.rows] += (counts / counts.sum(axis=0)) @ indicators.T
    priors += 1e-6 * shares + 1e-12
    return scores + np.log(priors / priors.sum(axis=0))


def _whitened(fit: Regression, effects: np.ndarray, memberships: np.ndarray) -> tuple[np.ndarray, ...]:
    """The corrected points and the centres in units of the covariance, and the matrix that does that."""
    points, centres = fit.residuals(effects, memberships)
    sizes, weights = (memberships[:, fit.rows].sum(axis=axis) for axis in (1, 0))
    within = (points.T * weights @ points - centres.T * sizes @ centres).astype(float) / max(sizes.sum(), 1)
    within += (within.diagonal().mean() / 10 + 1e-5 * np.square(points).mean() + 1e-12) * np.eye(len(within))
    whitening = np.linalg.inv(np.linalg.cholesky(within)).T.astype(np.float32)
    return points @ whitening, centres @ whitening, whitening


def _joined(fits: Sequence[Regression], effects: Sequence[np.ndarray], memberships: np.ndarray) -> np.ndarray:
    """Each component's group. Two are one if they touch, or if they may be one type in different batches."""
    deviations, distances = np.zeros((2, len(memberships), len(memberships)))
    shifts = 0.0
    for fit, own in zip(fits, effects, strict=True):
        centres, white = fit.residuals(own, memberships)[1], _whitened(fit, own, memberships)[1]
        deviations += cdist(white, white, "sqeuclidean")
        distances += cdist(centres, centres, "sqeuclidean")
        shifts += sum(
            (each @ own[fit.spans[name]]).var(axis=0).sum() for name, each in fit.indicators.items()
        )
    groups = connected_components(deviations < APART**2)[1]
    for pair in np.transpose(np.unravel_index(np.argsort(deviations, axis=None), deviations.shape)):
        # A batch may move one type twice as far as two batches' own shifts lie apart.
        is_near = np.ptp(groups[pair]) and distances[*pair] < 16 * shifts
        if is_near and _overlap(fits, (groups == groups[pair, None]) @ memberships) < LEAST_OVERLAP:
            groups[groups == groups[pair[1]]] = groups[pair[0]]
    return groups


def _overlap(fits: Sequence[Regression], two: np.ndarray) -> float:
    """Bhattacharyya's coefficient of two groups' batches, in the column where it is least."""
    counts = (two[:, fit.rows] @ indicators for fit in fits for indicators in fit.indicators.values())
    roots = (np.sqrt(each / (each.sum(axis=1, keepdims=True) + 1e-9)) for each in counts)
    return min((one @ other for one, other in roots), default=1.0)
