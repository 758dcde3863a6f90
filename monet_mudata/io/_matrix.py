"""A table of numbers with names along both sides."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd
from anndata import AnnData

from .._runtime.memory import require_memory
from .._runtime.messages import examples, logger
from ._assembly import named_omic
from ._numbers import NO_NUMBER, fitting_marks, is_text, to_number
from ._rows import PROBED_ROWS, Row
from ._table import NAME_OF_IDS, Table

# Numeric columns that describe genes in the tables of cBioPortal, GISTIC and featureCounts.
GENE_ANNOTATION = r"(?i)entrez.*|(gene|locus).?id|(gene.?)?(start|end|length)|pos(ition)?|chr(om(osome)?)?"
COMMON_GAPS = {"": "nan", "NA": "nan", "null": "nan", "NULL": "nan", "N/A": "nan", "#N/A": "nan"}
VALUES_BETWEEN_CHECKS = 2**24


@dataclass(frozen=True)
class Matrix:
    """Before it is known which side holds the samples. `notes` are the columns of text."""

    table: Table
    values: np.ndarray
    rows: pd.Index
    columns: pd.Index
    notes: pd.DataFrame
    lines: list[int]

    def to_omic(self, samples_in: str) -> AnnData:
        file, notes = self.table.file, self.notes.copy()
        if samples_in == "rows":
            if "" in self.rows:
                raise file.error("this sample has no name.", self.lines[list(self.rows).index("")])
            omic = named_omic(self.values, self.rows, self.columns)
            omic.obs[list(notes)] = notes.to_numpy()
        else:
            is_sample = ~self.columns.str.fullmatch(GENE_ANNOTATION)
            for position in np.flatnonzero(~is_sample):
                notes[self.columns[position]] = self.values[:, position]
            if "" in self.columns:
                raise file.error("a column has values but no sample name.", self.table.header_line)
            omic = named_omic(self.values.T[is_sample], self.columns[is_sample], self.rows)
            for name in notes:
                omic.var[name] = notes[name].to_numpy()
        if len(notes.columns):
            logger.info(f"{file.name}: kept as annotation, not as measurements: {examples(notes, 10)}.")
        return omic


def read_matrix(table: Table, decimal: str | None) -> Matrix:
    """Names from the header and the first column, and every other cell as a number."""
    file, header = table.file, table.header
    probed = list(islice(_measurements(table), PROBED_ROWS))
    if not probed:
        raise file.error("there are no rows under the header.", table.header_line)
    _require_header(table)
    text = [column for column in range(len(header)) if _holds_text([row.cells[column] for row in probed])]
    named_by = _column_of_names(table, probed)
    text = [column for column in text if column != named_by]
    numeric = sorted(set(range(len(header))) - {named_by, *text})
    if len(text) > max(len(numeric), 5) or not numeric:
        _numbers(table, probed[0], text, decimal or ".")
        raise file.error("there is no column of numbers.")
    decimal = table.decimal_mark(numeric, decimal)

    names, lines, values, notes = [], [], [], []
    for row in _measurements(table):
        names.append(row.cells[named_by])
        lines.append(row.line)
        values.append(_numbers(table, row, numeric, decimal))
        notes.append([row.cells[column] for column in text])
        if len(values) % max(1, VALUES_BETWEEN_CHECKS // len(numeric)) == 0:
            # Joining the rows copies them, and so does turning the table.
            require_memory(4 * len(values) * len(numeric), f"Reading {file.name}", "Keep fewer features.")
    if table.footnote:
        logger.info(
            f"{file.name}: the table ends above line {table.footnote.line}, {table.footnote.cells[0]!r}."
        )
    matrix = np.stack(values)
    is_spacer = np.array([not header[column] for column in numeric]) & np.isnan(matrix).all(axis=0)
    return Matrix(
        table,
        matrix[:, ~is_spacer] if is_spacer.any() else matrix,
        pd.Index(names),
        pd.Index(header)[numeric][~is_spacer],
        pd.DataFrame(
            notes, columns=[header[column].replace("/", "_") or f"column{column + 1}" for column in text]
        ),
        lines,
    )


def _measurements(table: Table) -> Iterator[Row]:
    """The records, less a row of units or subtitles, which has neither a name nor a number."""
    return (row for row in table if row.cells[0] or any(map(fitting_marks, row.cells)))


def _column_of_names(table: Table, probed: list[Row]) -> int:
    """The first, unless that holds measurements."""
    title, cells = table.header[0], [row.cells[0] for row in probed]
    if not any(cells):
        raise table.file.error("the first column is empty, where the rows' names belong.", probed[0].line)
    if not title or NAME_OF_IDS.search(title) or any(map(is_text, cells)):
        return 0
    for column, name in enumerate(table.header):
        if NAME_OF_IDS.search(name or "id") and any(is_text(row.cells[column]) for row in probed):
            return column
    if not all(cell.isdecimal() for cell in cells):
        raise table.file.error(
            f"the first column, {title!r}, holds numbers where the rows' names belong. "
            "If they are the names, call the column 'id'."
        )
    return 0


def _require_header(table: Table) -> None:
    """Numbers can be names too, of patients or of masses, but not beside a name such as "s1"."""
    corner, *names = table.header
    if not corner or any(map(is_text, names)):
        return
    are_ids = all(name.isdecimal() for name in names) and len(set(names)) == len(names)
    if any(map(str.isdecimal, corner)) or not (are_ids or NAME_OF_IDS.search(corner)):
        raise table.file.error(
            "the first row holds numbers, where the columns' names belong.", table.header_line
        )


def _holds_text(cells: list[str]) -> bool:
    filled = (cell for cell in cells if cell.lower() not in NO_NUMBER)
    first = next(filled, None)
    return first is not None and is_text(first) and all(map(is_text, filled))


def _numbers(table: Table, row: Row, columns: list[int], decimal: str) -> np.ndarray:
    cells = [row.cells[column] for column in columns]
    numbers = _plain_numbers(cells, decimal)
    if numbers is None or (np.abs(numbers) > np.finfo(np.float32).max).any():
        numbers = np.array([_number(table, row, column, decimal) for column in columns])
    return numbers.astype(np.float32)


def _plain_numbers(cells: list[str], decimal: str) -> np.ndarray | None:
    """A whole row at once, if it has nothing unusual."""
    joined = "\0".join(cells)
    if "_" in joined or (decimal == "," and "." in joined):
        return None
    if decimal == ",":
        cells = joined.replace(",", ".").split("\0")
    try:
        return np.array(list(map(COMMON_GAPS.get, cells, cells)), dtype=np.float64)
    except ValueError:
        return None


def _number(table: Table, row: Row, column: int, decimal: str) -> float:
    cell = row.cells[column]
    number = to_number(cell, decimal)
    if number is not None and (math.isnan(number) or abs(number) <= float(np.finfo(np.float32).max)):
        return number
    if number is not None:
        cause = "is infinite or too large. The log of zero is a common cause: use log(x + 1), or NA."
    elif fitting_marks(cell):
        cause = f"does not use the decimal mark {decimal!r} of the other numbers."
    else:
        cause = "is not a number. Write NA or nothing for a missing value."
    raise table.file.error(
        f"{cell!r} (row {row.cells[0]!r}, column {table.header[column]!r}) {cause}", row.line
    )
