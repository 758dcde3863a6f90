"""Grambsch and Therneau's test of whether a Cox model's hazard ratios drift with time."""

import numpy as np
import pandas as pd
from scipy import special

from .partial_likelihood import RiskSets
from .survival import kaplan_meier

# A direction with less information than this, as that of a group without events, is not tested.
NO_INFORMATION = 1e-5


def trend_tests(
    time: np.ndarray,
    event: np.ndarray,
    strata: np.ndarray,
    design: np.ndarray,
    coefficients: np.ndarray,
    variables: pd.Series,
) -> pd.DataFrame:
    """The score test of adding each variable times a function of time, then of all (`variable` is empty).

    That function is the pooled Kaplan-Meier curve, as in R's `cox.zph`. `variables` names each column of
    the standardised `design`, and `coefficients` are the fitted model's.
    """
    curve = kaplan_meier(time, event)
    clock = 1 - np.r_[1, curve["survival"]][np.searchsorted(curve["time"], time)]
    clock -= clock[event > 0].mean()
    _, (_, score, _), (plain, mixed, trend) = RiskSets(time, event, strata).likelihood(
        design, coefficients, [clock, clock**2]
    )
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
