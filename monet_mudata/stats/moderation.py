"""Variances moderated by empirical Bayes (Smyth 2004), towards a trend in the features' levels."""

import numpy as np
from scipy import optimize, special

FEATURES_A_DEGREE = 100  # of the trend, which is at most a cubic


def moderate(variances: np.ndarray, df: np.ndarray, levels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The posterior variances and their degrees of freedom."""
    used = (df >= 0.5) & (variances > 0)
    if (n := int(used.sum())) < 3:
        return variances, df
    halves, place = np.unique(df[used] / 2, return_inverse=True)
    logs = np.log(variances[used]) - (special.digamma(halves) - np.log(halves))[place]
    noise = special.polygamma(1, halves)[place]
    ranks = np.searchsorted(np.sort(levels[used]), levels) / n
    basis, scale = np.vander(ranks, min(3, n // FEATURES_A_DEGREE) + 1), noise**-0.5
    trend = basis @ np.linalg.lstsq(basis[used] * scale[:, None], logs * scale)[0]
    spread = (logs - trend[used]) ** 2 * n / (n - basis.shape[1])
    excess = np.average(spread - noise, weights=noise**-2)
    # The prior knows no more than the other features do, of which one may only mirror the rest.
    prior_df = (n - 2) * df[used].mean()
    if excess > special.polygamma(1, prior_df / 2):
        prior_df = optimize.brentq(lambda each: special.polygamma(1, each / 2) - excess, 1e-6, prior_df)
    prior = np.exp(trend + special.digamma(prior_df / 2) - np.log(prior_df / 2))
    # A feature keeps the prior by its chance of being no outlier, or the most variable would be markers.
    tails = special.fdtrc(df[used], prior_df, variances[used] / prior[used])
    order, trust = np.argsort(tails), np.ones(len(df))
    chances = np.minimum(tails[order] * n / (np.arange(n) + 0.5), 1)
    trust[np.flatnonzero(used)[order]] = np.maximum.accumulate(chances)
    prior_df = prior_df * trust
    return (prior_df * prior + df * np.nan_to_num(variances)) / (prior_df + df), prior_df + df
