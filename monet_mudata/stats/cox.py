"""Cox's proportional hazards model of groups and covariates, with Efron's rule for ties."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import optimize, special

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
    design = (design - pd.DataFrame(design).groupby(strata).transform("mean").to_numpy()) / spread
    _require_independent(design, terms)
    coefficients, information, log_likelihood = _fit(time, event, design, strata)
    tested = (terms["variable"] == variables.columns[0]).to_numpy()
    statistic = max(0.0, 2 * (log_likelihood - _fit(time, event, design[:, ~tested], strata)[2]))
    trends = trend_tests(time, event, strata, design, design @ coefficients, terms["variable"])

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
    return CoxModel(table, test, trends)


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


def _require_independent(design: np.ndarray, terms: pd.DataFrame) -> None:
    own_part = np.zeros(design.shape[1])
    own_part[: len(design)] = np.abs(np.diag(np.linalg.qr(design, mode="r")))
    if (redundant := own_part < 1e-7 * np.sqrt(len(design))).any():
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
    from statsmodels.duration.hazard_regression import PHReg

    # Only the order of times matters, and ranks keep an event at time 0 in the model.
    ranks = np.unique(time, return_inverse=True)[1] + 1.0
    start = np.zeros(design.shape[1])
    model = PHReg(ranks, design if len(start) else ranks[:, None], status=event, strata=strata, ties="efron")
    if not len(start):
        return start, np.empty((0, 0)), float(model.loglike(np.zeros(1)))
    # PHReg's own Newton steps diverge when a group has no events; a trust region does not.
    with np.errstate(all="ignore"):
        best = optimize.minimize(
            lambda beta: np.nan_to_num(-model.loglike(beta), nan=np.inf, neginf=np.inf),
            start,
            jac=lambda beta: np.nan_to_num(-model.score(beta)),
            hess=lambda beta: np.nan_to_num(-model.hessian(beta)),
            method="trust-exact",
            options={"gtol": 1e-7, "maxiter": 100, "max_trust_radius": 5.0},
        )
    return best.x, best.hess, float(-best.fun)
