"""Profiles that fit another sample's omics better than their own."""

import numpy as np
import pandas as pd
from scipy import special
from scipy.optimize import linear_sum_assignment
from sklearn.covariance import oas

from ..omics.space import Space, squared_lengths

STAYING = 4.0  # the prior log odds that a profile is its own sample's, and not any other's
FEWEST_SHARED = 10  # samples, from which to learn what other omics say of one
PENALTIES = np.logspace(-2, 3, 11)  # of the ridge, in mean eigenvalues
OUTLYING = 0.001  # a sample this far out in some omic fits badly for being noisy, not for being two people


def find_swaps(space: Space) -> pd.DataFrame:
    """The positions of each `sample`, `omic` and `partner` (-1 for none), and the move's `log_ratio`."""
    anyone, is_outlier = [], np.zeros(len(space), bool)
    for points, has in zip(space.points, space.measured.T, strict=True):
        centred = points[has] - points[has].mean(axis=0, dtype=float)
        whiten, log_size = _whitening(centred)
        distances = squared_lengths(centred @ whiten)
        is_outlier[has] |= distances > special.chdtri(points.shape[1], OUTLYING)
        anyone.append(-distances / 2 - log_size)
    is_trusted = np.ones(len(space), bool)
    for _ in range(2):  # the swapped samples blur the first fits
        table = pd.concat([_assign(space, *each, is_trusted) for each in enumerate(anyone)])
        table = table[(table["partner"] >= 0) | ~is_outlier[table["sample"]]]
        is_trusted[table["sample"]] = False
        if table.empty:
            break
    # A swapped omic also spoils the prediction of the others, but less. Of two, neither can be blamed.
    table = table.iloc[np.lexsort((-table["log_ratio"], table["partner"] < 0))].drop_duplicates("sample")
    has = space.measured[table["sample"]]
    is_blamed = np.eye(has.shape[1], dtype=bool)[table["omic"]] | has & (has.sum(axis=1) == 2)[:, None]
    rows, omics = np.nonzero(is_blamed)
    return table.iloc[rows].assign(omic=omics)


def _assign(space: Space, omic: int, anyone: np.ndarray, is_trusted: np.ndarray) -> pd.DataFrame:
    """`anyone` has the log density of each profile, whoever its sample is."""
    has, y, n = space.measured[:, omic], space.points[omic], len(space)
    profiles, others = np.flatnonzero(has), space.measured & (np.arange(len(space.points)) != omic)
    # How much likelier each profile is for each sample than for anyone. The last columns are strangers.
    each, ratios = np.arange(len(profiles)), np.zeros((len(profiles), n + len(profiles)), np.float32)
    for pattern in np.unique(others, axis=0):
        if (is_fitted := is_trusted & has & others[:, pattern].any(axis=1)).sum() >= FEWEST_SHARED:
            samples = np.flatnonzero((others == pattern).all(axis=1))
            x = np.hstack([space.points[other] for other in np.flatnonzero(pattern)])
            ratios[:, samples] = (_log_densities(x, y, is_fitted, samples, profiles) - anyone).T
    # A sample that lacks the omic gives none in exchange, so nothing but its fit speaks for it.
    priors, own = np.r_[-np.log(n) * ~has, np.zeros(len(each))], ratios[each, profiles]
    ratios += priors
    ratios[each, profiles] += np.log(n) + STAYING
    partners = linear_sum_assignment(ratios, maximize=True)[1]
    table = {"sample": profiles, "omic": omic, "partner": np.where(partners < n, partners, -1)}
    gains = ratios[each, partners] - priors[partners] - own
    return pd.DataFrame(table | {"log_ratio": gains})[partners != profiles]


def _log_densities(
    x: np.ndarray, y: np.ndarray, is_fitted: np.ndarray, samples: np.ndarray, profiles: np.ndarray
) -> np.ndarray:
    """Samples x profiles: of the profile's `y` given the sample's `x`, by ridge regression.

    Both are left out of the fit, or alike samples would predict each other's noise.
    """
    x, y = (each - each[is_fitted].mean(axis=0, dtype=float) for each in (x, y))
    squares, axes = np.linalg.eigh(x[is_fitted].T @ x[is_fitted])
    x, intercept = x @ axes, np.full(len(x), is_fitted.sum() ** -0.5)

    def fit(penalty: float) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        basis = np.column_stack([x / np.sqrt(squares + penalty * squares.mean() + 1e-12), intercept])
        residuals = y - basis @ (basis[is_fitted].T @ y[is_fitted])
        free = 1 - squared_lengths(basis) * is_fitted
        return (residuals / free[:, None])[is_fitted], basis, residuals, free

    held_out, basis, residuals, free = min(map(fit, PENALTIES), key=lambda found: np.square(found[0]).sum())
    whiten, log_size = _whitening(held_out)
    predicted, left = (y - residuals) @ whiten, residuals @ whiten * is_fitted[:, None]
    # Leaving out sample i and profile j moves the prediction by a times i's residual and b times j's.
    hat = basis[samples] @ basis[profiles].T * (is_fitted[profiles] & (samples[:, None] != profiles))
    own, shared = squared_lengths(basis[samples])[:, None], hat * is_fitted[samples, None]
    both = free[samples, None] * free[profiles] - shared**2
    a, b = (own * free[profiles] + hat * shared) / both, (own * shared + hat * free[samples, None]) / both
    # The square of p - y - a * own_left - b * r, without an array of samples x profiles x components.
    (p, own_left), (y, r) = (predicted[samples], left[samples]), (y[profiles] @ whiten, left[profiles])
    distances = squared_lengths(p)[:, None] + squared_lengths(y) - 2 * p @ y.T
    distances += a * (
        a * squared_lengths(own_left)[:, None] + 2 * (own_left @ y.T - np.vecdot(p, own_left)[:, None])
    )
    distances += b * (b * squared_lengths(r) + 2 * (np.vecdot(y, r) - p @ r.T + a * (own_left @ r.T)))
    return np.asarray(-distances / 2 - log_size)


def _whitening(values: np.ndarray) -> tuple[np.ndarray, float]:
    """By the shrunk correlations; and half the log determinant."""
    scale = np.sqrt((values**2).mean(axis=0) + 1e-12)
    sizes, axes = np.linalg.eigh(oas(values / scale, assume_centered=True)[0])
    sizes = sizes.clip(1e-6)
    return axes / scale[:, None] / np.sqrt(sizes), np.log(scale).sum() + np.log(sizes).sum() / 2
