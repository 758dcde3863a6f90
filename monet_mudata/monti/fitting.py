"""MONTI's two phases, apart so that a validation can reuse the first for several settings of the second."""

from dataclasses import dataclass
from typing import NamedTuple

import joblib
import numpy as np
import pandas as pd

from .._runtime.messages import examples
from .._runtime.options import number_in, one_of
from .._runtime.sampling import draw_evenly
from ..omics.cohort import Cohort
from .classifier import Perceptron, fit_perceptron
from .decomposition import Solving, decompose, require_room
from .gene_tensor import GeneScaler, TensorPlan, fit_tensor
from .projection import Basis
from .selection import Penalty, assign_genes, group_weights, strongest

LARGEST_DEFAULT_RANK = 100
# The tensor, the solver's layout of it, one more for holes or for the classifier, and temporaries.
TENSOR_COPIES = 5


@dataclass(frozen=True, kw_only=True)
class Settings(Solving):
    """The options of both phases, checked before any work."""

    rank: int | None
    penalty: Penalty
    alpha: float
    top_fraction: float
    n_starts: int
    max_genes: int
    max_samples: int

    def __post_init__(self) -> None:
        super().__post_init__()
        one_of(self.penalty, "penalty", ("l1", "l2"))
        number_in(self.alpha, "alpha", 0, np.inf)
        number_in(self.top_fraction, "top_fraction", 0, 1, above=True)
        self._make_whole("max_samples", "n_starts", "max_genes", *["rank"] * (self.rank is not None))


class Factorisation(NamedTuple):
    """The first phase, on the fitted samples."""

    samples: np.ndarray
    scaler: GeneScaler
    tensor: np.ndarray
    basis: Basis
    sample_factors: np.ndarray
    errors: np.ndarray


class Explanation(NamedTuple):
    """The second phase."""

    weights: np.ndarray  # groups x features
    selected: np.ndarray  # groups x features
    gene_features: np.ndarray
    gene_strengths: np.ndarray
    perceptron: Perceptron


def default_rank(n_samples: int, n_genes: int, n_groups: int) -> int:
    """A quarter of the samples or of the genes, at most 100, but more than there are groups."""
    smaller = min(n_samples, n_genes)
    return max(min(smaller // 4, LARGEST_DEFAULT_RANK), min(n_groups + 1, smaller))


def measured_samples(cohort: Cohort, omics: list[str]) -> np.ndarray:
    """How many of these omics each sample has."""
    return np.bincount(
        np.concatenate([cohort.positions[name] for name in omics]), minlength=len(cohort.samples)
    )


def require_groups(codes: np.ndarray, groups: pd.Index) -> None:
    """Refuse labels that leave nothing to tell apart."""
    sizes = np.bincount(codes[codes >= 0], minlength=len(groups))
    if np.count_nonzero(sizes) < 2:
        raise ValueError(
            "MONTI needs at least two groups, but the samples with gene-level data have "
            f"{'only ' + examples(groups[sizes > 0]) if sizes.any() else 'no labels'}."
        )
    if np.count_nonzero(sizes) > sizes.sum() / 2:
        raise ValueError(
            f"{sizes.sum():,} labelled samples fall into {np.count_nonzero(sizes):,} groups, such as "
            f"{examples(groups)}. These look like measurements or identifiers: bin them into groups."
        )


def training_samples(
    cohort: Cohort, candidates: np.ndarray, codes: np.ndarray, settings: Settings
) -> np.ndarray:
    """At most `max_samples` candidates, sorted by name. The largest groups are thinned first."""
    by_name = candidates[np.argsort(cohort.samples[candidates].to_numpy(dtype=object))]
    return by_name[draw_evenly(codes[by_name], settings.max_samples, settings.seed)]


def tasks_at_once(n_tasks: int, n_jobs: int | None) -> int:
    return min(n_tasks, joblib.effective_n_jobs(n_jobs or -1))


def require_fit_room(shape: tuple[int, int, int], rank: int, settings: Settings, at_once: int = 1) -> None:
    alternative = "Lower `max_samples`, or pass fewer `genes` (the highly variable ones, say)"
    alternative += ", or lower `n_jobs`." if at_once > 1 else "."
    require_room(shape, rank, settings.solver, alternative, copies=TENSOR_COPIES * at_once)


def factorise(
    cohort: Cohort,
    candidates: np.ndarray,
    codes: np.ndarray,
    plan: TensorPlan,
    settings: Settings,
    n_jobs: int | None,
    label: str | None,
) -> Factorisation:
    """Prepare and decompose the tensor of the candidates. `codes` only balance a subsample."""
    candidates = candidates[measured_samples(cohort, plan.omics)[candidates] > 0]
    samples = training_samples(cohort, candidates, codes, settings)
    n_genes = len(plan.links.genes)
    rank = settings.rank or default_rank(len(samples), n_genes, codes.max() + 1)
    require_fit_room((len(plan.omics), len(samples), n_genes), rank, settings)
    scaler, tensor = fit_tensor(cohort, samples, plan)
    if not (has_data := ~np.isnan(tensor).all(axis=(0, 2))).all():
        samples, tensor = samples[has_data], tensor[:, has_data]
    basis, _, errors = fit_basis(scaler, tensor, rank, settings, n_jobs, label)
    # Projected afresh, so that fitted and new samples get their factors in the same way.
    factors = [basis.project(tensor[:, rows]) for rows in scaler.chunks(np.arange(len(samples)))]
    return Factorisation(samples, scaler, tensor, basis, np.vstack(factors), errors)


def fit_basis(
    scaler: GeneScaler, tensor: np.ndarray, rank: int, solving: Solving, n_jobs: int | None, label: str | None
) -> tuple[Basis, np.ndarray, np.ndarray]:
    """Also the decomposition's sample factors and errors."""
    cp, errors = decompose(tensor, rank, solving, n_jobs, label)
    weights, (omic_factors, sample_factors, gene_factors) = cp
    # A sample's factor counts as far as the sample has the omics in which the feature lives.
    informed = ~np.isnan(tensor).all(axis=2).T @ omic_factors**2
    typical = weights * (sample_factors * informed).sum(axis=0) / np.maximum(informed.sum(axis=0), 1e-12)
    basis = Basis(gene_factors.astype(np.float32), omic_factors.astype(np.float32), scaler.covered(), typical)
    return basis, weights * sample_factors, errors


def select(
    basis: Basis, factors: np.ndarray, codes: np.ndarray, n_groups: int, settings: Settings
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """An `Explanation` without its classifier."""
    weights = group_weights(
        factors[codes >= 0], codes[codes >= 0], n_groups, settings.penalty, settings.alpha
    )
    features, strengths = assign_genes(basis, factors)
    # A feature that is no gene's strongest has nothing to show, and would only take another's place.
    selected = strongest(weights * np.isin(np.arange(weights.shape[1]), features), settings.top_fraction)
    return weights, selected, features, strengths


def explain(fitted: Factorisation, codes: np.ndarray, n_groups: int, settings: Settings) -> Explanation:
    """Select features and their genes for the groups in `codes`, and train the classifier on those genes."""
    own = codes[fitted.samples]
    if not (own >= 0).any():
        raise ValueError(f"No labelled sample has values in {examples(fitted.scaler.omics, 10)}.")
    weights, selected, features, strengths = select(
        fitted.basis, fitted.sample_factors, own, n_groups, settings
    )
    inputs = fitted.basis.covered & np.isin(features, np.flatnonzero(selected.any(axis=0)))
    perceptron = fit_perceptron(fitted.tensor, inputs, own, n_groups, settings.seed)
    return Explanation(weights, selected, features, strengths, perceptron)
