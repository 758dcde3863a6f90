"""Classifiers that never saw some of a fit's labels: to call those samples, and to calibrate the fit."""

from dataclasses import replace

import numpy as np

from .._runtime.parallel import run_tasks
from ..groups.calibration import fit_sharpness
from .classifier import Perceptron
from .fitting import Factorisation, Settings, explain
from .model import HeldOut

N_FOLDS = 4
MOST_SHARPNESS = 3.0


def hold_out(
    fitted: Factorisation,
    codes: np.ndarray,
    folds: np.ndarray,
    n_groups: int,
    settings: Settings,
    n_jobs: int | None,
) -> HeldOut:
    """Genes are selected again without each fold. The decomposition is kept, as it knows no labels."""

    def train(fold: int) -> Perceptron | None:
        others = np.where(folds == fold, -1, codes)
        return (
            explain(fitted, others, n_groups, settings).perceptron
            if others[fitted.samples].max() >= 0
            else None
        )

    perceptrons = run_tasks(train, range(folds.max() + 1), n_jobs=n_jobs, local=True)
    return HeldOut(np.where(codes < 0, -1, folds), perceptrons)


def calibrated(
    perceptron: Perceptron, held_out: HeldOut, fitted: Factorisation, codes: np.ndarray
) -> tuple[Perceptron, HeldOut]:
    """All sharpened or blunted, so that held-out samples' own groups are most probable. No call changes."""
    chances = np.full((len(fitted.samples), len(perceptron.output_bias)), np.nan)
    held_out.overwrite(chances, fitted.tensor, fitted.samples)
    if not len(rows := np.flatnonzero(~np.isnan(chances[:, 0]))):
        return perceptron, held_out
    logs, own = np.log(chances[rows] + 1e-12), codes[fitted.samples[rows]]
    weights = len(own) / len(np.unique(own)) / np.bincount(own)[own]  # groups count equally, as in training
    sharpness = np.float32(fit_sharpness(logs[None], own, most=MOST_SHARPNESS, weights=weights)[0])

    def sharpened(each: Perceptron) -> Perceptron:
        return replace(
            each, output_weights=each.output_weights * sharpness, output_bias=each.output_bias * sharpness
        )

    return sharpened(perceptron), held_out._replace(
        perceptrons=[each and sharpened(each) for each in held_out.perceptrons]
    )
