"""A gene map from genomic coordinates."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from anndata import AnnData

from .._runtime.messages import examples, logger
from .._runtime.options import whole_number
from ..monti.promoters import promoter_pairs

# The spellings of Bioconductor, Ensembl, PyRanges and Illumina, in lower case.
COLUMNS = {
    "chrom": ("chrom", "chr", "chromosome", "seqnames", "seqname", "chromosome_name"),
    "start": ("start", "pos", "position", "mapinfo", "tss", "chromstart", "txstart", "start_position"),
    "end": ("end", "chromend", "txend", "end_position"),
    "strand": ("strand",),
    "feature": ("feature", "probe", "peak", "name"),
    "gene": ("gene", "gene_name", "symbol", "hgnc_symbol", "name"),
}
INTERVAL = r"^(?P<chrom>.+?)[:_-](?P<start>\d+)(?:[_-](?P<end>\d+))?$"
IS_FORWARD = {"+": True, "1": True, "-": False, "-1": False}


def promoter_map(
    features: pd.DataFrame | AnnData | Sequence[str],
    genes: pd.DataFrame,
    *,
    upstream: int = 2000,
    downstream: int = 0,
    gene_body: bool = False,
) -> pd.DataFrame:
    """Match methylation probes or ATAC peaks to the genes whose promoters they touch.

    Both inputs must be of one genome build. Intervals include both ends, `chr1` and `1` are the
    same chromosome, and a row without coordinates is skipped.

    Parameters
    ----------
    features
        A table with the columns `chrom`, `start` (or `pos`) and optionally `end`, named by a
        column `feature` or else by its index; an AnnData, for its `var`; or names such as
        `"chr1:100-600"`.
    genes
        A table with `chrom`, `strand` (+ or -, 1 or -1), and either `tss` or `start` and `end`,
        named by a column `gene` or else by its index. A gene may have a row for each transcript.
    upstream, downstream
        How many bases the promoter reaches before and after the start site, along the gene's strand.
    gene_body
        Also match features within the gene, as gene activity from ATAC does. `genes` needs `start` and `end`.

    Returns
    -------
    pandas.DataFrame
        The columns `feature` and `gene`, ready for `gene_maps`.
    """
    upstream, downstream = whole_number(upstream, "upstream", 0), whole_number(downstream, "downstream", 0)
    located = _feature_intervals(features.var if isinstance(features, AnnData) else features)
    pairs = promoter_pairs(located, _gene_intervals(genes, gene_body), upstream, downstream, gene_body)
    logger.info(
        f"{pairs['feature'].nunique():,} of {len(located):,} features lie in the promoters "
        f"{'or bodies ' if gene_body else ''}of "
        f"{pairs['gene'].nunique():,} genes."
    )
    return pairs


def _column(table: pd.DataFrame, role: str) -> pd.Series | None:
    by_spelling = {str(column).lower(): column for column in table.columns}
    return next((table[by_spelling[name]] for name in COLUMNS[role] if name in by_spelling), None)


def _required(table: pd.DataFrame, role: str, what: str) -> pd.Series:
    if (column := _column(table, role)) is None:
        raise ValueError(
            f"`{what}s` needs a column {role!r}, but has {examples(table.columns, 10) or 'none'}."
        )
    return column


def _names(table: pd.DataFrame, what: str) -> np.ndarray:
    if _column(table, what) is None and not isinstance(table.index, pd.RangeIndex):
        return table.index.to_numpy(dtype=object)
    return _required(table, what, what).to_numpy(dtype=object)


def _intervals(table: pd.DataFrame, what: str) -> pd.DataFrame:
    """Name, chromosome, start and end, indexed by row number."""
    start, end = _required(table, "start", what), _column(table, "end")
    ends = {"start": start, "end": start if end is None else end}
    try:
        numbers = {role: pd.to_numeric(values.to_numpy(dtype=object)) for role, values in ends.items()}
    except ValueError as error:
        raise ValueError(f"The coordinates in `{what}s` must be numbers: {error}.") from error
    chromosomes = _required(table, "chrom", what).to_numpy(dtype=object)
    found = pd.DataFrame({"name": _names(table, what), "chrom": chromosomes, **numbers}).dropna()
    if len(backwards := found["name"][found["start"] > found["end"]]):
        raise ValueError(f"In `{what}s`, the start lies after the end for {examples(backwards)}.")
    return found.astype({"name": str})


def _feature_intervals(features: pd.DataFrame | Sequence[str]) -> pd.DataFrame:
    table = features if isinstance(features, pd.DataFrame) else pd.DataFrame(index=pd.Index(features))
    if _column(table, "chrom") is None:
        names = pd.Series(_names(table, "feature")).astype(str)
        table = names.str.extract(INTERVAL).assign(feature=names)
        if table["chrom"].isna().all():
            raise ValueError(
                "`features` needs the columns 'chrom' and 'start', or names such as 'chr1:100-600', "
                f"but its names are {examples(names)}."
            )
        table["end"] = table["end"].where(table["end"].notna(), table["start"])
    return _intervals(table, "feature")


def _gene_intervals(genes: pd.DataFrame, gene_body: bool) -> pd.DataFrame:
    columns = {str(column).lower(): column for column in genes.columns}
    if "tss" in columns and gene_body:
        genes = genes.drop(columns=columns.pop("tss"))
    if "tss" in columns:
        bounds = [
            columns[name] for name in columns if name != "tss" and name in COLUMNS["start"] + COLUMNS["end"]
        ]
        genes = genes.drop(columns=bounds)
    else:
        _required(genes, "end", "gene")  # where a gene of the reverse strand starts
    found = _intervals(genes, "gene")
    strands = _required(genes, "strand", "gene").iloc[found.index].convert_dtypes().astype(str)
    if len(unknown := strands[~strands.isin(IS_FORWARD)]):
        raise ValueError(f"A gene's strand must be + or - (or 1 or -1), not {examples(unknown.unique())}.")
    return found.assign(forward=strands.map(IS_FORWARD).to_numpy(dtype=bool))
