"""MONTI on a MuData."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from .. import results
from .._runtime.docs import documented
from .._runtime.messages import examples, logger
from .._runtime.seeds import Seed
from ..inputs.donors import SampleKey
from ..inputs.reading import Data, PerOmicName
from ..monti.decomposition import TOL, Solver
from ..monti.estimator import ALPHA, MAX_GENES, MAX_SAMPLES, N_STARTS, TOP_FRACTION, Monti, Switch
from ..monti.gene_level import Mean
from ..monti.gene_maps import GeneChoice
from ..monti.model import calls
from ..monti.selection import Penalty
from ..results import slots
from ..results.monti import call_slots, log_coverage, model_fields
from ..runs.matrices import layers_read
from ._monti_study import Study


@documented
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
    n_starts: int = N_STARTS,
    max_genes: int = MAX_GENES,
    max_samples: int = MAX_SAMPLES,
    max_iter: int | None = None,
    tol: float = TOL,
    n_restarts: int = 1,
    solver: Solver = "hals",
    sample_key: SampleKey = None,
    key_added: str = "monti",
    rng: Seed = 0,
    n_jobs: int | None = None,
    copy: bool = False,
) -> Data | None:
    """Find the genes that mark each group across omics, and train a classifier on them.

    The omics become a gene x sample x omic tensor, which is decomposed into non-negative features.
    A sparse regression picks each group's features, and each gene belongs to its strongest feature.
    A training sample's call comes from genes and a classifier that were chosen without its label, or any of
    its donor's. :func:`monti_cv` also holds it out of the decomposition.

    Parameters
    ----------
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
    n_starts, max_genes
        Feature genes are selected in this many decompositions, and at most so many are listed for a group.
    max_samples
        The most samples to fit on, drawn evenly from the groups. All others are projected.
    max_iter, tol, n_restarts, solver
        As in :func:`monet_mudata.nonnegative_cp`.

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
    options = {name: value for name, value in locals().items() if name in Monti.__dataclass_fields__}
    study = Study(results.MontiResult, data, sample_key, mods, layer, key_added, copy, options)
    labels, estimator = study.groups(groupby), study.estimator
    fit = study.cohort, pd.Categorical(labels), study.plan, study.settings, study.donors(labels)
    model = estimator.fit_prepared(*fit).model_
    log_coverage(estimator.coverage_, len(model.scaler.genes))
    n_features = estimator.weights_.shape[1]
    record = results.MontiResult(
        **model_fields(model),
        groups=slots.text(estimator.classes_),
        weights=estimator.weights_,
        selected=estimator.selected_,
        feature_genes=estimator.feature_genes_,
        gene_coverage=estimator.coverage_,
        errors=estimator.errors_,
        params=study.params | {"groupby": groupby, "rank": n_features, "n_fitted": estimator.n_fitted_},
        inputs=layers_read(data, model.scaler.omics, layer),
    )
    factors, probabilities = model.place(study.cohort, n_jobs, estimator.held_out_)
    if ((called := calls(probabilities)) < 0).any():
        logger.warning(
            f"No call for {examples(data.obs_names[called < 0])}: no value for any feature gene, "
            "or no other donor to learn from."
        )
    columns, arrays = call_slots(key_added, record.groups, called, probabilities, factors)
    results.write(study.target, key_added, record, columns=columns, arrays=arrays)
    logger.info(
        f"MONTI selected {estimator.selected_.any(axis=0).sum()} of {n_features} features, and lists "
        f"{estimator.feature_genes_['gene'].nunique():,} genes for {len(estimator.classes_)} groups; "
        f"see uns[{key_added!r}]."
    )
    return study.target if copy else None
