"""Gene sets among the markers of each group, or among the genes of each gene module."""

import os
from collections.abc import Sequence
from typing import Literal

import pandas as pd

from .. import io, results
from .._runtime.docs import documented
from .._runtime.messages import examples, logger
from .._runtime.options import as_list, one_of, whole_number
from ..inputs.reading import Data, modalities
from ..results.groupings import grouped_members, grouping_axis
from ..stats.enrichment import GeneSets, measured_sets, over_representation
from ..stats.numerals import ALPHA

# By omic: the measured genes, and each group's list.
GeneLists = dict[str, tuple[list[str], dict[str, list[str]]]]


@documented
def enrichment(
    data: Data,
    groupby: str = "monet",
    *,
    gene_sets: GeneSets,
    mods: str | Sequence[str] | None = None,
    direction: Literal["up", "down"] = "up",
    max_q: float = ALPHA,
    n_top: int | None = 200,
    min_size: int = 5,
    max_size: int = 500,
    markers_key: str | None = None,
    key_added: str | None = None,
    copy: bool = False,
) -> Data | None:
    """Test which gene sets are over-represented among each group's markers.

    Run `mm.tl.markers` first. The test is hypergeometric, against the genes that were tested in
    that omic, and corrected by Benjamini and Hochberg within each group and omic. For modules of
    genes (`axis="var"`) the lists are the modules themselves, and no markers are needed.

    Parameters
    ----------
    groupby
        The column of groups, in `obs` or, for modules of genes, in `var`.
    gene_sets
        A GMT file, a mapping of set name to genes, or a table of two columns: set and gene.
    mods
        The omics to test; by default all whose features are named as in the sets.
    direction
        Whether to take the markers that are higher in the group, or lower.
    n_top
        The most markers to take for a group; None for all.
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
    one_of(direction, "direction", ("up", "down"))
    n_top = None if n_top is None else whole_number(n_top, "n_top")
    sets, omics = _read_sets(gene_sets), list(modalities(data, mods))
    params: dict[str, object] = {"mods": as_list(mods), "min_size": min_size, "max_size": max_size}
    if grouping_axis(data, groupby) == "var":
        lists = _module_genes(data, groupby, mods)
    else:
        markers = results.read(data, results.Markers.key_for(groupby, markers_key), results.Markers)
        groupby = markers.groupby
        lists = _marker_genes(markers.table, omics, direction, max_q, n_top)
        params |= {"direction": direction, "max_q": max_q, "n_top": n_top}

    tables = {}
    for omic, (measured, by_group) in lists.items():
        if testable := measured_sets(sets, measured, min_size, max_size):
            for group, genes in by_group.items():
                tables[group, omic] = over_representation(genes, testable, len(measured))
    if not tables:
        features = "; ".join(f"{omic!r} has {examples(genes[:2])}" for omic, (genes, _) in lists.items())
        raise ValueError(
            f"No gene set has from {min_size} to {max_size} measured genes. The sets name genes such as "
            f"{examples([gene for genes in sets.values() for gene in genes][:2])}, while "
            f"{features or 'no chosen omic has markers'}. Check the species and the kind of identifier."
        )
    table = pd.concat(tables, names=["group", "omic"]).reset_index(["group", "omic"])
    record = results.Enrichment(table=table, params={"groupby": groupby, **params})
    results.write(data, key, record, axis=grouping_axis(data, groupby))
    logger.info(f"{(table['q_value'] <= ALPHA).sum():,} gene sets are enriched in a group at q ≤ {ALPHA}.")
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


def _marker_genes(
    markers: pd.DataFrame, omics: list[str], direction: str, max_q: float, n_top: int | None
) -> GeneLists:
    sign = 1 if direction == "up" else -1
    lists = {}
    for omic, table in markers[markers["omic"].isin(omics)].groupby("omic", observed=True):
        by_group = {}
        for group, rows in table.groupby("group", observed=True):
            chosen = rows["feature"][(rows["q_value"] <= max_q) & (sign * rows["difference"] > 0)]
            by_group[str(group)] = list(chosen.iloc[::sign].unique()[:n_top])
        lists[str(omic)] = (list(table["feature"].unique()), by_group)
    return lists


def _module_genes(data: Data, groupby: str, mods: str | Sequence[str] | None) -> GeneLists:
    """Modules of genes span the omics, so they are tested once, against every gene that was clustered."""
    run = results.monet_run(data, groupby)
    omics = modalities(data, list(run.sources) if run and mods is None else mods)
    groups = grouped_members(data, groupby)
    groups = groups[groups.index.isin([gene for adata in omics.values() for gene in adata.var_names])]
    if not groups.count():
        raise ValueError(f"{groupby!r} has no modules to test.")
    by_group = {str(group): list(genes.index) for group, genes in groups.groupby(groups, observed=True)}
    return {" + ".join(omics): (list(groups.index), by_group)}
