"""Marker features of each group in each omic."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, get_args

import numpy as np
import pandas as pd
from anndata import AnnData

from .. import results
from .._runtime.docs import documented
from .._runtime.messages import examples, logger, progress
from .._runtime.options import one_of
from ..inputs.columns import as_numbers, as_variable, is_continuous
from ..inputs.controls import default_omics
from ..inputs.design import Columns
from ..inputs.donors import SampleKey
from ..inputs.names import looks_like
from ..inputs.reading import (
    RAW,
    Data,
    PerOmicName,
    has_column,
    has_features,
    modalities,
    read_cohort,
    read_column,
    read_omic,
)
from ..inputs.unscaled import unscaled_layer
from ..omics.cohort import per_omic
from ..omics.normalise import DEPTH_REMOVED, LOGGED, Normalisation, normalisation_of
from ..results import slots
from ..results.groupings import compared_groups, groups_to_analyse
from ..results.inputs import NORMALISED, Source, inputs_table
from ..stats.auc import group_aucs
from ..stats.design import NothingToTest
from ..stats.markers import Alternative, marker_table
from ..stats.numerals import ALPHA
from ._comparison import Comparison

MOST_RANKED, FEWEST_RANKED = 3000, 300  # rows for the AUCs: in all, and at least in each stratum


@documented
def markers(
    data: Data,
    groupby: str = "monet",
    *,
    mods: str | Sequence[str] | None = None,
    layer: PerOmicName = None,
    normalise: bool | Mapping[str, bool] | None = None,
    reference: str | None = None,
    alternative: Alternative = "two-sided",
    sample_key: SampleKey = None,
    batch_key: Columns = None,
    covariates: Columns = None,
    within: str | None = None,
    key_added: str | None = None,
    copy: bool = False,
) -> Data | None:
    """Find the features that are higher or lower in each group than in the other groups.

    One design matrix holds the groups, the batches and covariates, and the donors if they are paired. Between
    donors, counts are summed and get a negative binomial quasi-likelihood test, as in edgeR. All else gets a
    moderated t-test, as in limma, or Fisher's exact test in an omic of 0 and 1. Benjamini and Hochberg's
    correction is within each group and omic. Lonely samples and missing values are left out.

    If the groups were found in these same omics, the p-values are optimistic, and the log says so.

    Parameters
    ----------
    groupby
        The column of groups or conditions. Amounts, such as age, are tested as a trend.
    mods
        The omics to test; by default all that have a matrix, but for hashtags and spike-ins.
    layer
        The layer to read in place of `X`: one name, or a mapping by omic. For modules, by default
        the layer that MONET read. If `X` has been scaled, by default `.raw` or a layer of unscaled values;
        between donors, a layer of counts or `.raw` counts. `"X"` and `".raw"` name those matrices.
    normalise
        Whether to remove sequencing depth and take logs where the values call for it, by the rule that
        `mm.tl.monet` uses: one answer, or a mapping by omic. By default yes, unless the MONET run that
        found the modules took that matrix as already normalised.
    reference
        A group to compare each other group with, in place of the rest.
    alternative
        `"two-sided"`, `"greater"` (higher in the group, as in the MONET paper) or `"less"`.
    batch_key, covariates
        `obs` columns to adjust for: batches, and numbers or labels. By default the MONET run's; `[]` for
        none. Means, effects and fold changes are free of them; the AUC is not.
    within
        A column of groups, such as the modules, in each of which `groupby` is tested.
    key_added
        The key in `uns`; by default `"<groupby>_markers"`.

    Returns
    -------
    The copy if `copy`, else None. Writes `uns[key_added]`, with the `"table"` (see `mm.get.markers`)
    and, in `"inputs"`, the matrix that was read from each omic.
    """
    key = results.Markers.key_for(groupby, key_added)
    data = results.claim(data, key, results.Markers, copy=copy)
    one_of(alternative, "alternative", get_args(Alternative))
    if within == groupby:
        raise ValueError(f"{groupby!r} cannot be tested within itself.")
    # What is tested within groups is a condition, as in `abundance`; between donors it may well be.
    column = read_column(data, groupby) if reference is None and has_column(data, groupby) else pd.Series()
    is_trend = as_variable(column).dtype == float if within else is_continuous(column, 3 if sample_key else 5)
    tested = as_numbers(column) if is_trend else compared_groups(data, groupby)
    comparison = Comparison(
        data,
        tested,
        [groupby, within],
        reference=reference,
        sample_key=sample_key,
        batch_key=batch_key,
        covariates=covariates,
    )
    names, is_rest = comparison.names, (comparison.names == str(reference)) | (reference is None)
    strata = pd.Categorical([""] * data.n_obs) if within is None else groups_to_analyse(data, within).array
    run = results.monet_run(data, groupby) or (results.monet_run(data, within) if within else None)
    sources = _sources(
        data, run.sources if run else {}, mods, layer, normalise, comparison.donors is not None
    )

    tables, summed = {}, []
    for name, source in sources.items():
        cohort = read_cohort(data, mods=name, layer=source.layer)
        omic, at = cohort.omics[name], cohort.positions[name]
        normalisation = normalisation_of(omic, None if source.preprocessing else "zscore")
        values, (layout, is_complete) = normalisation.of(omic), comparison.layout(omic, at)
        are_counts = comparison.donors is not None and _are_counts(normalisation)
        summed += [name] * are_counts
        read = replace(normalisation, recipe="zscore").of(omic) if are_counts else values
        scale, most = _log_scale(data, name, source, normalisation), MOST_RANKED // len(strata.categories)
        for code, stratum in enumerate(progress(strata.categories, f"Markers in {name}")):
            rows = np.flatnonzero(is_complete & (strata.codes[at] == code))
            tests = comparison.tests(read, layout, rows, are_counts, f" in {stratum}" * bool(within))
            aucs = np.full((len(names), len(omic.features)), np.nan)
            if tests and not is_trend:
                aucs = group_aucs(values, rows, layout.codes[rows], is_rest, max(most, FEWEST_RANKED))
            for group, test in tests.items():
                with np.errstate(all="ignore"):
                    table = marker_table(test | {"auc": aucs[group]}, alternative, *scale)
                table.insert(0, "feature", omic.features.to_numpy(dtype=object)[table["position"]])
                tables[stratum, names[group], name] = table
    circular = _circular(data, groupby, list(sources))
    params = comparison.conclude(bool(tables)) | {
        "groupby": groupby,
        "continuous": is_trend or None,
        "within": within,
        "alternative": alternative,
        "summed_counts": summed,
        "circular": circular,
    }
    table = _stacked(tables, {"within": strata.categories, "group": names, "omic": list(sources)})
    table = table.drop(columns=[] if within else "within")
    results.write(data, key, results.Markers(table=table, inputs=inputs_table(sources), params=params))
    logger.info(
        f"{(table['q_value'] <= ALPHA).sum():,} markers of {groupby!r} at q ≤ {ALPHA}."
        + f" The counts of {examples(summed, 10)} were summed by donor." * bool(summed)
        + f" The groups were found in {examples(circular, 10)}, so those p-values are optimistic."
        * bool(circular)
    )
    return data if copy else None


def _circular(data: Data, groupby: str, omics: list[str]) -> list[str]:
    """The omics that made the groups: all, for clusters whose making is not on record."""
    if (owner := slots.owners(data, "obs").get(groupby)) is not None:
        inputs = data.uns[owner].get("inputs")
        return [omic for omic in omics if inputs is None or omic in list(inputs["omic"])]
    own = groupby.partition(":")[0]
    return ([own] if own in modalities(data) else omics) * looks_like(groupby, "clusters")


def _are_counts(normalisation: Normalisation) -> bool:
    return normalisation.scale.kind == "counts" and normalisation.recipe in DEPTH_REMOVED


def _counts_layer(name: str, adata: AnnData) -> str | None:
    """Where the counts are, if not in `X`."""
    layers = [layer for layer in map(str, adata.layers) if looks_like(layer, "counts layer")]
    for layer in [None] * has_features(adata) + layers + [RAW] if layers or adata.raw is not None else ():
        if (layer != RAW or adata.raw is not None) and _are_counts(
            normalisation_of(read_omic(name, adata, layer))
        ):
            return layer
    return None


def _log_scale(data: Data, name: str, source: Source, normalisation: Normalisation) -> tuple[float, bool]:
    """The base of the tested values' logarithm, NaN if it is not known, and whether they were centred."""
    if (recipe := normalisation.recipe) in LOGGED:
        return np.e, recipe == "panel"
    # scanpy's note is about X, or about what X was before it was scaled.
    noted = modalities(data)[name].uns.get("log1p", False)
    is_noted = isinstance(noted, Mapping) and source.layer in (None, RAW) and normalisation.scale.low >= 0
    return (noted.get("base") or np.e) if is_noted else np.nan, False


def _sources(
    data: Data,
    monets: Mapping[str, Source],
    mods: str | Sequence[str] | None,
    layer: PerOmicName,
    normalise: bool | Mapping[str, bool] | None,
    by_donor: bool,
) -> dict[str, Source]:
    """The omics to test, and how to read each. `monets` is what the run that found the groups read."""
    layers = per_omic(layer, modalities(data), "layer", "")
    asked = per_omic(normalise, modalities(data), "normalise", None)
    sources = {}
    for name, adata in modalities(data, default_omics(data, mods)).items():
        read = monets.get(name, Source())
        chosen = read.layer if layers[name] == "" else None if layers[name] == "X" else layers[name]
        if layers[name] == "" and by_donor and asked[name] is not False:
            chosen = _counts_layer(name, adata) or chosen
        if layers[name] == "" and chosen is None and (chosen := unscaled_layer(name, adata)):
            logger.info(f"{name}: X is scaled, so markers are tested on {chosen!r}.")
        recipe = read.preprocessing if chosen == read.layer and read.use_rep is None else None
        if mods is not None or chosen or has_features(adata):
            is_normalised = recipe in (None, *LOGGED) if asked[name] is None else asked[name]
            sources[name] = Source(chosen, preprocessing=NORMALISED if is_normalised else None)
    if not sources:
        raise NothingToTest("No omic has a matrix of features in X. Name one with `layer`.")
    return sources


def _stacked(tables: dict[tuple[str, str, str], pd.DataFrame], levels: dict[str, Any]) -> pd.DataFrame:
    """One table, with each name stored once."""
    table = pd.concat(tables, names=list(levels)).reset_index(list(levels))
    for column, names in (levels | {"feature": table["feature"].unique()}).items():
        table[column] = pd.Categorical(table[column], pd.Index(names, dtype=object))
    return table.sort_values(["within", "group"], kind="stable")
