"""GEO's series matrix: the samples' characteristics, and under them the table."""

import re
from collections import defaultdict

import pandas as pd
from anndata import AnnData

from .._matrix import Matrix
from .._numbers import typed
from .._table import Table
from .._text import TextFile

BEGIN, END = "!series_matrix_table_begin", "!series_matrix_table_end"
FIELD = re.compile(r"!Sample_(geo_accession|title|source_name_ch1|platform_id|characteristics_ch(\d))")


def matches(file: TextFile) -> bool:
    return any(re.match(r'[\s"]*!(series|sample)_', line, re.I) for _, line in file.lines(stop=5))


def read(file: TextFile) -> AnnData:
    marks = {
        mark: number for number, line in file.lines() for mark in (BEGIN, END) if mark in line[:30].lower()
    }
    if len(marks) < 2:
        raise file.error(f"there is no line {END if BEGIN in marks else BEGIN}. The file may be cut short.")
    table = Table(file, marks[BEGIN] + 1, marks[END] - 1)
    if not table.head:
        raise file.error(
            "this series matrix has no values. GEO keeps those of sequencing studies in supplementary files: "
            "give one of them as the omic, and this file as the `obs` sheet."
        )
    omic = Matrix.from_table(table, 0, columns=range(1, len(table.header))).to_omic("columns")
    samples = read_samples(file)
    if "geo_accession" in samples:
        for name, cells in samples.set_index("geo_accession").reindex(omic.obs_names).items():
            omic.obs[name.replace("/", "_")] = typed(cells)
    return omic


def read_samples(file: TextFile) -> pd.DataFrame:
    """One column a characteristic. A line can mix them, since GEO closes up a sample's gaps."""
    columns: dict[str, dict[int, str]] = defaultdict(dict)
    for number, line in file.lines():
        if BEGIN in line[:30].lower():
            break
        # GEO does not escape the quotation marks within a cell.
        tabbed = [cell.strip().removeprefix('"').removesuffix('"') for cell in line.split("\t")]
        key, *cells = tabbed if "\t" in line else file.cells(number, line)
        if field := FIELD.fullmatch(key):
            for sample, cell in enumerate(cells):
                name, named, value = cell.partition(":") if field[2] else ("", "", "")
                name, value = (name.strip() or field[1], value.strip()) if named else (field[1], cell)
                name += f" ch{field[2]}" if named and field[2] != "1" else ""
                if value:
                    columns[name][sample] = "; ".join(filter(None, [columns[name].get(sample), value]))
    return pd.DataFrame(columns, dtype=object).sort_index().fillna("").astype(object)
