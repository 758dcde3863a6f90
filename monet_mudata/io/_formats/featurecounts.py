"""The counts of Subread's featureCounts."""

import re
from collections.abc import Collection

from anndata import AnnData

from .._matrix import Matrix
from .._table import Table

DESCRIPTION = ("Geneid", "Chr", "Start", "End", "Strand", "Length")
ENDING = re.compile(r"([._]?Aligned\.(sortedByCoord\.)?out|[._]sort(ed)?)?\.(bam|sam|cram)$", re.IGNORECASE)


def matches(table: Table) -> bool:
    return all(table.find(title) is not None for title in DESCRIPTION)


def read(table: Table, listed: Collection[str]) -> AnnData:
    """Samples are named after their alignment files, unless a sheet has `listed` the paths as they are."""
    described = [table.find(title) or 0 for title in DESCRIPTION]
    matrix = Matrix.from_table(table, described[0], described)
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
