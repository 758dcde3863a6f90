"""cBioPortal's matrices, from a study's archive or its Download tab, and its clinical sheets."""

import re
from collections import Counter
from collections.abc import Collection

import pandas as pd
from anndata import AnnData

from .._matrix import Matrix, describing_genes
from .._numbers import MISSING, is_text
from .._table import Table
from .._text import TextFile
from ..assembly import named_omic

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
    if table.find(NAMES[0]) == 0:  # a generic assay
        table.as_number = _as_number
        cells = (_as_number(cell) for row in table.head for at, cell in enumerate(row) if at not in text)
        are_words = [is_text(cell) for cell in cells if not _is_missing(cell)]
        if 2 * sum(are_words) > len(are_words):
            return _read_categories(table, text)
    matrix = Matrix.from_table(table, described[0], text, gaps=NOT_PROFILED)
    if (entrez := table.find("Entrez_Gene_Id")) is not None and entrez != described[0]:
        ids = matrix.notes[table.header[entrez]]
        matrix.rows = [
            own if name in ("", "NA") and own else name for name, own in zip(matrix.rows, ids, strict=True)
        ]
    matrix.keep_sample_columns(listed)
    return matrix.to_omic("columns")


def _as_number(cell: str) -> str:
    """A limit such as >8 stands for itself."""
    return {"yes": "1", "no": "0"}.get(cell.strip().lower(), cell.strip().lstrip("<>=≤≥ "))


def _read_categories(table: Table, text: list[int]) -> AnnData:
    """A feature of 0 and 1 for each entity and word, such as "1p_status=Loss"."""
    cells = table.text()
    words = cells.drop(columns=text).set_axis(cells[0]).T
    words = words.mask(words.map(_is_missing))
    # A column whose words no other column has describes the entities.
    n_columns = Counter(word for own in words.to_numpy() for word in set(own))
    words = words[(words.map(n_columns.get, na_action="ignore") != 1).any(axis=1)]
    flags = [
        pd.get_dummies(own, prefix=entity, prefix_sep="=", dtype="float32").mask(own.isna(), axis=0)
        for entity, own in words.items()
    ]
    values = pd.concat(flags, axis=1)
    return named_omic(values.to_numpy("float32"), [table.header[at] for at in words.index], values.columns)


def _is_missing(cell: str) -> bool:
    return cell.lower() in MISSING or cell in NOT_PROFILED


def header_of_sheet(file: TextFile) -> int | None:
    """The header's line, if above it are those that describe the columns and give their types."""
    lines = dict(file.lines(stop=8))
    types = next((number for number, line in lines.items() if "#STRING" in line), None)
    headers = (number for number, line in lines.items() if re.search(r"\b(PATIENT|SAMPLE)_ID\b", line))
    return next((number for number in headers if types and number > types), None)


def _is_turned(table: Table) -> bool:
    return table.header[:2] == ["STUDY_ID", "SAMPLE_ID"]
