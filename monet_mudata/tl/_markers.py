"""Marker features of each group in each omic."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, get_args

import numpy as np
import pandas as pd

from .._runtime.messages import examples, logger, progress
from .._surface.reading import Data, PerOmicName, modalities, read_cohort
from ..omics.cohort import per_omic
from ..omics.matrix import Block, Omic
from ..omics.normalise import LOGGED, normalised_blocks
from ..stats.markers import FEWEST_VALUES, Alternative, NothingToTest, compare, group_sums
from ..stats.permutation import ALPHA
from ._findings import (
    INPUTS,
    TABLE,
    compared_groups,
    has_features,
    monet_params,
    store_finding,
    writable_finding,
)


def markers(
    data: Data,
    groupby: str = "monet",
    *,
    mods: str | Sequence[str] | None = None,
    layer: PerOmicName = None,
    normalise: bool | Mapping[str, bool] | None = None,
    reference: str | None = None,
    alternative: Alternative = "two-sided",
    key_added: str | None = None,
    copy: bool = False,
) -> Data | None:
    """Find the features that are higher or lower in each group than in the other groups.

    Each feature gets the more cautious of Student's and Welch's t-tests (Fisher's exact test in an
    omic of 0 and 1), corrected by Benjamini and Hochberg within each group and omic. Lonely samples
    and missing values are left out.

    If the groups were found in these same omics, the p-values are optimistic: use them to rank
    features, not as proof that the groups differ.

    Parameters
    ----------
    data
        A MuData or AnnData.
    groupby
        The `obs` column of groups: modules, clusters or known subtypes.
    mods
        The omics to test; by default all that have a matrix.
    layer
        The layer to read in place of `X`: one name, or a mapping by omic. For modules, by default
        the layer that MONET read.
    normalise
        Whether to remove sequencing depth and take logs where the values call for it, by the rule that
        `mm.tl.monet` uses: one answer, or a mapping by omic. By default yes, unless the MONET run that
        found the modules took that matrix as already normalised.
    reference
        A group to compare each other group with, in place of the rest.
    alternative
        `"two-sided"`, `"greater"` (higher in the group, as in the MONET paper) or `"less"`.
    key_added
        The key in `uns`; by default `"<groupby>_markers"`.
    copy
        Return a copy with the result, in place of writing into `data`.

    Returns
    -------
    The copy if `copy`, else None. Writes `uns[key_added]`, with the `"table"` (see `mm.get.markers`)
    and, in `"inputs"`, the matrix that was read from each omic.
    """
    data, key = writable_finding(data, copy, groupby, "markers", key_added)
    if alternative not in get_args(Alternative):
        raise ValueError(f"`alternative` is {alternative!r}, but must be {examples(get_args(Alternative))}.")
    groups = compared_groups(data, groupby)
    names = groups.cat.categories
    reference = None if reference is None else str(reference)
    if reference is not None and reference not in names:
        raise ValueError(f"The reference {reference!r} is not among the groups {examples(names, 20)}.")
    inputs = _inputs(data, monet_params(data, groupby), mods, layer, normalise)

    tables = []
    for source in inputs.itertuples():
        omic, at, blocks = marker_values(data, source)
        counted = progress(blocks, f"Markers in {omic.name}", len(omic.spans()))
        sums = group_sums(counted, groups.cat.codes.to_numpy()[at], len(names))
        binary = sums.is_binary
        for group in np.flatnonzero(names != reference):
            rest = np.flatnonzero(names != names[group] if reference is None else names == reference)
            table = compare(sums.of([int(group)]), sums.of(list(rest)), alternative, binary)
            table.insert(0, "feature", omic.features.to_numpy(dtype=object)[table["position"]])
            tables.append(((names[group], omic.name), table))
    table = _stacked(tables, names, inputs["omic"])
    params = {"reference": reference, "alternative": alternative}
    store_finding(data, key, "markers", groupby, {TABLE: table, INPUTS: inputs}, params)
    logger.info(
        f"{(table['q_value'] <= ALPHA).sum():,} markers of {len(names)} groups at q ≤ {ALPHA}. "
        "P-values are optimistic if the groups were found in the same data."
    )
    return data if copy else None


def _inputs(
    data: Data,
    monet: Mapping[str, Any],
    mods: str | Sequence[str] | None,
    layer: PerOmicName,
    normalise: bool | Mapping[str, bool] | None,
) -> pd.DataFrame:
    """A row for each omic to test, with how to read it. The layer "" is `X`."""
    layers = per_omic(layer, modalities(data), "layer", "")
    asked = per_omic(normalise, modalities(data), "normalise", None)
    rows = []
    for name, adata in modalities(data, mods).items():
        monets_layer = monet.get("layer", {}).get(name, "")
        chosen = (monets_layer if layers[name] == "" else layers[name]) or ""
        same_matrix = chosen == monets_layer and name not in monet.get("use_rep", ())
        recipe = monet.get("preprocessing", {}).get(name) if same_matrix else None
        if mods is not None or chosen or has_features(adata):
            rows.append(
                (name, chosen, recipe in (None, *LOGGED) if asked[name] is None else bool(asked[name]))
            )
    if not rows:
        raise NothingToTest("No omic has a matrix of features in X. Name one with `layer`.")
    return pd.DataFrame(rows, columns=["omic", "layer", "normalise"])


def marker_values(data: Data, source: Any) -> tuple[Omic, np.ndarray, Iterator[tuple[slice, Block]]]:
    """For a row of the stored inputs: the omic, its rows' places in `obs`, and the values as tested."""
    cohort = read_cohort(data, mods=source.omic, layer=source.layer or None)
    omic = cohort.omics[source.omic]
    return omic, cohort.positions[source.omic], normalised_blocks(omic) if source.normalise else omic.blocks()


def _stacked(
    tables: list[tuple[tuple[str, str], pd.DataFrame]], groups: pd.Index, omics: pd.Series
) -> pd.DataFrame:
    """One table, with each name stored once."""
    keys, parts = zip(*tables, strict=True)
    table = pd.concat(parts, keys=keys, names=["group", "omic"]).reset_index(["group", "omic"])
    if table.empty:
        raise NothingToTest(
            f"No feature varies and has {FEWEST_VALUES} values both in a group and outside it."
        )
    for column, names in (("group", groups), ("omic", omics), ("feature", table["feature"].unique())):
        table[column] = pd.Categorical(table[column], pd.Index(names, dtype=object))
    return table.sort_values("group", kind="stable")
