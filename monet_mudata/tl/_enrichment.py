"""Gene sets among the markers of each group, or among the genes of each gene module."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd
import scipy.sparse as sp
from anndata import AnnData
from scipy import special

from .. import io, results
from .._runtime.docs import documented
from .._runtime.messages import examples, logger
from .._runtime.options import as_list, one_of, whole_number
from ..inputs.columns import as_numbers
from ..inputs.reading import RAW, Data, modalities, read_cohort, read_column
from ..omics.identifiers import respelt
from ..omics.matrix import name_order
from ..omics.normalise import normalisation_of
from ..results.groupings import grouped_members, grouping_axis, read_groups
from ..stats.enrichment import (
    ALTERNATIVES,
    GeneSets,
    RankedSets,
    measured_sets,
    over_representation,
    overlaps,
)
from ..stats.numerals import ALPHA
from ..stats.permutation import benjamini_hochberg
from ..stats.pseudobulk import merge_rows
from ..stats.sums import group_sums
from ._comparison import Comparison

MOST_UNITS = 500  # rows or donors' means, from which the genes' correlations are taken


@documented
def enrichment(
    data: Data,
    groupby: str = "monet",
    *,
    gene_sets: GeneSets,
    mods: str | Sequence[str] | None = None,
    direction: Literal["both", "up", "down"] = "both",
    max_q: float = ALPHA,
    n_top: int | None = 200,
    min_size: int = 5,
    max_size: int = 500,
    markers_key: str | None = None,
    key_added: str | None = None,
    copy: bool = False,
) -> Data | None:
    """Test which gene sets rank high or low among each group's markers.

    Run `mm.tl.markers` first. As in CAMERA, a set is compared with the other genes, allowing for its own
    genes' correlation. Each is scored against genes of like expression. Q-values are within each group and
    omic. Modules of genes (`axis="var"`) need no markers, and get the hypergeometric test.

    Parameters
    ----------
    groupby
        The column of groups, in `obs` or, for modules of genes, in `var`.
    gene_sets
        A GMT file, a mapping of set name to genes, or a table of two columns: set and gene.
    mods
        The omics to test; by default all whose features are named as in the sets.
    direction
        Whether to look for sets that are higher in the group, lower, or either.
    max_q, n_top
        The largest q-value of the markers that are named beside a set, and the most to take for a group (None
        for all). The test uses all genes.
    min_size, max_size
        Sets with fewer or more measured genes are not tested.
    markers_key
        Where `mm.tl.markers` stored its result, if not under its default key.
    key_added
        The key in `uns`; by default `"<groupby>_enrichment"`.

    Returns
    -------
    The copy if `copy`, else None. Writes `uns[key_added]`, with the `"table"` (see `mm.get.enrichment`).
    """
    key = results.Enrichment.key_for(groupby, key_added)
    data = results.claim(data, key, results.Enrichment, copy=copy, axis=grouping_axis(data, groupby))
    one_of(direction, "direction", ALTERNATIVES)
    n_top = None if n_top is None else whole_number(n_top, "n_top")
    sets, omics = _read_sets(gene_sets), modalities(data, mods)
    named = as_list(gene for genes in sets.values() for gene in genes)
    params: dict[str, Any] = {"groupby": groupby, "mods": as_list(mods)}
    params |= {"min_size": min_size, "max_size": max_size}
    tables, measured = {}, {}
    if grouping_axis(data, groupby) == "var":
        name, groups = _module_genes(data, groupby, mods)
        groups.index = measured[name] = respelt(pd.DataFrame(index=groups.index), named, "Gene sets")
        if testable := measured_sets(sets, groups.index, min_size, max_size):
            for group, genes in groups.groupby(groups, observed=True):
                table = overlaps(genes.index, testable, len(groups))
                tables["", str(group), name] = table.assign(p_value=over_representation(table))
    else:
        markers = results.read(data, results.Markers.key_for(groupby, markers_key), results.Markers)
        params |= {name: markers.params.get(name) for name in ("groupby", "continuous", "within")}
        params |= markers.design | {"direction": direction, "max_q": max_q, "n_top": n_top}
        for name, rows in markers.table[markers.table["omic"].isin(omics)].groupby("omic", observed=True):
            rows, positions = _scored_genes(markers, rows, omics[str(name)], named)
            measured[name] = positions.index
            if not (testable := measured_sets(sets, positions.index, min_size, max_size)):
                continue
            for stratum, own, values, design in _units(data, markers, rows):
                ranked = RankedSets(testable, positions.index, values[:, positions], design)
                for group, tests in own.groupby("group", observed=True):
                    clear = tests[tests["q_value"] <= max_q]
                    up, down = (
                        list(clear["gene"][sign * clear["z"] > 0])[::sign][:n_top] for sign in (1, -1)
                    )
                    tables[stratum, str(group), name] = ranked.table(
                        tests.set_index("gene")["z"], up, down, direction
                    )
    if not tables:
        features = "; ".join(f"{omic!r} has {examples(genes[:2])}" for omic, genes in measured.items())
        raise ValueError(
            f"No gene set has from {min_size} to {max_size} measured genes. The sets name genes such as "
            f"{examples(named[:2])}, while {features or 'no chosen omic has markers'}. Check the species and "
            "the kind of identifier."
        )
    for at, table in tables.items():
        table = table.assign(q_value=benjamini_hochberg(table["p_value"]), genes=table.pop("genes"))
        is_shown = (table["overlap"] > 0) | ("direction" in table)
        tables[at] = table[is_shown].sort_values("p_value", kind="stable")
    table = pd.concat(tables, names=["within", "group", "omic"]).reset_index(["within", "group", "omic"])
    table = table.drop(columns=[] if params.get("within") else "within")
    results.write(
        data, key, results.Enrichment(table=table, params=params), axis=grouping_axis(data, groupby)
    )
    logger.info(f"{(table['q_value'] <= ALPHA).sum():,} gene sets stand out in a group at q ≤ {ALPHA}.")
    return data if copy else None


def _read_sets(gene_sets: GeneSets) -> dict[str, list[str]]:
    if isinstance(gene_sets, str | os.PathLike):
        return io.read_gmt(gene_sets)
    if isinstance(gene_sets, pd.DataFrame):
        if gene_sets.shape[1] != 2:
            raise ValueError(f"A table of gene sets has two columns, set and gene, not {gene_sets.shape[1]}.")
        pairs = gene_sets.dropna().astype(str)
        return pairs.iloc[:, 1].groupby(pairs.iloc[:, 0], sort=False).agg(list).to_dict()
    return {str(name): as_list(genes) for name, genes in gene_sets.items()}


def _scored_genes(
    markers: results.Markers, rows: pd.DataFrame, adata: AnnData, named: list[str]
) -> tuple[pd.DataFrame, pd.Series]:
    """One omic's markers with `gene`, spelt as in the sets, and `z`; and each gene's first position."""
    name, at, p = str(rows["omic"].iloc[0]), rows["position"], rows["p_value"]
    var = adata.raw.var if markers.sources[name].layer == RAW else adata.var
    if at.max() >= len(var) or (var.index[at] != rows["feature"].astype(str)).any():
        raise ValueError(f"The features of omic {name!r} have changed. Run mm.tl.markers again.")
    tail = p / 2 if markers.params["alternative"] == "two-sided" else np.minimum(p, (1 - p).clip(1e-16))
    scores = np.copysign(special.ndtri(tail.clip(1e-300)), rows["statistic"])
    rows = rows.assign(gene=respelt(var, named, "Gene sets")[at], z=scores)
    positions = rows.groupby("gene")["position"].min()
    return rows[at.isin(positions)], positions


def _units(
    data: Data, markers: results.Markers, table: pd.DataFrame
) -> Iterator[tuple[str, pd.DataFrame, np.ndarray, np.ndarray]]:
    """For each stratum of one omic's markers: its rows of the table, and some units' values and design."""
    params, name = markers.params, str(table["omic"].iloc[0])
    groupby, within, source = markers.groupby, params.get("within"), markers.sources[name]
    tested = (
        as_numbers(read_column(data, groupby)) if params.get("continuous") else read_groups(data, groupby)
    )
    comparison = Comparison(data, tested, [groupby, within], **markers.design)
    cohort = read_cohort(data, mods=name, layer=source.layer)
    omic, at = cohort.omics[name], cohort.positions[name]
    omic = normalisation_of(omic, None if source.preprocessing else "zscore").of(omic)
    layout, is_complete = comparison.layout(omic, at)
    for stratum, own in table.groupby("within", observed=True) if within else [("", table)]:
        rows = np.flatnonzero(
            is_complete & (not within or (read_groups(data, within) == stratum).to_numpy()[at])
        )
        donors = np.argsort(name_order(omic.samples[rows])) if layout.donors is None else layout.donors[rows]
        codes, units, _ = merge_rows(replace(layout[rows], donors=donors))
        drawn, units = codes < MOST_UNITS, units[np.arange(min(len(units.tested), MOST_UNITS))]
        sums = group_sums(omic.blocks(rows[drawn]), codes[drawn], len(units.tested))
        units = units if "paired" in str(params.get("pairing")).split() else replace(units, donors=None)
        design = sp.hstack([units.columns(units.codes.max() + 1), units.nuisance()]).toarray()
        yield str(stratum), own, sums.total / np.where(sums.count > 0, sums.count, np.nan), design


def _module_genes(data: Data, groupby: str, mods: str | Sequence[str] | None) -> tuple[str, pd.Series]:
    """Modules of genes span the omics, so they are tested once, against every gene that was clustered."""
    run = results.monet_run(data, groupby)
    omics = modalities(data, list(run.sources) if run and mods is None else mods)
    groups = grouped_members(data, groupby)
    groups = groups[groups.index.isin([gene for adata in omics.values() for gene in adata.var_names])]
    if not groups.count():
        raise ValueError(f"{groupby!r} has no modules to test.")
    return " + ".join(omics), groups
