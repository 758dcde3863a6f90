"""MONTI on a MuData."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from .._runtime.messages import examples, logger
from .._runtime.seeds import Seed
from .._surface import slots
from .._surface.reading import Data, PerOmicName, read_cohort, read_groups
from .._surface.storing import store, writable
from ..monti.decomposition import TOL, Solver
from ..monti.estimator import ALPHA, MAX_SAMPLES, TOP_FRACTION, Monti, Switch
from ..monti.gene_level import Mean
from ..monti.gene_maps import GeneChoice
from ..monti.model import Placement, calls
from ..monti.selection import Penalty
from . import _monti_slots as names


def monti(
    data: Data,
    groupby: str,
    *,
    gene_maps: Mapping[str, Any] | None = None,
    mods: str | Sequence[str] | None = None,
    layer: PerOmicName = None,
    genes: GeneChoice = "measured",
    mean: Mean | Mapping[str, Mean] = "arithmetic",
    log: Switch = None,
    quantile: Switch = None,
    rank: int | None = None,
    penalty: Penalty = "l1",
    alpha: float = ALPHA,
    top_fraction: float = TOP_FRACTION,
    max_samples: int = MAX_SAMPLES,
    max_iter: int | None = None,
    tol: float = TOL,
    n_restarts: int = 1,
    solver: Solver = "hals",
    key_added: str = names.MONTI,
    rng: Seed = 0,
    n_jobs: int | None = None,
    copy: bool = False,
) -> Data | None:
    """Find the genes that mark each group across omics, and train a classifier on them.

    The omics become a gene x sample x omic tensor, which is decomposed into non-negative features.
    A sparse regression picks each group's features, and each gene belongs to its strongest feature.
    Calls on the labelled samples are not held out: :func:`monti_cv` measures the accuracy.

    Parameters
    ----------
    data
        A MuData, or an AnnData for one omic.
    groupby
        The column of `obs` with the groups, such as known subtypes or `"monet"`. Unlabelled and
        lonely samples take part in the decomposition, and get factors and calls.
    gene_maps
        For each omic whose features are not genes, a table of (feature, gene).
    mods
        The omics to use. By default all but those that share no gene with the others.
    layer
        The layer to read in place of `X`. One name, or one by omic.
    genes
        The tensor's genes: `"measured"` for those of any omic that needs no map and those that two
        omics cover, `"shared"` for those that all omics cover, `"all"`, or a list.
    mean, log, quantile
        How each omic is prepared; see :class:`monet_mudata.Monti`. By default its values decide.
    rank
        The number of features. By default a quarter of the samples or of the genes, at most 100.
    penalty, alpha, top_fraction
        `"l1"` or `"l2"`, the penalty's strength, and the share of non-zero weights that is selected.
    max_samples
        The most samples to fit on, drawn evenly from the groups. All others are projected.
    max_iter, tol, n_restarts, solver
        As in :func:`monet_mudata.nonnegative_cp`.
    key_added
        The name of the result.
    rng
        The seed.
    n_jobs
        The number of threads, by default all cores. It does not change the result.
    copy
        Return a copy with the result instead of writing into `data`.

    Returns
    -------
    MuData | AnnData | None
        The copy if `copy` is true. For `key_added="monti"` these slots are written:

        `obs["monti"]`, `obs["monti_probability"]`
            Each sample's call, and its probability.
        `obsm["X_monti"]`
            Samples x features.
        `obsm["monti_probabilities"]`
            Samples x groups.
        `uns["monti"]`
            `feature_genes`, `gene_coverage`, `gene_factors`, `omic_factors`, `weights`, `selected`,
            the `genes`, `omics` and `groups` that label them, `errors`, `params` and `model`.
    """
    target = writable(data, copy, key_added)
    groups = read_labels(data, groupby, key_added)
    cohort = read_cohort(data, mods=mods, layer=layer)
    estimator = Monti(
        gene_maps=gene_maps,
        genes=genes,
        mean=mean,
        log=log,
        quantile=quantile,
        rank=rank,
        penalty=penalty,
        alpha=alpha,
        top_fraction=top_fraction,
        max_samples=max_samples,
        max_iter=max_iter,
        tol=tol,
        n_restarts=n_restarts,
        solver=solver,
        rng=rng,
        n_jobs=n_jobs,
    )
    plan, settings = estimator._prepare(cohort, strict=mods is not None)
    model = estimator._fit(cohort, groups, plan, settings).model_
    names.log_coverage(estimator.coverage_, len(model.scaler.genes))
    n_features = estimator.weights_.shape[1]
    params = names.setting_params(settings) | names.source_params(data, model.scaler.omics, layer)
    result = {
        **names.model_slots(model),
        names.GROUPS: names.text(estimator.classes_),
        names.WEIGHTS: estimator.weights_,
        names.SELECTED: estimator.selected_,
        names.FEATURE_GENES: estimator.feature_genes_,
        names.GENE_COVERAGE: estimator.coverage_,
        names.ERRORS: estimator.errors_,
        slots.PARAMS: params | {names.GROUPBY: groupby, "rank": n_features, "n_fitted": estimator.n_fitted_},
    }
    _store_placement(target, key_added, names.MONTI, result, model.place(cohort, n_jobs))
    logger.info(
        f"MONTI selected {estimator.selected_.any(axis=0).sum()} of {n_features} features, with "
        f"{estimator.feature_genes_['gene'].nunique():,} genes, for {len(estimator.classes_)} groups; "
        f"see uns[{key_added!r}]."
    )
    return target if copy else None


def classify_by_monti(
    query: Data, result: Mapping[str, Any], key_added: str, *, layer: PerOmicName, n_jobs: int | None
) -> None:
    """Write calls, probabilities and factors into `query`, from a reference's stored result."""
    model = names.stored_model(result)
    cohort = names.read_like(query, result[slots.PARAMS], layer)
    model.scaler.require_comparable(cohort)
    if lacking := [name for name in model.scaler.omics if name not in cohort.omics]:
        logger.warning(f"The query lacks {examples(lacking, 10)}, so its calls rest on the other omics.")
    params = {"reference_method": names.MONTI, names.GROUPBY: result[slots.PARAMS][names.GROUPBY]}
    summary = {names.GROUPS: names.text(result[names.GROUPS]), slots.PARAMS: params}
    _store_placement(query, key_added, "classify", summary, model.place(cohort, n_jobs))
    logger.info(
        f"Called {query.obs[key_added].notna().sum():,} of {query.n_obs:,} samples; see obs[{key_added!r}]."
    )


def read_labels(data: Data, groupby: str, key_added: str) -> pd.Categorical:
    """The groups, unless the result would replace them."""
    if groupby == key_added:
        raise ValueError(
            f"The result would overwrite the groups in obs[{groupby!r}]. Choose another `key_added`."
        )
    return pd.Categorical(read_groups(data, groupby))


def _store_placement(data: Data, key: str, method: str, result: Mapping[str, Any], placed: Placement) -> None:
    called = calls(placed.probabilities)
    if (called < 0).any():
        logger.warning(f"No call for {examples(data.obs_names[called < 0])}: no value for any feature gene.")
    columns = {
        key: pd.Categorical.from_codes(called, result[names.GROUPS]),
        names.probability_column(key): np.max(placed.probabilities, axis=1),
    }
    arrays = {names.factor_matrix(key): placed.factors, names.probability_matrix(key): placed.probabilities}
    store(data, key, method, result, columns=columns, arrays=arrays)
