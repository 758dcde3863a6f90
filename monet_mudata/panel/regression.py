"""Multinomial regression: a group lasso takes or drops each feature for all groups, and a ridge refits."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize

from ..groups.calibration import softmax
from ..groups.folds import deal

N_PENALTIES, PENALTY_STEP = 60, 0.9
N_STEPS = 60  # for each penalty, from the last one's solution
RIDGES, N_INNER_FOLDS = (100, 30, 10, 3, 1, 0.3), 3


def choose_features(values: np.ndarray, targets: np.ndarray, sizes: Sequence[int]) -> list[np.ndarray]:
    """For each ascending size, the strongest columns once that many are in. `targets` mark the groups."""
    targets, chosen = targets.astype(np.float32), list[np.ndarray]()
    weights = np.zeros((values.shape[1], targets.shape[1]), np.float32)
    intercepts, penalty = np.log(targets.mean(axis=0) + 1e-9), np.inf
    for remaining in reversed(range(N_PENALTIES)):
        errors = softmax(values @ weights + intercepts, axis=1) - targets
        slopes = np.linalg.norm(errors.T @ values, axis=0) / len(values)
        lengths, penalty = np.linalg.norm(weights, axis=1), PENALTY_STEP * min(penalty, slopes.max())
        ranked = np.lexsort((-slopes, -lengths))
        while np.count_nonzero(lengths) >= sizes[len(chosen)] or not remaining:
            chosen.append(ranked[: sizes[len(chosen)]])
            if len(chosen) == len(sizes):
                return chosen
        # Only those that are in, or next to enter, can move.
        free = ranked[: 2 * np.count_nonzero(lengths) + 20]
        weights[free], intercepts = group_lasso(values[:, free], targets, penalty, weights[free], intercepts)
    return chosen


def group_lasso(
    values: np.ndarray, targets: np.ndarray, penalty: float, weights: np.ndarray, intercepts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Accelerated proximal gradient steps (Beck and Teboulle 2009) on the mean loss and the rows' lengths."""
    design = np.c_[values, np.ones(len(values), np.float32)]
    rate = 2 / np.linalg.eigvalsh(design.T @ design)[-1]  # the loss curves by at most a half
    point = last = np.vstack([weights, intercepts])
    for step in range(N_STEPS):
        found = point - rate * design.T @ (softmax(design @ point, axis=1) - targets)
        lengths = np.linalg.norm(found[:-1], axis=1, keepdims=True)
        found[:-1] *= np.maximum(1 - rate * penalty * len(values) / (lengths + 1e-12), 0)
        point, last = found + (found - last) * (step / (step + 3)), found
    return last[:-1], last[-1]


def tuned_ridge(values: np.ndarray, targets: np.ndarray, units: np.ndarray) -> np.ndarray:
    """The weights, with the intercepts last, at the penalty under which held-out `units` are likeliest."""
    design, losses = np.c_[values, np.ones(len(values))], np.zeros(len(RIDGES))
    units = units if len(np.unique(units)) >= N_INNER_FOLDS else np.arange(len(units))
    folds = deal(targets.argmax(axis=1), units, N_INNER_FOLDS, 0)
    start = np.zeros((design.shape[1], targets.shape[1]))
    for is_held in (folds == fold for fold in range(N_INNER_FOLDS)):
        weights = start
        for place, penalty in enumerate(RIDGES):
            weights = ridge(design[~is_held], targets[~is_held], penalty, weights)
            losses[place] -= np.log(softmax(design[is_held] @ weights, axis=1)[targets[is_held] > 0]).sum()
    return ridge(design, targets, RIDGES[losses.argmin()], start).astype(np.float32)


def ridge(design: np.ndarray, targets: np.ndarray, penalty: float, start: np.ndarray) -> np.ndarray:
    """The last column is the intercepts', which are held just enough to stay finite for an absent group."""
    penalties = np.append(np.full(len(start) - 1, penalty), 0.01)[:, None]

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        chances = softmax(design @ (weights := flat.reshape(start.shape)), axis=1)
        value = (penalties * weights**2).sum() / 2 - np.log((chances * targets).sum(axis=1)).sum()
        return value, (penalties * weights + design.T @ (chances - targets)).ravel()

    return minimize(loss, start.ravel(), method="L-BFGS-B", jac=True, tol=1e-5).x.reshape(start.shape)
