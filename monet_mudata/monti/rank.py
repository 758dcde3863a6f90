"""Evidence for a rank that needs no labels: dispersion over restarts, and error on hidden entries."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
from tensorly.cp_tensor import CPTensor

from .._runtime.parallel import run_tasks
from .._runtime.seeds import draw_seeds
from ..omics.cohort import Cohort
from .decomposition import decompose
from .fitting import (
    Settings,
    default_rank,
    measured_samples,
    require_fit_room,
    tasks_at_once,
    training_samples,
)
from .gene_tensor import TensorPlan, fit_tensor

ENTRY_FOLDS = 5
RANK_MULTIPLES = (0.1, 0.25, 0.5, 1, 1.5, 2)


def rank_grid(n_samples: int, n_genes: int) -> list[int]:
    usual = default_rank(n_samples, n_genes, n_groups=2)
    return sorted({max(2, round(usual * multiple)) for multiple in RANK_MULTIPLES})


def rank_evidence(
    cohort: Cohort,
    plan: TensorPlan,
    settings: Settings,
    ranks: Sequence[int],
    n_runs: int,
    n_jobs: int | None,
) -> pd.DataFrame:
    """The dispersion of each omic and of the tensor, then the tensor's held-out error, by rank."""
    candidates = np.flatnonzero(measured_samples(cohort, plan.omics))
    samples = training_samples(cohort, candidates, np.zeros(len(cohort.samples), int), settings)
    shape = (len(plan.omics), len(samples), len(plan.links.genes))
    require_fit_room(
        shape, max(ranks), settings, tasks_at_once(len(ranks) * max(n_runs, ENTRY_FOLDS), n_jobs)
    )
    scaler, tensor = fit_tensor(cohort, samples, plan)
    whole = " + ".join(scaler.omics)
    parts = {name: tensor[at : at + 1] for at, name in enumerate(scaler.omics) if scaler.covered()[at].any()}
    curves = {
        ("dispersion", name): dispersions(part, ranks, n_runs, settings, n_jobs)
        for name, part in (parts | {whole: tensor}).items()
    }
    curves["held_out_error", whole] = held_out_errors(tensor, ranks, settings, n_jobs)
    rows = [(*name, *point) for name, values in curves.items() for point in zip(ranks, values, strict=True)]
    return pd.DataFrame(rows, columns=["measure", "omics", "rank", "value"])


def suggest_ranks(evidence: pd.DataFrame) -> dict[str, int]:
    """By measure: the elbow of the mean dispersion, the lowest error, the highest score."""
    best = {}
    for measure, rows in evidence.groupby("measure", sort=False):
        curve = rows.groupby("rank")["value"].mean()
        if measure == "dispersion":
            best[measure] = elbow(list(curve.index), curve.to_numpy())
        else:
            best[measure] = int(curve.idxmin() if measure == "held_out_error" else curve.idxmax())
    return best


def dispersion(partitions: Sequence[np.ndarray]) -> float:
    """The mean of 4 (C - 1/2)^2 over the consensus matrix C of the partitions, without building C."""
    n_pairs = len(partitions[0]) ** 2

    def joined(first: np.ndarray, second: np.ndarray) -> float:
        counts = np.unique(first * (second.max() + 1) + second, return_counts=True)[1]
        return float(np.square(counts).sum() / n_pairs)

    both = np.array([[joined(first, second) for second in partitions] for first in partitions])
    return float(4 * both.mean() - 4 * both.diagonal().mean() + 1)


def elbow(ranks: Sequence[int], values: np.ndarray) -> int:
    """The rank at which a curve rises farthest above the line between its ends."""
    line = np.interp(ranks, [ranks[0], ranks[-1]], [values[0], values[-1]])
    return int(ranks[int(np.argmax(values - line))])


def dispersions(
    tensor: np.ndarray, ranks: Sequence[int], n_runs: int, settings: Settings, n_jobs: int | None
) -> np.ndarray:
    """For each rank, how alike `n_runs` random starts cluster the samples by their largest factor."""
    seeds = draw_seeds(np.random.default_rng(settings.seed), n_runs)
    found = run_tasks(
        _partition, list(product(ranks, seeds)), tensor, settings, n_jobs=n_jobs, label="Dispersion"
    )
    return np.array([dispersion(found[start : start + n_runs]) for start in range(0, len(found), n_runs)])


def held_out_errors(
    tensor: np.ndarray, ranks: Sequence[int], settings: Settings, n_jobs: int | None
) -> np.ndarray:
    """For each rank, the relative error of predicting every entry from a fit to the other entries."""
    tasks = list(product(ranks, range(ENTRY_FOLDS)))
    losses = run_tasks(_hidden_loss, tasks, tensor, settings, n_jobs=n_jobs, label="Hidden entries")
    return np.sqrt(np.reshape(losses, (len(ranks), -1)).sum(axis=1) / np.nansum(tensor**2, dtype=np.float64))


def _fit(tensor: np.ndarray, rank: int, seed: int, settings: Settings) -> CPTensor:
    return decompose(tensor, rank, replace(settings, seed=seed, n_restarts=1), label=None).cp


def _partition(task: tuple[int, int], tensor: np.ndarray, settings: Settings) -> np.ndarray:
    weights, (_, sample_factors, _) = _fit(tensor, *task, settings)
    return (sample_factors * weights)[~np.isnan(tensor).all(axis=(0, 2))].argmax(axis=1)


def _hidden_loss(task: tuple[int, int], tensor: np.ndarray, settings: Settings) -> float:
    rank, fold = task
    hidden = (
        np.random.default_rng(settings.seed).integers(ENTRY_FOLDS, size=tensor.shape, dtype=np.int8) == fold
    )
    weights, (omics, samples, genes) = _fit(np.where(hidden, np.nan, tensor), rank, settings.seed, settings)
    # The values are known to lie in 0..1, and one wild guess should not decide the rank.
    guesses = (np.clip((samples * weights * omic) @ genes.T, 0, 1) for omic in omics)
    return float(
        sum(np.nansum((x - guess)[at] ** 2) for x, guess, at in zip(tensor, guesses, hidden, strict=True))
    )
