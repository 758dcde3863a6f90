"""The tables of featureCounts and DIA-NN, which name their samples by the files that they read."""

import re
from collections.abc import Collection

from anndata import AnnData

from .._matrix import Matrix, describing_genes
from .._table import Table

FEATURE_COUNTS = ("Geneid", "Chr", "Start", "End", "Strand", "Length")
DIA_NN = ("Precursor.Id", "Protein.Group", "Genes")  # the first that is there names the rows
ENDING = re.compile(
    r"([._]?Aligned\.(sortedByCoord\.)?out|[._]sort(ed)?)?\.(bam|sam|cram|raw|mzml|wiff|d)(\.dia)?$",
    re.IGNORECASE,
)


def matches(table: Table) -> bool:
    return None not in map(table.find, FEATURE_COUNTS) or _is_dia_nn(table)


def _is_dia_nn(table: Table) -> bool:
    return table.find(*DIA_NN) is not None and any(map(ENDING.search, table.header))


def read(table: Table, listed: Collection[str]) -> AnnData:
    """Samples are named after their files, unless a sheet has `listed` the paths as they are."""
    titles = DIA_NN if _is_dia_nn(table) else FEATURE_COUNTS
    described = [at for at in map(table.find, titles) if at is not None]
    matrix = Matrix.from_table(table, described[0], described + describing_genes(table.header, table.head))
    matrix.keep_sample_columns(listed)
    omic = matrix.to_omic("columns")
    paths = omic.obs_names
    if all(map(ENDING.search, paths)) and not any(path in listed for path in paths):
        omic.obs["file"] = paths
        # STAR gives all files one name, each in its sample's folder.
        parts = [re.split(r"[/\\]", ENDING.sub("", path))[::-1] for path in paths]
        for names in zip(*parts, strict=False):
            if all(names) and len(set(names)) == len(paths):
                omic.obs_names = list(names)
                break
    return omic
