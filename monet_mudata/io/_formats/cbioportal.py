"""cBioPortal's matrices, from a study's archive or its Download tab, and its clinical sheets."""

import re
from collections.abc import Collection

from anndata import AnnData

from .._matrix import Matrix, describing_genes
from .._table import Table
from .._text import TextFile

NAMES = ("ENTITY_STABLE_ID", "Composite.Element.REF", "geneset_id", "Hugo_Symbol", "Entrez_Gene_Id")
DESCRIPTIONS = ("NAME", "DESCRIPTION", "URL", "TRANSCRIPT_ID", "GENE_SYMBOL", "PHOSPHOSITES", "Cytoband")
NOT_PROFILED = ["NP"]


def matches(table: Table) -> bool:
    return _is_turned(table) or any(table.find(name) == 0 for name in NAMES)


def read(table: Table, listed: Collection[str]) -> AnnData:
    if _is_turned(table):
        return Matrix.from_table(table, 1, [0], gaps=NOT_PROFILED).to_omic("rows")
    if table.find("Sample_Id") is not None:
        raise table.file.error(
            "this file lists events, one a row. Give a matrix with a column for each sample."
        )
    described = [at for at in map(table.find, NAMES + DESCRIPTIONS) if at is not None]
    text = described + describing_genes(table.header, table.head)
    matrix = Matrix.from_table(table, described[0], text, gaps=NOT_PROFILED)
    if (entrez := table.find("Entrez_Gene_Id")) is not None and entrez != described[0]:
        ids = matrix.notes[table.header[entrez]]
        matrix.rows = [
            own if name in ("", "NA") and own else name for name, own in zip(matrix.rows, ids, strict=True)
        ]
    matrix.keep_sample_columns(listed)
    return matrix.to_omic("columns")


def header_of_sheet(file: TextFile) -> int | None:
    """The header's line, if above it are those that describe the columns and give their types."""
    lines = dict(file.lines(stop=8))
    types = next((number for number, line in lines.items() if "#STRING" in line), None)
    headers = (number for number, line in lines.items() if re.search(r"\b(PATIENT|SAMPLE)_ID\b", line))
    return next((number for number in headers if types and number > types), None)


def _is_turned(table: Table) -> bool:
    return table.header[:2] == ["STUDY_ID", "SAMPLE_ID"]
