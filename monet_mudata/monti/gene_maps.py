"""Which features of each omic stand for which genes, and which genes enter the tensor."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._runtime.messages import examples, logger
from ..omics.cohort import Cohort
from ..omics.gaps import SUMMARY_FEATURES
from ..omics.identifiers import respelt

GeneChoice = str | Sequence[str]
GENE_RULES = ("measured", "shared", "all")


class GeneLinks(NamedTuple):
    """The tensor's genes, and for each usable omic its distinct (feature, gene) pairs."""

    genes: pd.Index
    pairs: dict[str, pd.DataFrame]


def as_pairs(gene_map: Any, omic: str) -> pd.DataFrame:
    """A table, Series or mapping from feature to gene(s), as distinct pairs of text."""
    if isinstance(gene_map, Mapping | pd.Series):
        gene_map = (
            pd.Series(gene_map, dtype=object).explode().rename("gene").rename_axis("feature").reset_index()
        )
    if not isinstance(gene_map, pd.DataFrame):
        raise TypeError(
            f"The gene map of omic {omic!r} must be a (feature, gene) table, not {type(gene_map).__name__}."
        )
    if {"feature", "gene"} <= set(gene_map.columns):
        gene_map = gene_map[["feature", "gene"]]
    if gene_map.shape[1] != 2:
        raise ValueError(
            f"The gene map of omic {omic!r} must have two columns, feature then gene, but has "
            f"{examples(gene_map.columns, 8)}. Select the two, or name them 'feature' and 'gene'."
        )
    # A column of numeric identifiers turns into floats as soon as one is missing.
    pairs = gene_map.set_axis(["feature", "gene"], axis=1).dropna().convert_dtypes().astype(str)
    return pairs[pairs["gene"] != ""].drop_duplicates()


def respelt_maps(gene_maps: Any, omics: Mapping[str, Any]) -> Any:
    """The maps with their features spelt as in each omic's `var`, which may use other identifiers."""
    for name, omic in omics.items() if isinstance(gene_maps, Mapping) else ():
        if gene_maps.get(name) is not None:
            codes, features = pd.factorize((pairs := as_pairs(gene_maps[name], name))["feature"])
            spelt = respelt(pd.DataFrame(index=features), omic.var, f"The gene map of {name!r}")
            gene_maps = {**gene_maps, name: pairs.assign(feature=spelt[codes])}
    return gene_maps


def link_genes(cohort: Cohort, gene_maps: Mapping[str, Any], genes: GeneChoice, *, strict: bool) -> GeneLinks:
    """Join the omics by gene.

    An omic that shares no gene with the others is an error if `strict`, if it has a gene map,
    or if no two omics match. Otherwise it is left out with a warning.
    """
    pairs = {
        name: _own_pairs(name, omic.features, gene_maps.get(name)) for name, omic in cohort.omics.items()
    }
    covered = {name: pd.Index(table["gene"].unique()) for name, table in pairs.items()}
    n_omics = pd.Series(np.concatenate(list(covered.values()))).value_counts(sort=False)
    apart = [name for name, own in covered.items() if len(covered) > 1 and n_omics[own].max() == 1]
    for name in apart:
        other = max((k for k in covered if k != name), key=lambda k: (k not in apart, len(covered[k])))
        problem = (
            f"Omic {name!r} shares no gene with the other omics: it has {examples(covered[name])}, "
            f"while {other!r} has {examples(covered[other])}."
        )
        if strict or gene_maps.get(name) is not None or len(apart) == len(covered):
            raise ValueError(
                f"{problem} Give `gene_maps` a table of (feature, gene) for each omic whose features "
                "are not genes, or choose omics with `mods`."
            )
        logger.warning(f"{problem} It is left out; to use it, give `gene_maps` a table of (feature, gene).")
        del pairs[name]

    direct = [covered[name] for name in pairs if gene_maps.get(name) is None]
    known = n_omics.drop([gene for name in apart for gene in covered[name]])
    chosen = _choose_genes(genes, known, direct, len(pairs))
    pairs = {name: table[table["gene"].isin(chosen)] for name, table in pairs.items()}
    if empty := [name for name, table in pairs.items() if table.empty]:
        logger.warning(f"Left out, as they cover none of the chosen genes: {examples(empty, len(empty))}.")
    return GeneLinks(chosen, {name: table for name, table in pairs.items() if name not in empty})


def _own_pairs(omic: str, features: pd.Index, gene_map: Any) -> pd.DataFrame:
    names = features.astype(str).unique().difference(SUMMARY_FEATURES, sort=False)
    if gene_map is None:
        return pd.DataFrame({"feature": names, "gene": names})
    pairs = as_pairs(gene_map, omic)
    own = pairs[pairs["feature"].isin(names)]
    if own.empty:
        swapped = " Its columns seem to be swapped." if pairs["gene"].isin(names).any() else ""
        raise ValueError(
            f"The gene map of omic {omic!r} lists none of its features: the omic has {examples(names)}, "
            f"while the map's first column has {examples(pairs['feature'].unique()) or 'nothing'}.{swapped}"
        )
    return own


def _choose_genes(genes: GeneChoice, n_omics: pd.Series, direct: list[pd.Index], total: int) -> pd.Index:
    """The genes in alphabetical order, so that the order of features and maps changes nothing."""
    if not isinstance(genes, str):
        wanted = pd.Index(genes).astype(str)
        keep = n_omics.index.isin(wanted)
        if not keep.any():
            raise ValueError(
                f"None of `genes` is in the omics: it has {examples(wanted) or 'nothing'}, "
                f"while the omics have {examples(n_omics.index)}."
            )
        if len(absent := wanted.difference(n_omics.index)):
            logger.warning(f"No omic covers {examples(absent)} of `genes`.")
    elif genes not in GENE_RULES:
        raise ValueError(f"`genes` must be a list of genes or one of {examples(GENE_RULES)}, not {genes!r}.")
    else:
        keep = n_omics.to_numpy() >= {"measured": min(2, total), "shared": total, "all": 1}[genes]
        for own in direct if genes == "measured" else []:
            keep |= n_omics.index.isin(own)
        if not keep.any():
            raise ValueError("No gene is covered by every omic. Use genes='measured', or fewer omics.")
    return pd.Index(np.sort(n_omics.index[keep].to_numpy(dtype=object)))
