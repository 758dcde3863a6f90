"""Counts compared by a negative binomial model, with the quasi-likelihood F-test of Lund et al. (2012).

The deviances of small counts are weighted by their moments. Arrays are features x units.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from .design import Layout
from .moderation import moderate

MOST_EXPRESSED = 200  # the features that give the dispersion
VALUES_AT_ONCE = 2**16
LONGEST_STEP = 2.0  # of a log mean; Newton's method can circle with longer ones


class Fit(NamedTuple):
    means: np.ndarray
    coefficient: np.ndarray  # of the design's last column
    variance: np.ndarray  # of that coefficient
    leverages: np.ndarray


def count_tests(counts: np.ndarray, rows: np.ndarray, layout: Layout) -> dict[str, np.ndarray]:
    """The log fold change, its signed root of F, and that test's `df`; and the `rate` a row.

    `rows` are how many rows each count is the sum of. Donors, if they are paired, are in order.
    """
    starts = np.zeros(1, int) if layout.donors is None else np.unique(layout.donors, return_index=True)[1]
    terms = np.hstack(
        [np.zeros((len(layout.tested), 1)), *(each.toarray() for each in layout.terms.values())]
    )
    _, sizes, basis = np.linalg.svd(_centred(terms.T, np.ones(len(terms)), starts), full_matrices=False)
    unit = layout.tested.std()
    design = np.vstack([basis[sizes > 1e-5] * np.sqrt(len(terms)), layout.tested / unit])

    rates, n_rows = counts.sum(axis=1) / rows.sum(axis=1), rows.max(axis=0)
    exposure = _exposure(counts, rows, rates, np.ones(len(counts)))
    top = np.argsort(-rates, kind="stable")[:MOST_EXPRESSED]
    dispersion = _dispersion(counts[top], exposure[top], n_rows, design, starts)
    first = fit_counts(counts, exposure, dispersion, design, starts)
    # A count informs in proportion to its size only until the donors' own variation prevails.
    poisson_share = 1 / (1 + (first.means * dispersion).mean(axis=1))
    exposure = _exposure(counts, rows, rates, poisson_share * _are_stable(first))
    full = fit_counts(counts, exposure, dispersion, design, starts)
    null = fit_counts(counts, exposure, dispersion, design[:-1], starts)

    residuals = deviances(counts, full.means, dispersion)
    gain = (deviances(counts, null.means, dispersion) - residuals).sum(axis=1).clip(0)
    logs = np.log(full.means + 1e-300)
    scale, df = (np.interp(logs, _poisson_moments()[0], each, left=0) for each in _poisson_moments()[1:])
    # Deviances make too little of one donor far above the others. Pearson's residuals do not.
    pearson = df * (counts - full.means) ** 2 / (full.means * (1 + dispersion * full.means) + 1e-12)
    scatter = np.maximum((scale * residuals).sum(axis=1), pearson.sum(axis=1))
    df = (df * (1 - full.leverages).clip(0)).sum(axis=1)
    variances, df = moderate(scatter / np.maximum(df, 1e-9), df, rates)
    # No feature varies less than its counting noise.
    statistic = np.sign(full.coefficient) * np.sqrt(gain / np.maximum(variances, poisson_share))
    return {"change": full.coefficient / unit, "statistic": statistic, "df": df, "exposure": exposure}


def _exposure(counts: np.ndarray, rows: np.ndarray, rates: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The number of typical rows that each count stands for, by the weighted features that its unit has."""
    return rows * (weights @ counts) / np.maximum((weights * rates) @ rows, 1e-300)


def _are_stable(fit: Fit) -> np.ndarray:
    """The majority of the features that move least, and any other that may move as little."""
    weights, changes = 1 / fit.variance, fit.coefficient
    order = np.argsort(changes)
    ranks = (weights[order].cumsum() - weights[order] / 2) / weights.sum()
    distances = np.abs(changes - np.interp(0.5, ranks, changes[order])) * np.sqrt(weights)
    return distances <= max(2, np.sort(distances)[len(distances) // 2])


def _dispersion(
    counts: np.ndarray, exposure: np.ndarray, n_rows: np.ndarray, design: np.ndarray, starts: np.ndarray
) -> np.ndarray:
    """Each unit's squared coefficient of variation: the donors' own, and their rows' over their number."""
    dispersion, parts = np.full(len(n_rows), 0.05), np.column_stack([np.ones(len(n_rows)), 1 / n_rows])
    for _ in range(3):
        means, _, _, leverages = fit_counts(counts, exposure, dispersion, design, starts)
        spread, left = means * (1 + dispersion * means) + 1e-12, 1 - leverages
        # One wild feature must not set the dispersion of all.
        excess = np.minimum((counts - means) ** 2, 16 * left * spread) - left * means
        weights = np.sqrt((left * means**4 / spread**2).sum(axis=0).clip(1e-12))
        found = (excess * means**2 / spread**2).sum(axis=0) / weights
        dispersion = parts @ optimize.nnls(parts * weights[:, None], found)[0] + 1e-4
    return dispersion


def fit_counts(
    counts: np.ndarray, exposure: np.ndarray, dispersion: np.ndarray, design: np.ndarray, starts: np.ndarray
) -> Fit:
    """The log-linear model of `design` (terms x units), with a mean for each run of units from `starts`."""
    step = max(1, VALUES_AT_ONCE // max(design.size, 1))
    parts = [
        _fit(counts[at : at + step], exposure[at : at + step], dispersion, design, starts)
        for at in range(0, len(counts), step)
    ]
    return Fit(*map(np.concatenate, zip(*parts, strict=True)))


def _fit(
    counts: np.ndarray, exposure: np.ndarray, dispersion: np.ndarray, design: np.ndarray, starts: np.ndarray
) -> Fit:
    means = exposure * _block_sums(counts, starts) / (_block_sums(exposure, starts) + 1e-300)
    coefficients, active = np.zeros((len(counts), len(design))), np.arange(len(counts))
    for _ in range(50):
        observed, fitted = counts[active], means[active]
        damping = 1 / (1 + dispersion * fitted)
        slopes, weights = (observed - fitted) * damping, fitted * (1 + dispersion * observed) * damping**2
        centred, inverse = _information(design, weights, starts)
        steps = inverse @ (centred @ slopes[..., None])
        moves = (steps * centred).sum(axis=1)
        moves += _block_sums(slopes, starts) / (_block_sums(weights, starts) + 1e-300)
        share = LONGEST_STEP / np.abs(moves * (fitted > 1e-9)).max(axis=1, keepdims=True).clip(LONGEST_STEP)
        means[active] = fitted * np.exp((share * moves).clip(None, 10))
        coefficients[active] += share * steps[..., 0]
        if not len(active := active[(moves * slopes).sum(axis=1) > 1e-4]):
            break
    weights = means / (1 + dispersion * means)
    centred, inverse = _information(design, weights, starts)
    leverages = (centred * (inverse @ centred)).sum(axis=1) + 1 / (_block_sums(weights, starts) + 1e-300)
    return Fit(means, coefficients[:, -1:].ravel(), inverse[:, -1:, -1:].ravel(), weights * leverages)


def _information(
    design: np.ndarray, weights: np.ndarray, starts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The design less its blocks' means, which spares a column a donor; and its inverse information."""
    centred = _centred(design, weights[:, None], starts)
    information = (centred * weights[:, None]) @ centred.transpose(0, 2, 1) + 1e-8 * np.eye(len(design))
    return centred, 1 / information if len(design) == 1 else np.linalg.inv(information)


def _centred(design: np.ndarray, weights: np.ndarray, starts: np.ndarray) -> np.ndarray:
    return design - _block_sums(design * weights, starts) / (_block_sums(weights, starts) + 1e-300)


def _block_sums(values: np.ndarray, starts: np.ndarray) -> np.ndarray:
    sums = np.add.reduceat(values, starts, axis=-1)
    return sums if len(starts) == 1 else sums.repeat(np.diff(starts, append=values.shape[-1]), axis=-1)


def deviances(counts: np.ndarray, means: np.ndarray, dispersion: np.ndarray | float) -> np.ndarray:
    towards = np.log1p((counts - means) / (means + 1 / dispersion))
    return 2 * (special.xlogy(counts, counts / (means + 1e-100)) - (counts + 1 / dispersion) * towards)


@cache
def _poisson_moments() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """By log mean: the factor that makes a deviance most like a chi-square, and its degrees of freedom."""
    logs, counts = np.linspace(-12, 5, 86), np.arange(400)[:, None]
    chances = np.exp(counts * logs - np.exp(logs) - special.gammaln(counts + 1))
    values = deviances(counts, np.exp(logs), 1e-7)
    mean = (chances * values).sum(axis=0)
    scale = 2 * mean / (chances * (values - mean) ** 2).sum(axis=0)
    return logs, scale, scale * mean
