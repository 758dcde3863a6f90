"""Grambsch and Therneau's test of whether a Cox model's hazard ratios drift with time."""

import numpy as np
import pandas as pd
from scipy import special

from .survival import kaplan_meier

# A direction with less information than this, as that of a group without events, is not tested.
NO_INFORMATION = 1e-5


def trend_tests(
    time: np.ndarray,
    event: np.ndarray,
    strata: np.ndarray,
    design: np.ndarray,
    log_risk: np.ndarray,
    variables: pd.Series,
) -> pd.DataFrame:
    """The score test of adding each variable times a function of time, then of all (`variable` is empty).

    That function is the pooled Kaplan-Meier curve, as in R's `cox.zph`. `variables` names each column of
    the standardised `design`, and `log_risk` is the fitted model's.
    """
    curve = kaplan_meier(time, event)
    clock = 1 - np.r_[1, curve["survival"]][np.searchsorted(curve["time"], time)]
    clock -= clock[event > 0].mean()
    score, information = np.zeros(design.shape[1]), np.zeros((3, design.shape[1], design.shape[1]))
    for stratum in np.unique(strata[event > 0]):
        own = strata == stratum
        parts = _moments(time[own], event[own] > 0, design[own], log_risk[own], clock[own])
        score += parts[0]
        information += parts[1]
    plain, mixed, trend = information
    variance = trend - mixed @ _inverse(plain)[0] @ mixed
    rows = []
    for name in [*variables.unique(), ""]:
        own = ((variables == name) | (name == "")).to_numpy()
        inverse, df = _inverse(variance[np.ix_(own, own)])
        rows.append((name, score[own] @ inverse @ score[own] if df else np.nan, df))
    table = pd.DataFrame(rows, columns=["variable", "statistic", "df"])
    return table.assign(p_value=special.chdtrc(table["df"], table["statistic"]))


def _inverse(information: np.ndarray) -> tuple[np.ndarray, int]:
    values, vectors = np.linalg.eigh(information)
    kept = values > NO_INFORMATION
    return (vectors[:, kept] / values[kept]) @ vectors[:, kept].T, int(kept.sum())


def _moments(
    time: np.ndarray, dies: np.ndarray, design: np.ndarray, log_risk: np.ndarray, clock: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """One stratum's score for the trends, and its information weighted by 1, the clock and its square."""
    times, place = np.unique(time, return_inverse=True)
    risk = np.exp(np.maximum(log_risk - log_risk.max(), -600))
    weighted = risk[:, None] * np.column_stack([np.ones(len(time)), design])
    leaving, dying = np.zeros((2, len(times), weighted.shape[1]))
    np.add.at(leaving, place, weighted)
    at = place[dies]
    np.add.at(dying, at, weighted[dies])
    # Efron's rule: the k-th of d tied events finds k / d of the tied gone.
    gone = pd.Series(at).groupby(at).cumcount().to_numpy() / np.bincount(at)[at]
    sums = leaving[::-1].cumsum(axis=0)[::-1][at] - gone[:, None] * dying[at]
    means = sums[:, 1:] / sums[:, :1]
    information = []
    for power in range(3):
        weights = clock[dies] ** power
        seen, missed = (np.bincount(at, weights * part / sums[:, 0], len(times)) for part in (1, gone))
        exposure = risk * (seen.cumsum()[place] - dies * missed[place])
        information.append((design.T * exposure) @ design - (means.T * weights) @ means)
    return clock[dies] @ (design[dies] - means), np.array(information)
