"""MONTI as a scikit-learn style estimator."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from .._runtime.messages import examples, logger
from .._runtime.parallel import run_tasks
from .._runtime.seeds import Seed, as_seed
from ..groups.folds import deal
from ..omics.cohort import Cohort, cohort_from_matrices
from ..omics.matching import named_like
from .decomposition import TOL, Solver
from .feature_genes import feature_gene_table, gene_weights
from .fitting import (
    Explanation,
    Factorisation,
    Settings,
    explain,
    factorise,
    measured_samples,
    require_groups,
)
from .gene_level import Mean
from .gene_maps import GeneChoice
from .gene_tensor import TensorPlan, plan_tensor
from .held_out import N_FOLDS, calibrated, hold_out
from .model import HeldOut, MontiModel, Placement, calls
from .selection import Penalty
from .validation import units_of

Matrices = Mapping[str, Any] | Cohort
Switch = bool | Mapping[str, bool | None] | None

ALPHA = 0.01
TOP_FRACTION = 0.2
N_STARTS = 5
MAX_GENES = 100
MAX_SAMPLES = 5000


@dataclass(kw_only=True, eq=False, repr=False)
class Monti(BaseEstimator):
    """Decompose a gene x sample x omic tensor, find the genes that mark each group, and classify.

    Methods take a mapping of omic name to a samples x features matrix. DataFrames are matched by
    the names of their rows and columns, and other matrices by position.

    Parameters
    ----------
    gene_maps
        For each omic whose features are not genes, a table of (feature, gene).
    genes
        The tensor's genes: `"measured"` for those of any omic that needs no map and those that two
        omics cover, `"shared"` for those that all omics cover, `"all"`, or a list.
    mean
        `"arithmetic"` or `"geometric"`: how a gene's features are averaged. One value, or one by omic.
    log
        Whether to take log2(x + 1), by default for counts and other unlogged values. One
        value, or one by omic.
    quantile
        Whether to normalise quantiles, by default unless values are sparse, discrete or few. One
        value, or one by omic.
    rank
        The number of features (components). By default a quarter of the samples or of the genes,
        whichever are fewer, and at most 100.
    penalty
        `"l1"` or `"l2"`, for the regression that weighs the features for each group.
    alpha
        The strength of that penalty, on standardised sample factors.
    top_fraction
        The share of each group's non-zero weights that is selected.
    n_starts
        The number of decompositions, from different starts, in which feature genes are selected. The first
        gives the factors and the classifier.
    max_genes
        The most feature genes that are listed for a group.
    max_samples
        The most samples to fit on, drawn evenly from the groups. All others are projected.
    max_iter, tol, n_restarts, solver
        As in :func:`monet_mudata.nonnegative_cp`.
    rng
        The seed.
    n_jobs
        The number of threads, by default all cores. It does not change the result.

    Attributes
    ----------
    classes_ : pandas.Index
        The groups, in the order of the columns of `predict_proba`.
    coverage_ : pandas.DataFrame
        For each omic, the genes that it covers and how it was prepared.
    feature_names_in_ : dict
        Each omic's features, which an array without names must have in the same order.
    feature_genes_ : pandas.DataFrame
        As :func:`monet_mudata.get.feature_genes` returns it.
    weights_, selected_ : numpy.ndarray
        Groups x features: the regression weights, and which of them are selected.
    errors_ : numpy.ndarray
        The decomposition's relative error after each iteration.
    n_fitted_ : int
        The number of samples in the decomposed tensor.
    model_
        The fitted preparation, factors and classifier.
    held_out_
        The classifiers that call each training sample without having seen its label.
    """

    gene_maps: Mapping[str, Any] | None = None
    genes: GeneChoice = "measured"
    mean: Mean | Mapping[str, Mean] = "arithmetic"
    log: Switch = None
    quantile: Switch = None
    rank: int | None = None
    penalty: Penalty = "l1"
    alpha: float = ALPHA
    top_fraction: float = TOP_FRACTION
    n_starts: int = N_STARTS
    max_genes: int = MAX_GENES
    max_samples: int = MAX_SAMPLES
    max_iter: int | None = None
    tol: float = TOL
    n_restarts: int = 1
    solver: Solver = "hals"
    rng: Seed = 0
    n_jobs: int | None = None

    def prepare(self, cohort: Cohort, *, strict: bool) -> tuple[TensorPlan, Settings]:
        """The checked options. With `strict`, an omic that matches no other is an error."""
        options = self.get_params(deep=False) | {"seed": as_seed(self.rng)}
        settings = Settings(**{name: options[name] for name in Settings.__dataclass_fields__})
        plan = plan_tensor(
            cohort, self.gene_maps, self.genes, self.mean, self.log, self.quantile, strict=strict
        )
        return plan, settings

    def fit(self, omics: Matrices, y: Any) -> Self:
        """Fit to the omics and the group of each sample.

        Parameters
        ----------
        omics
            A samples x features matrix by omic name.
        y
            The groups: a Series is matched to DataFrames by name, and anything else by position.
            A missing value, or the integer -1 that :class:`Monet` gives a lonely sample, is unlabelled.

        Returns
        -------
        Monti
            This estimator.
        """
        cohort = cohort_from_matrices(omics)
        return self.fit_prepared(cohort, _aligned_groups(cohort, y), *self.prepare(cohort, strict=False))

    def fit_prepared(
        self,
        cohort: Cohort,
        groups: pd.Categorical,
        plan: TensorPlan,
        settings: Settings,
        donors: np.ndarray | None = None,
    ) -> Self:
        codes = np.where(measured_samples(cohort, plan.omics) > 0, groups.codes, -1)
        require_groups(codes, groups.categories)

        if donors is not None:  # a row without a donor is its own
            donors = np.where(donors < 0, donors.max() + 1 + np.argsort(cohort.order), donors)
        folds = deal(codes, units_of(cohort, donors), N_FOLDS, settings.seed)

        def both_phases(label: str) -> tuple[Factorisation, Explanation, np.ndarray, HeldOut]:
            fitted = factorise(cohort, np.arange(len(codes)), codes, plan, settings, self.n_jobs, label)
            found = explain(fitted, codes, len(groups.categories), settings)
            held_out = hold_out(fitted, codes, folds, len(groups.categories), settings, self.n_jobs)
            return fitted, found, gene_weights(fitted, found, codes, settings, self.n_jobs), held_out

        # As a task it has one BLAS thread, which makes the result the same on any number of cores.
        [(fitted, found, weights, held_out)] = run_tasks(
            both_phases, ["Decomposing"], n_jobs=self.n_jobs, local=True
        )
        if not found.selected.any():
            raise ValueError(f"No feature tells the groups apart at alpha={settings.alpha}. Lower `alpha`.")
        if len(bare := groups.categories[~found.selected.any(axis=1)]):
            logger.warning(f"No feature was selected for {examples(bare)}. A lower `alpha` selects more.")
        self.classes_ = groups.categories
        self.feature_names_in_ = {name: cohort.omics[name].features for name in fitted.scaler.omics}
        self.coverage_ = fitted.scaler.coverage(cohort)
        self.feature_genes_ = feature_gene_table(
            fitted, found, weights, codes, groups.categories, settings.max_genes
        )
        self.weights_, self.selected_ = found.weights, found.selected
        self.errors_, self.n_fitted_ = fitted.errors, len(fitted.samples)
        perceptron, self.held_out_ = calibrated(found.perceptron, held_out, fitted, codes)
        self.model_ = MontiModel(fitted.scaler, fitted.basis, perceptron)
        return self

    def transform(self, omics: Matrices) -> np.ndarray:
        """Project samples onto the fitted gene and omic factors.

        Parameters
        ----------
        omics
            A matrix for some or all of the fitted omics.

        Returns
        -------
        numpy.ndarray
            Samples x features, with samples in the order of their first appearance in `omics`.
        """
        return self._place(omics).factors

    def predict_proba(self, omics: Matrices) -> np.ndarray:
        """Give each sample's probability of each group, with all groups equally likely beforehand.

        Parameters
        ----------
        omics
            A matrix for some or all of the fitted omics.

        Returns
        -------
        numpy.ndarray
            Samples x `classes_`; NaN for a sample without a value for any feature gene.
        """
        return self._place(omics).probabilities

    def predict(self, omics: Matrices) -> pd.Series:
        """Call each sample's group.

        Parameters
        ----------
        omics
            A matrix for some or all of the fitted omics.

        Returns
        -------
        pandas.Series
            Categorical, by sample name; missing for a sample without a value for any feature gene.
        """
        cohort = cohort_from_matrices(omics)
        return pd.Series(
            pd.Categorical.from_codes(calls(self.predict_proba(cohort)), self.classes_), cohort.samples
        )

    def _place(self, omics: Matrices) -> Placement:
        check_is_fitted(self)
        cohort = cohort_from_matrices(omics)
        fitted = self.feature_names_in_
        named = {
            name: named_like(omic, fitted.get(name, omic.features)) for name, omic in cohort.omics.items()
        }
        cohort = Cohort(cohort.samples, named)
        self.model_.scaler.require_comparable(cohort)
        return self.model_.place(cohort, self.n_jobs)


def _aligned_groups(cohort: Cohort, y: Any) -> pd.Categorical:
    if isinstance(y, pd.Series) and all(omic.has_names for omic in cohort.omics.values()):
        named = y.set_axis(y.index.astype(str))
        if named.index.has_duplicates:
            raise ValueError(
                f"`y` has more than one label for {examples(named.index[named.index.duplicated()])}."
            )
        if not named.index.isin(cohort.samples).any():
            raise ValueError(
                f"`y` is matched by name, but has {examples(named.index)}, while the omics have "
                f"{examples(cohort.samples)}."
            )
        labels = named.astype("category").reindex(cohort.samples)
    elif len(labels := pd.Series(y)) != len(cohort.samples):
        raise ValueError(f"`y` has {len(labels):,} labels, but there are {len(cohort.samples):,} samples.")
    groups = pd.Categorical(labels)
    if groups.categories.dtype.kind == "i" and -1 in groups.categories:
        groups = groups.remove_categories(-1)
    return groups.remove_unused_categories()
