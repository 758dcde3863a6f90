"""Scores made into probabilities that held-out samples bear out: temperature scaling (Guo et al. 2017)."""

import numpy as np
from scipy.optimize import minimize

FLATTEST = -12  # as a log


def softmax(scores: np.ndarray, axis: int = 0) -> np.ndarray:
    # The floor keeps float32 out of its slow subnormal range.
    powers = np.exp(np.maximum(scores - scores.max(axis=axis, keepdims=True), -40))
    return powers / powers.sum(axis=axis, keepdims=True)


def log_sum(logs: np.ndarray) -> np.ndarray:
    top = logs.max(axis=0)
    return top + np.log(np.exp(np.maximum(logs - top, -40)).sum(axis=0))


def fit_sharpness(
    scores: np.ndarray,
    codes: np.ndarray,
    log_priors: np.ndarray | float = 0.0,
    *,
    expected: np.ndarray | float = 1.0,
    most: float = 1.0,
    forgiven: float = 0.0,
    weights: np.ndarray | float = 1.0,
) -> np.ndarray:
    """For held-out sources x samples x groups, the factors that make the samples' own groups most probable.

    Groups that never overlap leave the factors free, so a weak prior holds them near `expected`. A share of
    the samples is `forgiven` as mislabelled, or those would blunt everyone else's evidence.
    """
    scores, rows, usual = scores.astype(float), np.arange(len(codes)), np.log(expected)

    def loss(logs: np.ndarray) -> tuple[float, np.ndarray]:
        chances = softmax(np.tensordot(np.exp(logs), scores, 1) + log_priors, axis=1)
        right = chances[rows, codes]
        surprises = scores[:, rows, codes] - (scores * chances).sum(axis=2)
        slopes = surprises @ (weights * right / (right + forgiven))
        value = np.square(logs - usual).sum() / 2 - (weights * np.log(right + forgiven)).sum()
        return value, logs - usual - slopes * np.exp(logs)

    # From below: where every call is certain the loss is flat.
    start = np.minimum(-np.log(scores.std(axis=(1, 2)).clip(1)), usual - np.log(len(scores)))
    bounds = [(FLATTEST, np.log(most))] * len(scores)
    return np.exp(minimize(loss, start, method="L-BFGS-B", jac=True, bounds=bounds).x)
