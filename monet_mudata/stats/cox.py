"""Cox's proportional hazards model of groups and covariates, with Efron's rule for ties."""

from bisect import bisect_left, bisect_right, insort
from itertools import groupby
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import optimize, special

from .partial_likelihood import RiskSets
from .proportional_hazards import trend_tests
from .survival import Z_95

# On standardised columns, a standard error this large marks a coefficient on its way to infinity.
UNBOUNDED_ERROR = 50


class CoxModel(NamedTuple):
    terms: pd.DataFrame
    test: dict[str, float]  # the likelihood-ratio test of the first variable, given the others
    proportional_hazards: pd.DataFrame


def cox_model(
    time: np.ndarray, event: np.ndarray, variables: pd.DataFrame, strata: np.ndarray | None = None
) -> CoxModel:
    """`variables` holds floats and categoricals, none missing. Each stratum has a baseline of its own."""
    strata = np.zeros(len(time), dtype=int) if strata is None else strata
    terms, design = _design(variables, event)
    spread = design.std(axis=0)
    design = _within(design, strata) / spread
    _require_independent(design, terms)
    coefficients, information, log_likelihood = _fit(time, event, design, strata)
    tested = (terms["variable"] == variables.columns[0]).to_numpy()
    others, _, without = _fit(time, event, design[:, ~tested], strata)
    statistic = max(0.0, 2 * (log_likelihood - without))
    risks = {"c_index": design @ coefficients, "c_index_covariates": design[:, ~tested] @ others}
    trends = trend_tests(time, event, strata, design, coefficients, terms["variable"])

    errors = np.sqrt(np.diag(np.linalg.inv(information + 1e-10 * np.eye(len(information)))))
    unbounded = ~(errors < UNBOUNDED_ERROR)
    # A term that the data say nothing about stays at zero; one that separates the events runs away.
    limits = np.where(np.abs(coefficients) > 0.1, np.copysign(np.inf, coefficients), np.nan)
    coefficients = np.where(unbounded, limits, coefficients / spread)
    errors = np.where(unbounded, np.nan, errors / spread)
    with np.errstate(over="ignore"):
        table = terms.assign(
            coefficient=coefficients,
            standard_error=errors,
            hazard_ratio=np.exp(coefficients),
            low=np.exp(coefficients - Z_95 * errors),
            high=np.exp(coefficients + Z_95 * errors),
            p_value=2 * special.ndtr(-np.abs(coefficients / errors)),
        )
    test = {
        "cox_n": len(time),
        "cox_events": int(event.sum()),
        "cox_statistic": statistic,
        "cox_df": int(tested.sum()),
        "cox_p_value": float(special.chdtrc(tested.sum(), statistic)),
    }
    return CoxModel(
        table, test | {name: concordance(time, event, each, strata) for name, each in risks.items()}, trends
    )


def interaction_model(
    time: np.ndarray, event: np.ndarray, variables: pd.DataFrame, strata: np.ndarray
) -> tuple[pd.DataFrame, dict[str, float]]:
    """The last variable's effect in each group of the first, or its change for each unit of a score; and the
    likelihood-ratio test of whether it varies."""
    first, (terms, design) = variables.iloc[:, 0], _design(variables, event)
    is_treatment = (terms["variable"] == variables.columns[-1]).to_numpy()
    is_score = first.dtype == float
    parts = first.to_frame() if is_score else pd.get_dummies(first, dtype=float)
    products = np.column_stack(
        [design[:, is_treatment] * part.to_numpy()[:, None] for _, part in parts.items()]
    )
    wide = pd.DataFrame(np.hstack([design[:, is_score | ~is_treatment], products]))
    # A group that had one treatment alone says nothing about its effect.
    kept = wide.loc[:, _are_independent(_within(wide.to_numpy(), strata))]
    fitted = (
        cox_model(time, event, kept, strata)
        .terms.set_index("variable")
        .reindex(wide.columns[-products.shape[1] :])
    )
    table = pd.DataFrame({"group": parts.columns}).merge(terms[is_treatment], how="cross")
    table = table.join(fitted.drop(columns=["level", "reference"]).reset_index(drop=True))
    narrow, full = (_within(each, strata) for each in (design, kept.to_numpy()))
    gain = (
        _fit(time, event, full / full.std(axis=0), strata)[2]
        - _fit(time, event, narrow / narrow.std(axis=0), strata)[2]
    )
    if not (df := kept.shape[1] - design.shape[1]) > 0:
        raise ValueError(f"{variables.columns[-1]!r} must vary in two groups, to have an interaction.")
    test = {"statistic": max(2 * gain, 0), "df": df, "p_value": special.chdtrc(df, max(2 * gain, 0))}
    return table, {f"interaction_{name}": value for name, value in test.items()}


def concordance(time: np.ndarray, event: np.ndarray, risk: np.ndarray, strata: np.ndarray) -> float:
    """Harrell's C: the share of a stratum's comparable pairs in which the higher risk fails first."""
    samples = pd.DataFrame({"stratum": strata, "time": -time, "event": event, "risk": risk.round(9)})
    agreeing = pairs = 0.0
    for _, own in samples.sort_values(["time", "event"]).groupby("stratum"):
        later: list[float] = []
        for (_, failed), tied in groupby(own.to_numpy()[:, 1:].tolist(), lambda row: row[:2]):
            risks = [row[2] for row in tied]
            agreeing += (
                failed * sum(bisect_left(later, each) + bisect_right(later, each) for each in risks) / 2
            )
            pairs += failed * len(risks) * len(later)
            for each in risks:
                insort(later, each)
    return agreeing / pairs if pairs else np.nan


def _within(design: np.ndarray, strata: np.ndarray) -> np.ndarray:
    return design - pd.DataFrame(design).groupby(strata).transform("mean").to_numpy()


def _design(variables: pd.DataFrame, event: np.ndarray) -> tuple[pd.DataFrame, np.ndarray]:
    """A column for each number, and for each category but the first that has an event."""
    if not event.any():
        raise ValueError("No sample with an event has all the covariates. Leave out those mostly missing.")
    terms, columns = [], []
    for name, values in variables.items():
        if values.nunique() < 2:
            raise ValueError(
                f"{name!r} has one value in the {len(values)} samples with follow-up and all covariates, "
                "so a Cox model cannot use it. Leave out covariates that are constant or mostly missing."
            )
        if not isinstance(values.dtype, pd.CategoricalDtype):
            terms.append((name, "", ""))
            columns.append(values.to_numpy())
            continue
        reference = values.cat.categories[values.cat.codes[event > 0].min()]
        for level in values.cat.remove_unused_categories().cat.categories.drop(reference):
            terms.append((name, level, reference))
            columns.append((values == level).to_numpy(dtype=float))
    return pd.DataFrame(terms, columns=["variable", "level", "reference"]), np.column_stack(columns)


def _are_independent(design: np.ndarray) -> np.ndarray:
    """Whether each column adds to those before it."""
    basis, found = np.empty((len(design), 0)), []
    for column in design.T:
        own = column - basis @ (basis.T @ column)
        found.append(np.linalg.norm(own) > 1e-7 * max(np.linalg.norm(column), 1))
        basis = np.column_stack([basis, own / np.linalg.norm(own)]) if found[-1] else basis
    return np.array(found)


def _require_independent(design: np.ndarray, terms: pd.DataFrame) -> None:
    if (redundant := ~_are_independent(design)).any():
        name, level, _ = terms.iloc[redundant.argmax()]
        raise ValueError(
            f"Covariate {name!r}{f' (its value {level!r})' if level else ''} follows entirely from the "
            "groups, any strata and the covariates before it, so their effects cannot be told apart. "
            "Leave it out."
        )


def _fit(
    time: np.ndarray, event: np.ndarray, design: np.ndarray, strata: np.ndarray
) -> tuple[np.ndarray, np.ndarray, float]:
    """The coefficients, information matrix and log partial likelihood at the maximum."""
    risk_sets, start = RiskSets(time, event, strata), np.zeros(design.shape[1])
    if not len(start):
        return start, np.empty((0, 0)), float(risk_sets.likelihood(design, start).log)

    def loss(coefficients: np.ndarray) -> tuple[float, np.ndarray]:
        log, (score,), _ = risk_sets.likelihood(design, coefficients)
        return -log, -score

    # Plain Newton steps diverge when a group has no events; a trust region does not.
    best = optimize.minimize(
        loss,
        start,
        jac=True,
        hess=lambda coefficients: risk_sets.likelihood(design, coefficients).information[0],
        method="trust-exact",
        options={"gtol": 1e-7, "maxiter": 100, "max_trust_radius": 5.0},
    )
    return best.x, best.hess, float(-best.fun)
