"""Marker features of each group in each omic."""

from collections.abc import Mapping, Sequence
from typing import get_args

import numpy as np
import pandas as pd

from .. import results
from .._runtime.docs import documented
from .._runtime.memory import require_memory
from .._runtime.messages import examples, logger, progress
from .._runtime.options import one_of
from ..inputs.controls import default_omics
from ..inputs.donors import Donors, SampleKey
from ..inputs.reading import RAW, Data, PerOmicName, has_features, modalities
from ..inputs.strata import read_batches
from ..inputs.unscaled import unscaled_layer
from ..omics.cohort import per_omic
from ..omics.matrix import name_order
from ..omics.normalise import LOGGED, Normalisation
from ..results.groupings import compared_groups
from ..results.inputs import NORMALISED, Source, inputs_table
from ..runs.corrected import normalised_like_run
from ..runs.design import donor_finder
from ..stats.auc import RankedRows
from ..stats.markers import FEWEST_VALUES, Alternative, NothingToTest, compare, group_sums, log2_fold_change
from ..stats.numerals import ALPHA
from ..stats.pseudobulk import compare_donors
from ..stats.strata import compare_within

BYTES_A_SUM = 128.0  # four sums, with a block's own and the copies made in adding them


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
    batch_key: str | None = None,
    key_added: str | None = None,
    copy: bool = False,
) -> Data | None:
    """Find the features that are higher or lower in each group than in the other groups.

    Each feature gets the more cautious of Student's and Welch's t-tests (Fisher's exact test in an
    omic of 0 and 1), corrected by Benjamini and Hochberg within each group and omic. Lonely samples
    and missing values are left out. With donors, each one's mean is one value, and donors that have rows
    on both sides get the paired t-test.

    If the groups were found in these same omics, the p-values are optimistic: use them to rank
    features, not as proof that the groups differ.

    Parameters
    ----------
    mods
        The omics to test; by default all that have a matrix, but for hashtags and spike-ins.
    layer
        The layer to read in place of `X`: one name, or a mapping by omic. For modules, by default
        the layer that MONET read. If `X` has been scaled, by default `.raw` or a layer of unscaled values;
        `"X"` and `".raw"` name those matrices.
    normalise
        Whether to remove sequencing depth and take logs where the values call for it, by the rule that
        `mm.tl.monet` uses: one answer, or a mapping by omic. By default yes, unless the MONET run that
        found the modules took that matrix as already normalised.
    reference
        A group to compare each other group with, in place of the rest.
    alternative
        `"two-sided"`, `"greater"` (higher in the group, as in the MONET paper) or `"less"`.
    batch_key
        The `obs` column of batches, within which rows or donors are compared. Means, effects and fold changes
        are then free of the batches; the AUC is not. Modules of a run with `batch_key` do not need it.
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
    groups = compared_groups(data, groupby)
    names = groups.cat.categories
    reference = None if reference is None else str(reference)
    if reference is not None and reference not in names:
        raise ValueError(f"The reference {reference!r} is not among the groups {examples(names, 20)}.")
    run = results.monet_run(data, groupby)
    sources = _sources(data, run.sources if run else {}, mods, layer, normalise)

    donors, codes = donor_finder(data, sample_key, groupby).donors_for(groups), groups.cat.codes.to_numpy(int)
    batches = None if batch_key is None else read_batches(data, batch_key, groups, donors)
    # Each group is summed by donor, or else by batch.
    group_codes, n_units = codes, len(names)
    if (parts := donors.codes if donors else batches) is not None:
        group_codes, n_parts = np.where(parts < 0, -1, codes), parts.max() + 1
        codes, n_units = np.where(group_codes < 0, -1, codes * n_parts + parts), n_units * n_parts

    tables = []
    for name, source in sources.items():
        cohort, normalisation = normalised_like_run(data, groupby, name, source)
        omic, at = cohort.omics[name], cohort.positions[name]
        counted = progress(omic.blocks(), f"Markers in {omic.name}", len(omic.spans()))
        what = f"Summing {name!r} over {n_units:,} sets of rows"
        require_memory(BYTES_A_SUM * n_units * len(omic.features), what, "Test fewer groups or features.")
        ranked = RankedRows(group_codes[at], name_order(omic.samples), len(names))
        sums = group_sums(ranked.watch(counted), codes[at], n_units)
        aucs = ranked.aucs((names == reference) | (reference is None)).astype(np.float32)
        scale = _log_scale(data, name, source, normalisation)
        binary, sums = sums.is_binary, sums if parts is None else sums.by_donor(len(names))
        for group in np.flatnonzero(names != reference):
            rest = np.flatnonzero(names != names[group] if reference is None else names == reference)
            sides = sums.of([int(group)]), sums.of(list(rest))
            if donors:
                table = compare_donors(*sides, alternative, batches)
            else:
                table = (compare if batches is None else compare_within)(*sides, alternative, binary)
            table.insert(0, "feature", omic.features.to_numpy(dtype=object)[table["position"]])
            table.insert(
                3, "log2_fold_change", log2_fold_change(table["mean_group"], table["mean_rest"], *scale)
            )
            table.insert(4, "auc", aucs[group, table["position"]])
            tables.append(((names[group], omic.name), table))
    table = _stacked(tables, names, list(sources), donors)
    params = {
        "groupby": groupby,
        "reference": reference,
        "alternative": alternative,
        "sample_key": donors.column if donors else sample_key,
        "batch_key": batch_key,
    }
    results.write(data, key, results.Markers(table=table, inputs=inputs_table(sources), params=params))
    logger.info(
        f"{(table['q_value'] <= ALPHA).sum():,} markers of {len(names)} groups at q ≤ {ALPHA}. "
        "P-values are optimistic if the groups were found in the same data."
    )
    return data if copy else None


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
) -> dict[str, Source]:
    """The omics to test, and how to read each. `monets` is what the run that found the groups read."""
    layers = per_omic(layer, modalities(data), "layer", "")
    asked = per_omic(normalise, modalities(data), "normalise", None)
    sources = {}
    for name, adata in modalities(data, default_omics(data, mods)).items():
        read = monets.get(name, Source())
        chosen = read.layer if layers[name] == "" else None if layers[name] == "X" else layers[name]
        if layers[name] == "" and chosen is None and (chosen := unscaled_layer(name, adata)):
            logger.info(f"{name}: X is scaled, so markers are tested on {chosen!r}.")
        recipe = read.preprocessing if chosen == read.layer and read.use_rep is None else None
        if mods is not None or chosen or has_features(adata):
            is_normalised = recipe in (None, *LOGGED) if asked[name] is None else asked[name]
            sources[name] = Source(chosen, preprocessing=NORMALISED if is_normalised else None)
    if not sources:
        raise NothingToTest("No omic has a matrix of features in X. Name one with `layer`.")
    return sources


def _stacked(
    tables: list[tuple[tuple[str, str], pd.DataFrame]],
    groups: pd.Index,
    omics: list[str],
    donors: Donors | None,
) -> pd.DataFrame:
    """One table, with each name stored once."""
    keys, parts = zip(*tables, strict=True)
    table = pd.concat(parts, keys=keys, names=["group", "omic"]).reset_index(["group", "omic"])
    if table.empty and donors:
        raise NothingToTest(
            f"No feature varies and has {FEWEST_VALUES} donors of {donors.column!r} both in a group and "
            "outside it. To describe these very rows, whatever their donors, set `sample_key` to False."
        )
    if table.empty:
        raise NothingToTest(
            f"No feature varies and has {FEWEST_VALUES} values both in a group and outside it."
        )
    for column, names in (("group", groups), ("omic", omics), ("feature", table["feature"].unique())):
        table[column] = pd.Categorical(table[column], pd.Index(names, dtype=object))
    return table.sort_values("group", kind="stable")
