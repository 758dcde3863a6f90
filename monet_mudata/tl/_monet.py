"""`monet`: modules of samples, or of features, stored in the MuData."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from .. import __version__, results
from .._runtime.docs import documented
from .._runtime.messages import examples, logger
from .._runtime.seeds import Seed
from ..inputs.confounders import (
    MIXING,
    Confounder,
    confounding_table,
    describe_confounding,
    likely_confounders,
    without_levels,
)
from ..inputs.controls import default_omics, default_samples
from ..inputs.design import Columns, Design, full_name, require_batches
from ..inputs.donors import SampleKey
from ..inputs.embeddings import note_embeddings, projection_into
from ..inputs.monet_input import MonetInput, read_monet_input
from ..inputs.places import Layout, SectionKey
from ..inputs.reading import Axis, Data, PerOmicName, has_column, modalities
from ..inputs.restriction import RestrictTo, nested_labels, read_restriction
from ..monet.estimator import Monet, Weighting
from ..monet.options import IGNORED, weighting_name
from ..omics.normalise import RECIPES
from ..results import MonetResult, slots
from ..results.batch_names import without_names
from ..results.groupings import read_groups
from ..results.inputs import Source, inputs_table
from ..results.monet import REP_PROJECTIONS, SAMPLES, describe_verdicts, placement_slots
from ..runs.design import inherited_design
from ..runs.layout import stored_layout
from ._verdicts import judge


@documented
def monet(
    data: Data,
    *,
    weighting: Weighting = "adaptive",
    n_modules: int | None = None,
    resolution: float = 1.0,
    min_size: int | None = None,
    n_restarts: int = 15,
    init: str | None = None,
    restrict_to: RestrictTo = None,
    batch_key: Columns = None,
    covariates: Columns = None,
    protect: Columns = None,
    sample_key: SampleKey = None,
    spatial_key: str | Sequence[str] | None = None,
    section_key: SectionKey = None,
    n_neighbors: int | None = None,
    offset: float | None = None,
    mods: str | Sequence[str] | None = None,
    use_rep: PerOmicName = None,
    layer: PerOmicName = None,
    preprocessing: PerOmicName = None,
    omic_weights: float | Mapping[str, float] | None = None,
    axis: Axis = "obs",
    key_added: str = "monet",
    rng: Seed = 0,
    n_jobs: int | None = None,
    copy: bool = False,
) -> Data | None:
    """Find modules of samples, each on its own subset of the omics (Rappoport et al. 2020).

    Samples are matched by name, and any of them may lack any omic. One that fits no module is lonely.
    Every module is searched for parts again, and gets a verdict: see :func:`monet_mudata.get.modules`.
    Options that concern an omic take one value for all, or a mapping by omic name.

    Parameters
    ----------
    weighting
        How an omic becomes a signed graph. ``"adaptive"`` is this package's own and scales to
        millions of samples. ``"consensus"`` and ``"gmm"`` are the paper's. ``"precomputed"`` takes each
        omic's ``obsp["monet_weights"]`` as it is. A function gets an omic's preprocessed samples x
        features array and returns symmetric samples x samples weights.
    n_modules
        Find this many modules, or warn why that cannot be done. By default the data decide.
    resolution
        Multiplies the number of modules that the data suggest, by dividing or joining them. For the
        adaptive weighting.
    min_size
        The smallest module. By default 10 (fewer under 60 samples); with the other weightings 10 or a
        thirtieth of the samples, as in the paper.
    n_restarts
        How often the search starts afresh; the best result is kept. Under the adaptive weighting these
        are the runs that look for clusters, and small data sets get up to eight times as many.
    init
        A column of ``obs`` whose groups the search starts from. If they are as many as `n_modules`, the
        adaptive weighting takes them for its clusters.
    restrict_to
        A column of ``obs`` and some of its groups, such as ``("monet", ["M1"])``: find modules among their
        samples alone, with features and components chosen afresh. If `key_added` is that column, the
        result goes to ``"<key_added>_R"``. ``obs["<key>_nested"]`` also has the other samples' groups.
        By default all samples take part, except normal tissue among TCGA's tumours.
    batch_key
        One or more columns of ``obs`` (or of an omic's own ``obs``) whose batches' effects are removed.
        Batches are compared within clusters, so groups that lean on some batches keep their modules. This and
        the next three options are the study's design. Later analyses inherit it, and so does `restrict_to`:
        pass ``[]`` there for none.
    covariates
        Columns whose effects are removed: numbers by linear regression, and labels as batches.
    protect
        Columns whose differences the correction must keep, such as a condition with plates of its own.
    sample_key
        The column of donors, which later tests count, and resamples and folds keep whole.
    spatial_key
        Find regions of tissue from these coordinates: a key of ``obsm`` (the MuData's or an omic's), or two
        or three columns of ``obs``. `restrict_to` inherits this and `section_key`: pass ``[]`` for none.
    section_key
        The column of sections, within which neighbours are sought. ``False`` says that there is only one.
    n_neighbors
        The size of a neighbourhood. By default that from 8 to 128 which best predicts a sample's values.
    offset
        What is subtracted from every edge: the paper's C. Higher gives tighter modules on fewer omics.
        By default 0.35 (adaptive), 0.2 (consensus), a quantile (gmm) or nothing.
    mods
        The omics to use. By default all but hashtags and spike-ins, which are known by their names.
    use_rep
        A key of an omic's ``obsm`` or else of the MuData's, or ``"X"``. By default an integrated embedding
        such as ``X_pca_harmony``, else ``X_lsi`` or ``X_pca``; but ``X`` if there is none, or if `layer` or
        `preprocessing` is given.
    layer
        A layer to use in place of ``X``, or ``".raw"``. If ``X`` is z-scored and features are to be chosen
        (under `restrict_to`, or among over 3,000), the default is the one that it was scaled from, if any.
    preprocessing
        ``"counts"``, ``"panel"``, ``"peaks"``, ``"log"``, ``"zscore"``, ``"center"`` or ``"embedding"``.
        By default it is chosen from the values, logged and stored.
    omic_weights
        How much each omic counts. By default 1.
    axis
        ``"var"`` finds modules of features, matched by name across omics, and writes to ``var`` and ``varm``.

    Returns
    -------
    MuData, AnnData or None
        The copy, if one was asked for. For ``key_added="monet"`` these slots are written:

        ``obs["monet"]``
            ``M1``, ``M2``, ... by falling size; missing for a lonely sample.
        ``obs["monet_score"]``, ``obs["monet_score_<omic>"]``
            The summed edge weight to the sample's own (or nearest) module, over the covered omics
            and in each omic.
        ``obs["monet_probability"]``, ``obs["monet_conflict"]``, ``obsm["monet_calls"]``
            Under the adaptive weighting: how sure the sample's module is, whether its omics conflict, and
            the module that each points to (see :func:`monet_mudata.get.omic_calls`).
        ``obsm["monet_scores"]``, ``obsm["monet_scores_<omic>"]``
            The same to every module.
        ``obsm["X_monet"]``
            Under the adaptive weighting: a joint embedding, for ``sc.pp.neighbors(use_rep="X_monet")``.
        ``uns["monet"]``
            ``coverage``, ``scores``, ``modules``, ``aucs``, ``objective``, ``params``,
            ``model``, ``format_version``.
    """
    modalities(data)
    mods = default_omics(data, mods)
    restriction, within = read_restriction(data, restrict_to, axis)
    if within is None:
        within = default_samples(data, mods, axis)
    if restriction[:1] == [key_added]:
        key_added = f"{key_added}_R"
        logger.info(f"The modules within {examples(restriction[1:])} go to obs[{key_added!r}].")
    data = results.claim(data, key_added, MonetResult, copy=copy, axis=axis, omics=modalities(data, mods))
    source = read_monet_input(
        data, weighting == "precomputed", mods, use_rep, layer, preprocessing, axis, within
    )
    inherited = inherited_design(data, restriction[0]) if restriction else Design()
    design = inherited.overridden(
        data,
        source.cohort.omics,
        batch_key=batch_key,
        covariates=covariates,
        protect=protect,
        sample_key=sample_key,
    )
    if design.removed() and (axis != "obs" or weighting == "precomputed"):
        raise ValueError("`batch_key` and `covariates` cannot correct precomputed weights, or axis='var'.")
    if design.protected and not design.removed():
        raise ValueError(
            "`protect` keeps differences from a correction, so it needs `batch_key` or `covariates`."
        )
    layout = (stored_layout(data, restriction[0]) if restriction else Layout()).overridden(
        spatial_key, section_key
    )
    if axis != "obs" if layout.coordinates else section_key or n_neighbors is not None:
        raise ValueError(
            "Regions are of samples (axis='obs'), and need coordinates: name them with `spatial_key`."
        )
    source = source.with_design(data, design, layout)
    require_batches(source.cohort, batch_key, covariates)
    if design.removed() and batch_key is None and covariates is None:
        logger.info(f"Removing {examples(design.removed(), 10)}, as the run that is divided did.")
    if axis == "obs":
        note_embeddings(data, source.cohort.omics, source.reps, use_rep is None)
    start = None
    if init is not None:
        start = np.full(len(source.cohort.samples), -1)
        start[source.rows] = read_groups(data, init, axis).cat.codes
    estimator = Monet(
        weighting=weighting,
        n_modules=n_modules,
        resolution=resolution,
        min_size=min_size,
        n_restarts=n_restarts,
        n_neighbors=n_neighbors,
        offset=offset,
        omic_weights=omic_weights,
        preprocessing=source.preprocessing,
        rng=rng,
        n_jobs=n_jobs,
    ).fit(source.cohort, init=start)
    store_run(data, key_added, estimator, source, axis, {"init": init, "restrict_to": restriction})
    return data if copy else None


def store_run(
    data: Data, key_added: str, estimator: Monet, source: MonetInput, axis: Axis, options: Mapping[str, Any]
) -> None:
    """Write a fitted estimator's result, with the `options` that are not its own."""
    params: dict[str, Any] = _params(estimator, source, axis) | dict(options)
    rep_projections = {
        name: projection_into(source.cohort.omics[name], modalities(data)[name]) for name in source.reps
    }
    fitted, batches = without_names(data, estimator.model_)
    model: dict[str, Any] = dict(fitted) | {
        REP_PROJECTIONS: {name: each for name, each in rep_projections.items() if each}
    }
    if SAMPLES in model and axis == "var":
        model[SAMPLES] = {name: values[source.rows] for name, values in model[SAMPLES].items()}
    sources = {
        name: Source(source.layers.get(name), source.reps.get(name), params["preprocessing"].get(name))
        for name in source.cohort.omics
    }
    placement, modules, confounders, reasons = estimator.placement_, estimator.modules_, [], None
    if axis == "obs":
        measured = pd.DataFrame(placement.measured, columns=placement.omics)
        confounders = likely_confounders(
            data, source.cohort, source.design, estimator.preprocessing_, measured, placement.labels
        )
    if params["weighting"] == "adaptive":
        may_be_doublets = axis == "obs" and not source.layout.coordinates
        placement, verdicts = judge(estimator, source.cohort, confounders, may_be_doublets)
        modules = modules.assign(verdict=slots.text(each.verdict for each in verdicts))
        reasons = slots.text(each.reason for each in verdicts) if verdicts else None
    record = MonetResult(
        coverage=estimator.coverage_,
        scores=estimator.scores_,
        modules=modules,
        reasons=reasons,
        objective=estimator.objective_,
        params=params,
        inputs=inputs_table(sources),
        aucs=estimator.aucs_ or None,
        confounding=_confounding(data, estimator, confounders) if axis == "obs" else None,
        model=model,
        batches=batches,
    )
    columns, arrays = placement_slots(
        key_added,
        placement,
        record.modules.index,
        sources,
        source.rows if axis == "var" else slice(None),
    )
    if estimator.clusters_ is not None and len(record.modules):
        arrays[slots.cluster_matrix(key_added)] = estimator.clusters_[source.rows, None].astype(np.int32)
    if source.within is not None:
        arrays[slots.within_matrix(key_added)] = source.within[:, None].astype(np.float32)
    if restriction := options.get("restrict_to"):
        columns[slots.nested_column(key_added)] = nested_labels(data, restriction, columns[key_added])
    results.write(data, key_added, record, columns=columns, arrays=arrays, axis=axis)
    _log_result(estimator, record, "samples" if axis == "obs" else "features")
    _log_confounding(record, estimator.mixing_.dominant)


def _confounding(data: Data, estimator: Monet, found: list[Confounder]) -> pd.DataFrame:
    placement, names = estimator.placement_, estimator.modules_.index
    if guessed := [each.name for each in found if has_column(data, each.name) and not each.is_removed]:
        logger.info(f"By their names, {examples(guessed, 10)} may confound the modules, and are checked.")
    table = confounding_table(found, placement.labels, names)
    mixing = estimator.mixing_.table
    variables = [full_name(data, *pair) for pair in zip(mixing["omic"], mixing["variable"], strict=True)]
    means = mixing[MIXING].groupby([variables, names[mixing["module"].to_numpy(int)]]).mean().astype(float)
    table[MIXING] = means.reindex(pd.MultiIndex.from_frame(table[["variable", "module"]])).to_numpy()
    return without_levels(data, table)


def _log_confounding(record: MonetResult, dominant: list[str]) -> None:
    if dominant and record.modules.empty:
        logger.warning(
            f"If the groups that you expect are the batches of {examples(dominant)}, they are wholly "
            "confounded with them, and went when those were removed."
        )
    elif dominant:
        logger.warning(
            f"The batches of {examples(dominant)} differed by more than the modules do, and all of that was "
            "removed. If they also differ in biology, the data cannot tell: name its column with `protect`."
        )
    for claim, remedy in describe_confounding(record.confounding):
        logger.warning(f"{claim} {remedy}")


def _params(estimator: Monet, source: MonetInput, axis: Axis) -> dict[str, Any]:
    """The options as they took effect."""
    weights = estimator.omic_weights
    return estimator.get_params() | {
        "weighting": weighting_name(estimator.weighting),
        "min_size": estimator.min_size_,
        **source.design.to_params(),
        **source.layout.to_params(),
        "n_neighbors": estimator.n_neighbors_,
        "n_jobs": None,  # it has no bearing on the result
        "omic_weights": dict(weights) if isinstance(weights, Mapping) else weights,
        "preprocessing": estimator.preprocessing_ | source.feature_recipes,
        "mods": list(source.cohort.omics),
        "ignored": estimator.ignored_,
        "use_rep": source.reps,
        "layer": source.layers,
        "axis": axis,
        "rng": estimator.seed_,
        "n_samples": int(estimator.placement_.measured.any(axis=1).sum()),
        "version": __version__,
    }


def _log_result(estimator: Monet, record: MonetResult, unit: str) -> None:
    placement, params = estimator.placement_, record.params
    for name in params["mods"]:
        count = np.count_nonzero(placement.measured[:, placement.omics.index(name)])
        matrix = params["use_rep"].get(name) or params["layer"].get(name) or "X"
        recipe = params["preprocessing"].get(name)
        treatment = "precomputed weights" if recipe is None else f"{matrix} {RECIPES[recipe]} ({recipe!r})"
        verdict = f"; {IGNORED}" if name in estimator.ignored_ else ""
        removed = Design.from_params(params).removed(name)
        treatment += f", without the effect of {examples(removed, 10)}" if removed else ""
        logger.info("%s: %s %s; %s%s.", name, f"{count:,}", unit, treatment, verdict)
    if estimator.n_neighbors_:
        logger.info(
            f"Each sample stands for its neighbourhood of up to {estimator.n_neighbors_} in the tissue."
        )
    n = params["n_samples"]
    n_lonely = n - np.count_nonzero(estimator.labels_ >= 0)
    if len(placement.omics) > 1:
        logger.info(
            "%s of %s %s have every omic.", f"{placement.measured.all(axis=1).sum():,}", f"{n:,}", unit
        )
    if estimator.modules_.empty:
        logger.warning(
            "No modules: the data show no groups, only noise or one smooth cloud, so all %s %s are lonely.",
            f"{n:,}",
            unit,
        )
        return
    subsets = pd.Series(
        [" + ".join(row.index[row]) for _, row in estimator.coverage_.iterrows()]
    ).value_counts()
    covered = ", ".join(f"{count} on {omics}" for omics, count in subsets.items())
    logger.info(f"{len(estimator.modules_)} modules ({covered}); {n_lonely:,} of {n:,} {unit} are lonely.")
    if (evidence := placement.evidence) is None:
        return
    for line in describe_verdicts(record):
        logger.info(" ".join(line))
    if len(conflicted := estimator.samples_[evidence.conflicts]):
        logger.info(
            f"The omics conflict in {len(conflicted):,} of the {unit}, as swapped or mixed ones would: "
            f"{examples(conflicted)}. See mm.get.omic_calls."
        )
