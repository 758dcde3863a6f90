"""Excel workbooks in which text stays text."""

import re
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from typing import Any

import pandas as pd

from .._runtime.messages import logger
from ._atomic import PathLike, atomic_write

MOST_ROWS, MOST_COLUMNS = 1_048_575, 16_384  # beside the row of headings
MOST_CHARACTERS = 32_767
PIECE = re.compile(
    rf".{{1,{MOST_CHARACTERS}}}(?:(?<=[ ,;])|\Z)|.{{{MOST_CHARACTERS}}}", re.DOTALL
)  # of whole words
SHEET_NAME = re.compile(r"(?!')[^][:*?/\\]{1,31}(?<!')")
WIDTHS = (8, 70)  # of a column, in characters


def write_sheets(sheets: Mapping[str, pd.DataFrame], path: PathLike, *, overwrite: bool = False) -> None:
    """Write tables as the sheets of one Excel workbook, so that a failure leaves the old file intact.

    Parameters
    ----------
    sheets
        Tables by the name of their sheet. They are written as by :func:`write_table`.
    path
        The ``.xlsx`` file.
    overwrite
        Whether an existing file may be replaced.
    """
    with atomic_write(path, overwrite=overwrite) as draft:
        save_sheets(sheets, draft)


def with_index(table: pd.DataFrame) -> pd.DataFrame:
    """The index as columns, unless it only numbers the rows."""
    if isinstance(table.index, pd.RangeIndex):
        return table
    names = ["name" if name is None else name for name in table.index.names]
    return table.reset_index(names=names, allow_duplicates=True)


def save_sheets(sheets: Mapping[str, pd.DataFrame], path: Path) -> None:
    from openpyxl import Workbook

    tables = {name: _within_cells(with_index(table)) for name, table in sheets.items()}
    for name, table in tables.items():
        if not SHEET_NAME.fullmatch(name) or [other.lower() for other in tables].count(name.lower()) > 1:
            raise ValueError(
                f"Excel cannot name a sheet {name!r}: it takes up to 31 characters other than []:*?/\\, "
                "and names that differ in more than case."
            )
        if len(table) > MOST_ROWS or table.shape[1] > MOST_COLUMNS:
            raise ValueError(
                f"An Excel sheet cannot hold {len(table):,} x {table.shape[1]:,} values: use .csv."
            )
    workbook, content = Workbook(write_only=True), BytesIO()
    try:
        for name, table in tables.items():
            _fill(workbook.create_sheet(name), table, path.parent)
        workbook.save(content)
    finally:
        for sheet in workbook.worksheets:  # or else each reports a full disk again when it is collected
            for close in (sheet.close, lambda own=sheet: own._writer.close()):
                with suppress(Exception):
                    close()
    path.write_bytes(content.getvalue())


def _within_cells(table: pd.DataFrame) -> pd.DataFrame:
    """Text that is too long for a cell goes on in further columns. openpyxl would cut it in silence."""
    parts = []
    for name, column in table.items():
        if column.dtype.kind == "O" and any(len(str(cell)) > MOST_CHARACTERS for cell in column):
            logger.warning(f"{name!r} goes on in more columns: a cell holds {MOST_CHARACTERS:,} characters.")
            pieces = [
                dict(enumerate(PIECE.findall(cell) if isinstance(cell, str) else [cell])) for cell in column
            ]
            column = pd.DataFrame(pieces, table.index)
            column.columns = [name, *(f"{name} {at + 1}" for at in column.columns[1:])]
        parts.append(column)
    return pd.concat(parts, axis=1) if parts else table


def _fill(sheet: Any, table: pd.DataFrame, folder: Path) -> None:
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell
    from openpyxl.styles import Font
    from openpyxl.utils import get_column_letter

    def cell(value: Any) -> Any:
        if not isinstance(value, str):
            return None if pd.isna(value) else str(value) if value in (float("inf"), -float("inf")) else value
        text = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("\N{REPLACEMENT CHARACTER}", value))
        text.data_type, text.number_format = "s", "@"
        return text

    sheet.freeze_panes = "A2"
    for place, (name, column) in enumerate(table.head(200).items(), start=1):
        longest = max(len(text) for text in [str(name), *column] if isinstance(text, str))
        sheet.column_dimensions[get_column_letter(place)].width = min(max(longest, WIDTHS[0]), WIDTHS[1]) + 2
    headings = [cell(str(name)) for name in table.columns]
    for heading in headings:
        heading.font = Font(bold=True)
    # The first row opens openpyxl's temporary file, which a kill must not leave in a shared folder.
    usual, tempfile.tempdir = tempfile.tempdir, str(folder)
    try:
        sheet.append(headings)
    finally:
        tempfile.tempdir = usual
    for row in table.astype(object).itertuples(index=False):
        sheet.append([cell(value) for value in row])
